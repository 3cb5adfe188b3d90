"""Who is signed in to the dashboard. Only the digests of their tokens are kept."""

import secrets
from typing import NamedTuple

from sqlalchemy import bindparam, select

from app.domain.keys import SESSION_SECONDS, digest
from app.store.database import Database
from app.store.tables import sessions
from app.store.writes.transaction import write_transaction

_ALL = select(sessions)
_EXPIRE = sessions.delete().where(sessions.c.expires <= bindparam("now"))


class SignIn(NamedTuple):
    digest: str
    key_digest: str
    expires: int


def read_sessions(database: Database) -> list[SignIn]:
    return database.load(SignIn, _ALL)


def start_session(database: Database, key: bytes) -> str:
    """Returns the session's token."""
    token = secrets.token_urlsafe(32)
    with write_transaction(database) as write:
        write.session.run(_EXPIRE, now=write.now)
        started = SignIn(digest(token.encode()), digest(key), write.now + SESSION_SECONDS)
        write.session.upsert(sessions, [started])
        write.changes.keys = True
    return token


def end_session(database: Database, token: str) -> None:
    with write_transaction(database) as write:
        write.session.delete(sessions.c.digest, [digest(token.encode())])
        write.changes.keys = True
