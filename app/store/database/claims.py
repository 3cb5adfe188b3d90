"""A named lock for long work, which is let go of however its process ends."""

import fcntl
import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from app.store.database.connection import Database

POLL_SECONDS = 0.05


@contextmanager
def claim(database: Database, name: str, seconds: float) -> Iterator[bool]:
    """Yields whether this process has the name to itself, after waiting up to `seconds` for it."""
    digest = hashlib.sha256(name.encode()).hexdigest()[:15]
    with (_file_claim if database.is_local else _server_claim)(database, digest) as attempt:
        deadline = time.monotonic() + seconds
        while not (is_ours := attempt()) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        yield is_ours


def clear_claims(database: Database) -> None:
    """Removes the empty files that killed processes had locked."""
    if database.is_local:
        start = _claim_file(database, "")
        for path in start.parent.iterdir():
            if path.name.startswith(start.name):
                with _file_claim(database, path.name.removeprefix(start.name)) as attempt:
                    attempt()


@contextmanager
def _server_claim(database: Database, digest: str) -> Iterator[Callable[[], bool]]:
    with database.connection() as connection:
        # The lock goes with the connection, so it must not return to the pool.
        connection.detach()
        connection.exec_driver_sql(database.dialect.stay_connected)
        sql = database.dialect.try_lock.format(int(digest, 16))
        yield lambda: bool(connection.exec_driver_sql(sql).scalar())


@contextmanager
def _file_claim(database: Database, digest: str) -> Iterator[Callable[[], bool]]:
    path, held = _claim_file(database, digest), []

    def attempt() -> bool:
        descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o644)
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The last holder may have removed the file since it was opened here.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                held.append(descriptor)
                return True
        os.close(descriptor)
        return False

    try:
        yield attempt
    finally:
        for descriptor in held:
            path.unlink(missing_ok=True)
            os.close(descriptor)


def _claim_file(database: Database, digest: str) -> Path:
    return Path(f"{Path(str(database.engine.url.database)).resolve()}-claim-{digest}")
