"""Keeps a worker process running beside the API."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

LONGEST_PAUSE = 300
"""The pause before a restart doubles with each failure, up to this many seconds."""
HEALTHY_SECONDS = 600
"""A worker that ran this long resets the pause."""

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    stop = threading.Event()
    thread = threading.Thread(target=_supervise, args=(stop,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _supervise(stop: threading.Event) -> None:
    # -P keeps a folder named `app` in the working directory, as Magento has, off the path.
    command = [sys.executable, "-P", "-m", "app", "worker", "--with-parent"]
    pause = 1.0
    while not stop.is_set():
        started = time.monotonic()
        # Leaving this block closes the worker's standard input, which tells the worker to end.
        with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
            while process.poll() is None and not stop.wait(0.2):
                pass
        if time.monotonic() - started > HEALTHY_SECONDS:
            pause = 1.0
        if not stop.wait(pause):
            log.warning("the worker ended; starting another", extra={"code": process.returncode})
        pause = min(2 * pause, LONGEST_PAUSE)
