"""Scratch folders for personal data, which are removed however the command ends.

A command removes its folder when it ends or is told to stop. If the command is killed, a waiting
shell removes the folder. After a power cut, the next command or the service clears what is left.
"""

import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = ".alsobought-scratch-"
_REMOVE_AT_END_OF_INPUT = 'trap "" HUP INT TERM; read -r _; rm -rf -- "$0"'


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """A new folder that only its owner can read, in `parent` or else in TMPDIR."""
    clear_abandoned(parent)
    with _unwinding_on_signals(), ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).absolute()
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        stack.enter_context(_locked(folder, fcntl.LOCK_EX))
        # The system closes the shell's input when this process dies. In a session of its own,
        # the shell outlives a signal to the whole process group.
        stack.enter_context(
            subprocess.Popen(
                ["/bin/sh", "-c", _REMOVE_AT_END_OF_INPUT, folder],
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                start_new_session=True,
            )
        )
        yield folder


def clear_abandoned(parent: Path | None = None) -> None:
    """Removes the scratch folders, in `parent` or else in TMPDIR, that no process holds."""
    with suppress(OSError):
        for folder in Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*/"):
            with suppress(OSError), _locked(folder, fcntl.LOCK_EX | fcntl.LOCK_NB):
                # An empty folder may be so new that its command has yet to lock it.
                if any(folder.iterdir()):
                    shutil.rmtree(folder)


@contextmanager
def _locked(folder: Path, mode: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, mode)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default SIGTERM and SIGHUP end Python at once, without running any `finally`."""

    def stop(number: int, _: object) -> None:
        raise SystemExit(128 + number)

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in signal.SIGTERM, signal.SIGHUP:
                if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` must keep its effect.
                    stack.callback(signal.signal, number, signal.signal(number, stop))
        yield
