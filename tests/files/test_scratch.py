import os
import signal
import subprocess
import sys
import time

import pytest

from app.scratch import clear_abandoned, scratch_folder

pytestmark = pytest.mark.slow

SPILLING = """
from app.files.events import workspace

workspace.LEAST_BYTES = 50_000_000
with workspace.open_workspace() as space:
    space.run("CREATE TABLE t AS SELECT md5(n::TEXT) || '@example.com' FROM range(1500000) r(n)")
    print(flush=True)
    space.run("SELECT max(hash(n)) FROM range(1000000000000) r(n)")
"""


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGKILL"])
def test_an_import_that_is_stopped_leaves_no_address_on_disk(tmp_path, name):
    with subprocess.Popen(
        ["env", "--default-signal", sys.executable, "-c", SPILLING],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as command:
        try:
            command.stdout.readline()
            assert any(b"@example.com" in file.read_bytes() for file in tmp_path.glob("*/*"))
            time.sleep(0.2)  # The endless statement has begun by then.
            os.killpg(command.pid, signal.Signals[name])
            command.communicate(timeout=30)
        finally:
            command.kill()
    deadline = time.monotonic() + 10 * (name == "SIGKILL")
    while any(tmp_path.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert command.returncode != 0
    assert list(tmp_path.iterdir()) == []


def test_any_command_clears_what_a_power_cut_left(tmp_path):
    for parent in tmp_path / "temp", tmp_path / "data":
        parent.mkdir()
        with scratch_folder(parent) as folder:
            pass
        folder.mkdir()
        (folder / "rows").write_text("ada@example.com")
    places = {"TMPDIR": str(tmp_path / "temp"), "ALSOBOUGHT_DATA_DIR": str(tmp_path / "data")}
    program = [sys.executable, "-c", "from app.cli.main import main; main()", "keys", "list"]
    subprocess.run(program, env=os.environ | places, check=True, capture_output=True)
    assert list(tmp_path.glob("*/*/rows")) == []


def test_the_folder_of_a_running_command_is_left_alone(tmp_path):
    with scratch_folder(tmp_path) as folder:
        (folder / "rows").write_text("ada@example.com")
        clear_abandoned(tmp_path)
        assert (folder / "rows").exists()
        assert folder.stat().st_mode & 0o077 == 0
    assert list(tmp_path.iterdir()) == []
