"""Ending the process promptly, and cleanly if possible."""

import os
import signal
import sys
import threading


def exit_on_sigterm(within: float | None = None) -> None:
    """Raises SystemExit, so that `with` blocks clean up. By default SIGTERM would skip that."""

    def leave(*_: object) -> None:
        if within:
            force_exit_after(within)
        sys.exit(0)

    signal.signal(signal.SIGTERM, leave)


def force_exit_after(seconds: float) -> None:
    """A clean exit waits for every thread, and a thread may be stuck on a frozen database."""
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()
