"""A dated record of each deletion, so that old data sent again does not undo it.

A record holds a digest of the id, never the id. Digests have no salt, so that a restore can take
the records of one store to another.
"""

from collections.abc import Collection, Mapping, Sequence
from enum import IntEnum

from sqlalchemy import bindparam, select

from app.domain.events import Event
from app.domain.values import NOBODY, believable
from app.store.codecs import id_digest
from app.store.database.dialects import among
from app.store.tables import deletions
from app.store.writes.transaction import WriteTransaction

INHERITED = 0
"""The `seq` of an erasure that a guest took on by a merge. It left their later activity alone."""
_OF_KIND = select(deletions.c.digest, deletions.c.at).where(deletions.c.kind == bindparam("kind"))
_ANY = _OF_KIND.limit(1)
_SOME = _OF_KIND.where(among(deletions.c.digest))


class Deleted(IntEnum):
    """The numbers are stored, so they never change."""

    USER = 0
    ERASED_ORDER = 1
    CANCELLED_ORDER = 2
    RATING = 3
    KEY = 4
    EXPIRED_CLICKS = 5
    """Under the id of their list."""


def has_deletions(write: WriteTransaction, kind: Deleted) -> bool:
    return bool(write.session.rows(_ANY, kind=int(kind)))


def deleted_at(write: WriteTransaction, kind: Deleted, names: Collection[str]) -> dict[str, int]:
    """For each of these that was ever deleted, the first second that counts again."""
    # A first import has no deletions, and need not hash its millions of ids.
    if not names or not has_deletions(write, kind):
        return {}
    by_digest = {id_digest(name): name for name in names}
    found = write.session.rows(_SOME, kind=int(kind), keys=by_digest)
    return {by_digest[digest]: believable(at, write.now) for digest, at in found}


def record_deletions(
    write: WriteTransaction, kind: Deleted, latest: Mapping[str, int | None]
) -> dict[str, int]:
    """`latest` has the time of the newest thing that went with each name. Answers as `deleted_at`.

    That time matters when it is this very second, or when the shop's clock runs ahead of ours.
    """
    times = {
        name: max(write.now, believable(at or 0, write.now) + 1) for name, at in latest.items()
    }
    return record_deletions_at(write, kind, times, write.seq)


def record_deletions_at(
    write: WriteTransaction, kind: Deleted, times: Mapping[str, int], seq: int
) -> dict[str, int]:
    """`times` has the first second that counts again. No record is moved to an earlier one."""
    earlier = deleted_at(write, kind, times)
    times = {name: max(at, earlier.get(name, 0)) for name, at in times.items()}
    rows = [(int(kind), id_digest(name), at, seq) for name, at in times.items()]
    write.session.upsert(deletions, rows)
    return times


def predates(write: WriteTransaction, at: int | None, deletion: int | None) -> bool:
    """A live record with no time is happening now, and one from a file may be of any age."""
    if deletion is None:
        return False
    return write.default_time is None if at is None else at < deletion


def of_real_users(write: WriteTransaction, events: Sequence[Event]) -> list[Event]:
    """Ignores the events of user 0, and those from before their user's erasure."""
    erased = deleted_at(write, Deleted.USER, {event.user_id or NOBODY for event in events})
    kept: list[Event] = []
    for event in events:
        user_id = event.user_id or NOBODY
        if user_id == NOBODY or predates(write, event.at, erased.get(user_id)):
            write.ignored.append(event)
        else:
            kept.append(event)
    return kept
