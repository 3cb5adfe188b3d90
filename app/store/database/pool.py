"""A pool that stays within the server's limit, and replaces connections that have died."""

import threading
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from sqlalchemy import URL, Engine, PoolProxiedConnection, create_engine, event, exc

from app.domain.errors import Unavailable
from app.store.database.dialects import CONNECT_SECONDS, DIALECTS, LOCK_SECONDS
from app.store.database.failures import explain, is_crowded

MOST_IDLE = 8
AMPLE_CONNECTIONS = 50
"""A limit this high is left to the server to enforce, since our threads cannot reach it."""
TRUSTED_SECONDS = 1
"""A connection that has been idle for longer is tested before it is used."""
RETRY_SECONDS = 0.05
LEAST_CONNECTIONS = 2
_BUSY = "all connections to the database are busy"


class Share:
    """One hosted shop's half of a limited pool, so that its stalled calls leave the others room."""

    def __init__(self, pool_size: int) -> None:
        self._room = threading.Semaphore(max(pool_size // 2, LEAST_CONNECTIONS))

    def __enter__(self) -> None:
        if not self._room.acquire(timeout=LOCK_SECONDS):
            raise Unavailable(_BUSY)

    def __exit__(self, *_: object) -> None:
        self._room.release()


def new_share(engine: Engine) -> AbstractContextManager[None]:
    """A pool that may grow needs no sharing out."""
    size = engine.get_execution_options()["most_connections"]
    return Share(size) if size else nullcontext()


def open_engine(url: URL, on_connect: Sequence[str] = ()) -> Engine:
    """Connects once, to learn how many connections this user is allowed."""
    engine = _engine(url, on_connect, pool_size=MOST_IDLE, max_overflow=-1)
    limit = connection_limit(engine)
    if limit is None or limit >= AMPLE_CONNECTIONS:
        return engine
    engine.dispose()
    # The API and the worker take a share each, which leaves at least one for a command.
    share = min(max((limit - 1) // 2, LEAST_CONNECTIONS), MOST_IDLE)
    return _engine(url, on_connect, pool_size=share, max_overflow=0)


def connection_limit(engine: Engine) -> int | None:
    connection = check_out(engine)
    try:
        cursor = connection.cursor()
        cursor.execute(DIALECTS[engine.name].connection_limit)
        return cursor.fetchall()[0][0] or None
    except engine.dialect.loaded_dbapi.Error as error:
        raise explain(error, engine.url) from None
    finally:
        connection.close()


def check_out(engine: Engine) -> PoolProxiedConnection:
    """When the server has no room, this waits for it or for one of our own connections."""
    deadline = time.monotonic() + CONNECT_SECONDS
    while True:
        try:
            return engine.raw_connection()
        except exc.TimeoutError:
            raise Unavailable(_BUSY) from None
        except engine.dialect.loaded_dbapi.Error as error:
            if not is_crowded(error) or time.monotonic() > deadline:
                raise explain(error, engine.url, is_connecting=True) from None
            time.sleep(RETRY_SECONDS)


def _engine(url: URL, on_connect: Sequence[str], *, pool_size: int, max_overflow: int) -> Engine:
    dialect, is_sqlite = DIALECTS[url.get_backend_name()], url.get_backend_name() == "sqlite"
    engine = create_engine(
        url,
        connect_args={k: v for k, v in dialect.connect_args.items() if k not in url.query},
        isolation_level="AUTOCOMMIT",
        paramstyle="qmark" if is_sqlite else "format",
        execution_options={"most_connections": None if max_overflow else pool_size},
        pool_size=pool_size,
        max_overflow=max_overflow,
        pool_timeout=LOCK_SECONDS,
        # A firewall may forget a quiet connection without telling either end.
        pool_recycle=-1 if is_sqlite else 300,
        pool_reset_on_return=None,
        pool_use_lifo=True,
    )

    # On MySQL this must run before SQLAlchemy's own listener, which picks its quotes by `sql_mode`.
    @event.listens_for(engine, "connect", insert=engine.name == "mysql")
    def set_options(connection: Any, _: object) -> None:
        cursor = connection.cursor()
        for sql in *dialect.on_connect, *on_connect:
            cursor.execute(sql)

    if not is_sqlite:
        _test_idle_connections(engine)
    return engine


def _test_idle_connections(engine: Engine) -> None:
    """Like `pool_pre_ping`, but a busy process does not pay a round trip for every statement."""

    @event.listens_for(engine, "checkout")
    def test(connection: Any, record: Any, _: object) -> None:
        now = time.monotonic()
        idle_seconds = now - record.info.get("used_at", now)
        record.info["used_at"] = now
        if idle_seconds > TRUSTED_SECONDS:
            try:
                connection.cursor().execute("SELECT 1")
            except engine.dialect.loaded_dbapi.Error:
                # The pool answers this by connecting again.
                raise exc.DisconnectionError from None
