"""A child process that trains, as the scheduler sees it."""

import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from subprocess import Popen, TimeoutExpired

from app.training.job import Order, Outcome, Sign

EXIT_SECONDS = 2
"""How long a stopped training has to release its lease, which a frozen database may prevent."""

Starter = Callable[[], tuple[Popen[bytes], Connection]]


class Trainer:
    def __init__(self, start: Starter) -> None:
        self.process, self.line = start()
        self.order: Order | None = None
        """The last that it was given."""
        self.busy_since = self.heard_at = time.monotonic()
        self.is_hung = False
        self._stopped_at: float | None = None

    def give(self, order: Order) -> None:
        self.order = order
        self.busy_since = self.heard_at = time.monotonic()
        with suppress(OSError):  # `listen` finds that it has died.
            self.line.send(order)

    def listen(self) -> Outcome | None:
        """The order's outcome, once there is one. Raises EOFError if the process has ended."""
        try:
            while self.line.poll():
                message = self.line.recv()
                self.heard_at = time.monotonic()
                if isinstance(message, Outcome):
                    return message
                if message is Sign.COMPILING:
                    # No shop is to blame for this time, and a second trainer would compile too.
                    self.busy_since = self.heard_at
        except OSError:
            raise EOFError from None
        return None

    def stop(self) -> None:
        """It gives its lease back and ends, even inside a kernel."""
        self._stopped_at = self._stopped_at or time.monotonic()
        self.process.terminate()

    def has_ended(self) -> bool:
        """Kills a process that has not obeyed `stop` in time."""
        if self._stopped_at and time.monotonic() > self._stopped_at + EXIT_SECONDS + 1:
            self.process.kill()
        return self.process.poll() is not None

    def wait(self) -> int:
        """The exit code of a process that is ending."""
        while not self.has_ended():
            with suppress(TimeoutExpired):
                self.process.wait(0.1)
        return self.process.returncode
