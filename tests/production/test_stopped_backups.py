"""A backup or a restore that is stopped leaves no copy of the store behind."""

import secrets
import signal
import subprocess

import pytest

from app.cli.backup import back_up
from app.cli.stores import open_store
from app.domain.products import ProductChange
from app.settings import Settings
from app.store.apply import apply
from tests.databases import eventually
from tests.service import Installation


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("arguments", [("backup", "-"), ("restore", "shop.backup")])
def test_a_stopped_command_leaves_no_plain_copy(tmp_path, arguments, stop):
    """The backup waits on a full pipe, and the restore for an answer to its question."""
    installation = Installation(tmp_path)
    settings = Settings(_env_file=None, data_dir=installation.data_dir)
    with open_store(settings) as database:
        products = [ProductChange(str(n), {"title": secrets.token_hex(500)}) for n in range(500)]
        apply(database, products)
    back_up(settings, tmp_path / "shop.backup")

    def copies():
        return list(installation.data_dir.glob("*/store.db"))

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with installation.start(*arguments, **pipes) as command:
        try:
            command.stdout.read(1)
            assert copies()
            command.send_signal(stop)
            eventually(lambda: not copies(), 10)
        finally:
            command.kill()
