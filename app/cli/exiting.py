"""Ending the process promptly, and cleanly if possible."""

import os
import signal
import sys
import threading


def exit_on_sigterm() -> None:
    """Raises SystemExit, so that `with` blocks clean up. By default SIGTERM would skip that."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def force_exit_after(seconds: float) -> None:
    """A clean exit waits for every thread, and a thread may be stuck on a frozen database."""
    timer = threading.Timer(seconds, os._exit, [0])
    timer.daemon = True
    timer.start()
