"""What a driver's error means, and what the owner can do about it."""

import re
import sqlite3
from typing import Any

from sqlalchemy import URL
lazy from psycopg import OperationalError

from app.domain.errors import StoreError, Unavailable

_FULL_DISK = "is full", "No space left", "Disk full", "quota exceeded", "disk I/O error"
_CROWDED = "too many c", "connection slots", "max_user_connections"
_NEEDS_TLS = "insecure transport", "no encryption"

# After these errors the same statement may succeed later, so they are not the statement's fault.
_SQLITE_OUTAGES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PROTOCOL,
}
_POSTGRES_OUTAGES = (
    "08",  # the connection failed
    "25006",  # the server is read-only, as during a failover
    "25P03",  # it ended a transaction that stood still
    "40",  # it rolled back in favour of another transaction
    "53",  # it is out of disk, memory or connections
    "55P03",  # a lock was not granted in time
    "57",  # it is shutting down, or an administrator ended the session
    "58",  # its disk failed
)
_MYSQL_OUTAGES = {
    *(3, 1021, 1030, 1114, 1180),  # the disk is full or failing
    *(1053, 1317, 1927, 4031),  # the server is shutting down, or it ended the session
    *(1205, 1213),  # a lock was not granted
    *(1290, 1792, 1836),  # the server is read-only, as during a failover
    *(0, *range(2000, 3000)),  # the client lost the connection
}
_SQLITE_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}
_POSTGRES_DENIALS = {"42501", "3F000"}
_MYSQL_DENIALS = {1044, 1142, 1143}


def explain(error: BaseException, url: URL, *, is_connecting: bool = False) -> StoreError:
    """An outage is `Unavailable`. Any other error is the fault of one statement or of the setup."""
    backend, reason = url.get_backend_name(), _reason(error)
    code = _code(error, backend)
    if remedy := _remedy(backend, code, url):
        return StoreError(f"{remedy} ({reason})")
    if any(sign in reason for sign in _FULL_DISK):
        return Unavailable(f"the database's disk is full or failing; free some space ({reason})")
    if is_crowded(error):
        return Unavailable(f"the database allows no more connections; raise its limit ({reason})")
    if is_connecting and any(sign in reason for sign in _NEEDS_TLS):
        return Unavailable(
            f"the database refuses us; if it needs TLS, add ?sslmode=require ({reason})"
        )
    if is_connecting or _is_outage(backend, code, error):
        return Unavailable(f"the database is unavailable ({reason})")
    # A value in quotes may be a user's id, which must not reach a log.
    reason = re.sub(r"""['"].*['"]""", "…", reason)
    return StoreError(f"the database rejected a statement (error {code}: {reason})")


def is_crowded(error: BaseException) -> bool:
    """PostgreSQL gives no code for a refused connection, so this goes by the words."""
    return any(sign in _reason(error).lower() for sign in _CROWDED)


def _reason(error: BaseException) -> str:
    """Only the first line is kept, because the rest may quote a whole row."""
    text = str(error.args[-1]) if error.args else ""
    return text.strip().partition("\n")[0] or type(error).__name__


def _code(error: Any, backend: str) -> Any:
    if backend == "sqlite":
        # The low byte is the kind of error, and the rest is detail.
        return getattr(error, "sqlite_errorcode", 0) & 0xFF
    if backend == "postgresql":
        return error.sqlstate
    return error.args[0] if error.args and isinstance(error.args[0], int) else 0


def _is_outage(backend: str, code: Any, error: BaseException) -> bool:
    if backend == "sqlite":
        return code in _SQLITE_OUTAGES
    if backend == "mysql":
        return code in _MYSQL_OUTAGES
    return code.startswith(_POSTGRES_OUTAGES) if code else isinstance(error, OperationalError)


def _remedy(backend: str, code: Any, url: URL) -> str | None:
    name, user = url.database, url.username
    if backend == "sqlite" and code in _SQLITE_DAMAGE:
        return (
            f"{name} is damaged; stop the service, move that file and its -wal and -shm files "
            "away, and run `alsobought restore` with your latest backup, adding --shop if it is "
            "a hosted shop's"
        )
    if backend == "sqlite" and code == sqlite3.SQLITE_READONLY:
        return f"cannot write to {name}; run as the user who owns that file and its folder"
    if backend == "postgresql" and code in _POSTGRES_DENIALS:
        return (
            f"the database user lacks rights; as an administrator, connect to {name} and run "
            f'`GRANT ALL ON SCHEMA public TO "{user}"; '
            f'GRANT ALL ON ALL TABLES IN SCHEMA public TO "{user}"`'
        )
    if backend == "mysql" and code in _MYSQL_DENIALS:
        return (
            "the database user lacks rights; as an administrator, run "
            f"`GRANT ALL ON {name}.* TO '{user}'@'<its host>'`"
        )
    return None
