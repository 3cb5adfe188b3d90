"""Rules that are being typed. Each is a form's fields, which only the key that typed them reads."""

import time
from typing import NamedTuple

from sqlalchemy import bindparam, select

from app.domain.values import DAY
from app.store.database import Database
from app.store.tables import rule_drafts
from app.store.writes.transaction import write_transaction

KEPT_SECONDS = 30 * DAY
MOST_DRAFTS = 20
"""For one key. Its oldest draft makes room for a new one."""

_DRAFT = rule_drafts.c
_IS_OWN = _DRAFT.owner == bindparam("own")
_IS_THIS = _DRAFT.id == bindparam("this")
_IS_OLD = _DRAFT.at < bindparam("since")
_OWN = (
    select(_DRAFT.id, _DRAFT.at, _DRAFT.name)
    .where(_IS_OWN, ~_IS_OLD)
    .order_by(_DRAFT.at.desc(), _DRAFT.id.desc())
)
_FIELDS = select(_DRAFT.fields).where(_IS_OWN, _IS_THIS, ~_IS_OLD)
_DISCARD = rule_drafts.delete().where(_IS_OWN, _IS_THIS)
_EXPIRE = rule_drafts.delete().where(_IS_OLD)


class Draft(NamedTuple):
    id: str
    at: int
    name: str


def list_drafts(database: Database, owner: str) -> list[Draft]:
    """Newest first."""
    return database.load(Draft, _OWN, own=owner, since=_oldest_kept())


def read_draft(database: Database, owner: str, draft_id: str) -> str | None:
    found = database.rows(_FIELDS, own=owner, this=draft_id, since=_oldest_kept())
    return found[0][0] if found else None


def store_draft(database: Database, owner: str, draft_id: str, name: str, fields: str) -> None:
    with write_transaction(database) as write:
        session, since = write.session, _oldest_kept()
        session.run(_EXPIRE, since=since)
        others = [id for id, _, _ in session.rows(_OWN, own=owner, since=since) if id != draft_id]
        for oldest in others[MOST_DRAFTS - 1 :]:
            session.run(_DISCARD, own=owner, this=oldest)
        session.upsert(rule_drafts, [(owner, draft_id, write.now, name, fields)])


def discard_draft(database: Database, owner: str, draft_id: str) -> None:
    with write_transaction(database) as write:
        write.session.run(_DISCARD, own=owner, this=draft_id)


def _oldest_kept() -> int:
    return int(time.time()) - KEPT_SECONDS
