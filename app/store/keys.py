"""Stored API keys. Only their hashes are kept."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import select

from app.domain.errors import NotFound, Problem
from app.domain.keys import Scope, digest, new_key
from app.domain.values import shown
from app.store.database import Database, Session
from app.store.tables import api_keys
from app.store.writes.deletions import Deleted, record_deletions
from app.store.writes.transaction import write_transaction

ID_LENGTH = 11
"""A key's first characters name it in lists."""
_ALL = select(api_keys).order_by(api_keys.c.created_at, api_keys.c.id)


class StoredKey(NamedTuple):
    id: str
    digest: str
    scope: str
    name: str
    created_at: int


def read_keys(source: Database | Session) -> list[StoredKey]:
    return source.load(StoredKey, _ALL)


def create_key(
    database: Database,
    scope: Scope,
    name: str,
    unless: Callable[[StoredKey], bool] = lambda _: False,
) -> str | None:
    """The new key, which is never seen again. None if `unless` holds for a stored key."""
    if scope is Scope.OPERATOR and database.is_hosted:
        raise Problem("an operator key opens every shop, so make it for the main one: --shop /")
    key = new_key()
    with write_transaction(database) as write:
        if any(map(unless, read_keys(write.session))):
            return None
        stored = StoredKey(key[:ID_LENGTH], digest(key.encode()), scope.value, name, write.now)
        write.session.upsert(api_keys, [stored])
        write.changes.keys = True
    return key


def revoke_key(database: Database, key_or_id: str) -> None:
    key_id = key_or_id[:ID_LENGTH]
    with write_transaction(database) as write:
        if not write.session.delete(api_keys.c.id, [key_id]):
            raise NotFound(f"no stored key has the id {shown(key_id)}; see `alsobought keys list`")
        record_deletions(write, Deleted.KEY, {key_id: None})
        write.changes.keys = True
