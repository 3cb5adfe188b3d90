import socket

import pytest

from tests.databases import eventually
from tests.service import Installation


@pytest.mark.slow
def test_api_processes_free_the_port_when_their_parent_is_killed(tmp_path):
    with Installation(tmp_path).serve("--workers", 2, "--no-worker") as service:
        service.process.kill()

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", service.port)) != 0

        assert eventually(is_closed, 60, 0.1)
