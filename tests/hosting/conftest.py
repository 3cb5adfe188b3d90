import pytest

from tests.databases import SERVERS
from tests.hosting.host import Host


@pytest.fixture
def host(tmp_path, database_url, database_server, request):
    """An installation on each kind of database, whose user is no administrator."""
    kind = request.node.callspec.params["database_url"]
    if kind in SERVERS:
        database_url = database_server(kind).new_user(database_url, is_owner=True)
    with Host(tmp_path / "host", database_url) as made:
        yield made


@pytest.fixture
def local(tmp_path):
    """An installation on SQLite, for what does not depend on the database."""
    with Host(tmp_path / "local") as made:
        yield made
