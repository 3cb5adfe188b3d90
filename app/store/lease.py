"""The right to train, held by one process at a time by the database's clock."""

import secrets
from dataclasses import dataclass

from sqlalchemy import bindparam, null, select

from app.domain.errors import Conflict
from app.store.database import Database, Session
from app.store.database.dialects import DatabaseTime
from app.store.tables import worker

LEASE_SECONDS = 10

_MINE = worker.c.lease_token == bindparam("token")
_EXTEND = worker.update().values(lease_until=DatabaseTime() + LEASE_SECONDS)
# A lease that ends far ahead was taken while the clock was wrong, and has lapsed too.
_IS_HELD = worker.c.lease_until.between(DatabaseTime(), DatabaseTime() + 2 * LEASE_SECONDS)
_ACQUIRE = _EXTEND.where(~_IS_HELD).values(lease_token=bindparam("token"), requested=0)
_RENEW = _EXTEND.where(_MINE)
_REVOKE = worker.update().values(lease_token=null(), lease_until=0)
_RELEASE = _REVOKE.where(_MINE)
_HAND_BACK = _RELEASE.values(requested=1)
_BEAT = worker.update().values(heartbeat=DatabaseTime())
_REQUEST = worker.update().values(requested=1)
_FAIL = worker.update().values(error=bindparam("message"), error_at=DatabaseTime())
_ABANDON = _FAIL.where(_MINE | ~_IS_HELD).values(lease_token=bindparam("token"), lease_until=0)
_SUCCEED = worker.update().values(error=null(), error_at=null())
_STATE = select(worker, DatabaseTime())


@dataclass(frozen=True)
class WorkerState:
    now: int
    training: bool
    abandoned: bool
    """A process died while it trained."""
    requested: bool
    heartbeat: int | None
    error: str | None
    error_at: int | None


def worker_state(database: Database) -> WorkerState:
    ((_, token, until, heartbeat, requested, error, error_at, now),) = database.rows(_STATE)
    held = now <= until <= now + 2 * LEASE_SECONDS
    abandoned = token is not None and not held
    return WorkerState(now, held, abandoned, bool(requested), heartbeat, error, error_at)


def new_token() -> str:
    return secrets.token_hex(16)


def acquire(database: Database, token: str | None = None) -> str | None:
    """The lease's token, or None if another process is training. Clears any request to train."""
    token = token or new_token()
    return token if database.run(_ACQUIRE, token=token) else None


def renew(session: Session, token: str) -> None:
    """Within a transaction, this also keeps the lease from changing hands until the commit."""
    if not session.run(_RENEW, token=token):
        raise Conflict("another worker took over while this one was stalled")


def release(database: Database, token: str) -> None:
    database.run(_RELEASE, token=token)


def hand_back(database: Database, token: str) -> None:
    """Releases the lease of a training that was stopped, and asks for that training again."""
    database.run(_HAND_BACK, token=token)


def abandon(database: Database, token: str, error: str) -> None:
    """Records that a training's process died, even before it took the lease, and so makes the
    training due again. It does nothing if another worker has taken over."""
    database.run(_ABANDON, token=token, message=error)


def revoke(session: Session) -> None:
    """Takes the lease from whoever holds it, who then cannot publish."""
    session.run(_REVOKE)


def beat(database: Database) -> None:
    database.run(_BEAT)


def request_training(database: Database) -> None:
    database.run(_REQUEST)


def note_outcome(database: Database, error: str | None) -> None:
    database.run(_SUCCEED if error is None else _FAIL, message=error)
