"""Stored API keys. Only their hashes are kept."""

from itertools import starmap
from typing import NamedTuple

from sqlalchemy import bindparam, select

from app.domain.errors import NotFound
from app.domain.keys import Scope, digest, new_key
from app.domain.values import shown
from app.store.database import Database, Session
from app.store.ledger import writing
from app.store.tables import api_keys

ID_LENGTH = 11
"""A key's first characters name it in lists."""
_ALL = select(api_keys).order_by(api_keys.c.created_at, api_keys.c.id)
_REVOKE = api_keys.delete().where(api_keys.c.id == bindparam("key_id"))


class StoredKey(NamedTuple):
    id: str
    digest: str
    scope: str
    name: str
    created_at: int


def read_keys(source: Database | Session) -> list[StoredKey]:
    return list(starmap(StoredKey, source.rows(_ALL)))


def create_key(database: Database, scope: Scope, name: str, *, first: bool = False) -> str | None:
    """The new key, which is never seen again. With `first`, None if there is a key already."""
    key = new_key()
    with writing(database) as ledger:
        if first and read_keys(ledger.session):
            return None
        stored = StoredKey(key[:ID_LENGTH], digest(key.encode()), scope.label, name, ledger.now)
        ledger.session.upsert(api_keys, [stored])
        ledger.names.keys = True
    return key


def revoke_key(database: Database, key_or_id: str) -> None:
    key_id = key_or_id[:ID_LENGTH]
    with writing(database) as ledger:
        if not ledger.session.run(_REVOKE, key_id=key_id):
            raise NotFound(f"no stored key has the id {shown(key_id)}; see `alsobought keys list`")
        ledger.names.keys = True
