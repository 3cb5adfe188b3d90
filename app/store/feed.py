"""The feed: what each write changed, by name, in commit order.

Writers take their number while they hold the write lock. Auto-increment ids would not do, since
they commit out of order and a follower would skip rows.
"""

import secrets
import zlib
from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, select

from app.domain.values import HOUR
from app.store.codecs import as_json
from app.store.database import Database, Session
from app.store.tables import changes

KEPT_SECONDS = HOUR
TRIM_EVERY = 64
LONGEST_ENTRY = 1 << 20
MOST_USERS = LONGEST_ENTRY // 10
"""More users would not fit in an entry, so a write with more says that everything changed."""
MOST_BEHIND = 20_000
"""A follower further behind than this reloads everything."""


class ChangeSet(msgspec.Struct, omit_defaults=True):
    """What changed. Readers load each thing afresh, so nothing can count twice."""

    users: set[int] = msgspec.field(default_factory=set)
    """By `user_hash`, so that the feed never holds the id of someone since erased."""
    products: set[str] = msgspec.field(default_factory=set)
    totals: set[str] = msgspec.field(default_factory=set)
    model: bool = False
    keys: bool = False
    """The keys or the dashboard's sessions."""
    rules: bool = False
    experiment: bool = False
    everything: bool = False
    """Stands for a list of names that is too long to keep."""


class Position(NamedTuple):
    seq: int
    nonce: int
    """A random number. It gives away a restored database, which reuses sequence numbers."""


class FeedPage(NamedTuple):
    position: Position
    changes: ChangeSet | None
    """None when the follower's position is gone, and it must reload everything."""


class _Entry(NamedTuple):
    seq: int
    nonce: int
    at: int
    names: str

    @property
    def position(self) -> Position:
        return Position(self.seq, self.nonce)


_SINCE = (
    select(changes)
    .where(changes.c.seq >= bindparam("seq"))
    .order_by(changes.c.seq)
    .limit(MOST_BEHIND)
)
_LAST = select(changes.c.seq, changes.c.nonce).order_by(changes.c.seq.desc()).limit(1)
_FIRST_KEPT = (
    select(changes.c.seq)
    .where(changes.c.at.between(bindparam("since"), bindparam("until")))
    .order_by(changes.c.seq)
    .limit(1)
)
_TRIM = changes.delete().where(changes.c.seq < bindparam("seq"))
_decode = msgspec.json.Decoder(ChangeSet).decode


def user_hash(user_id: str) -> int:
    return zlib.crc32(user_id.encode())


def append(session: Session, seq: int, now: int, changed: ChangeSet) -> None:
    if len(text := as_json(changed)) > LONGEST_ENTRY:
        text = as_json(ChangeSet(everything=True))
    session.upsert(changes, [_Entry(seq, secrets.randbits(62), now, text)])
    if seq % TRIM_EVERY == 0:
        # An entry dated far ahead came from a wrong clock, and must not keep all later ones.
        ((first,),) = session.rows(_FIRST_KEPT, since=now - KEPT_SECONDS, until=now + KEPT_SECONDS)
        # In a quiet shop, followers' positions are at the entry before the first kept one.
        session.run(_TRIM, seq=first - 1)


def read_feed(database: Database, position: Position | None) -> FeedPage:
    """All that has changed since `position`, as one change set."""
    entries = [] if position is None else database.load(_Entry, _SINCE, seq=position.seq)
    if not entries or entries[0].position != position or len(entries) == MOST_BEHIND:
        return FeedPage(database.load(Position, _LAST)[0], None)
    changed = ChangeSet()
    for entry in entries[1:]:
        more = _decode(entry.names)
        if more.everything:
            return FeedPage(entries[-1].position, None)
        for name in ChangeSet.__struct_fields__:
            held = getattr(changed, name)
            held |= getattr(more, name)
            setattr(changed, name, held)
    return FeedPage(entries[-1].position, changed)
