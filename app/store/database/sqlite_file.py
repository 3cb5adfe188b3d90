"""Locking a SQLite file for writing, and noticing when it has been deleted or replaced."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.domain.errors import Unavailable
from app.store.database.dialects import LOCK_SECONDS

POLL_SECONDS = 0.001
"""Short enough to catch the gaps that an import leaves between its transactions."""
COARSEST_TIME = 2 * 10**9
"""In nanoseconds, the longest step in which a file system keeps times."""


def read_mark(resolved_path: str) -> int:
    """A number that `SqliteFile.mark` changes."""
    try:
        return os.stat(f"{resolved_path}-lock").st_mtime_ns
    except OSError:
        return 0


class SqliteFile:
    """A database file that this process has just opened."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._lock_path = Path(f"{path.resolve()}-lock")
        self._opened = path.stat()

    def check(self) -> None:
        """SQLite would go on writing to a file that was deleted, and those writes would be lost."""
        try:
            is_same = os.path.samestat(self._opened, self._path.stat())
        except OSError:
            is_same = False
        if not is_same:
            raise Unavailable(
                f"{self._path} was deleted or replaced while it was in use; put it back, or "
                "restart the service to use what is there now"
            )

    def mark(self) -> None:
        """Gives the lock file a time that it has not had before. The caller holds the lock."""
        last = self._lock_path.stat().st_mtime_ns
        for step in 1, COARSEST_TIME:
            moment = max(time.time_ns(), last + step)
            try:
                os.utime(self._lock_path, ns=(moment, moment))
            except PermissionError:
                # Only its owner may choose a file's time. Whoever may write can set the present.
                os.utime(self._lock_path)
                return
            if self._lock_path.stat().st_mtime_ns != last:
                return

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keeps every write and every checkpoint of the write-ahead log apart from all others.

        It excludes other threads and processes, and the system lets go of it if the process dies.

        SQLite's own write lock is not enough. Before version 3.51.3, a checkpoint that runs while
        another connection restarts the log can later skip committed pages (the "WAL-reset bug").
        The checkpoint at the end of a COMMIT runs without SQLite's lock, and so does a forced one
        that has waited too long for it.
        """
        self.check()
        deadline = time.monotonic() + LOCK_SECONDS
        # Reading is enough for a lock, so it does not matter which user created the file.
        descriptor = os.open(self._lock_path, os.O_RDONLY | os.O_CREAT, 0o644)
        try:
            while True:
                try:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise Unavailable("the database is busy with another write") from None
                    time.sleep(POLL_SECONDS)
            yield
        finally:
            os.close(descriptor)
