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
"""The `seq` of an erasure that passed to a guest who was merged into an erased customer. Such an
erasure covers only what the guest did before it."""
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
    """Recorded under the id of the list that was clicked."""


def has_deletions(write: WriteTransaction, kind: Deleted) -> bool:
    return bool(write.session.rows(_ANY, kind=int(kind)))


def deleted_at(write: WriteTransaction, kind: Deleted, names: Collection[str]) -> dict[str, int]:
    """For each name that was ever deleted, the first second from which data is accepted again."""
    # A first import has no deletions, and need not hash its millions of ids.
    if not names or not has_deletions(write, kind):
        return {}
    by_digest = {id_digest(name): name for name in names}
    found = write.session.rows(_SOME, kind=int(kind), keys=by_digest)
    return {by_digest[digest]: believable(at, write.now) for digest, at in found}


def record_deletions(
    write: WriteTransaction, kind: Deleted, latest: Mapping[str, int | None]
) -> dict[str, int]:
    """Records deletions that happen now, and returns their times as `deleted_at` would.

    `latest` has the time of the newest data deleted under each name. A deletion is dated after it,
    which matters when that is this very second, or when the shop's clock runs ahead of ours.
    """
    times = {
        name: max(write.now, believable(at or 0, write.now) + 1) for name, at in latest.items()
    }
    return record_deletions_at(write, kind, times, write.seq)


def record_deletions_at(
    write: WriteTransaction, kind: Deleted, times: Mapping[str, int], seq: int
) -> dict[str, int]:
    """`times` is as `deleted_at` returns it. A record's time is never moved back."""
    earlier = deleted_at(write, kind, times)
    times = {name: max(at, earlier.get(name, 0)) for name, at in times.items()}
    rows = [(int(kind), id_digest(name), at, seq) for name, at in times.items()]
    write.session.upsert(deletions, rows)
    return times


def predates(write: WriteTransaction, at: int | None, deletion: int | None) -> bool:
    """Whether a record is older than a deletion. A live record with no time is happening now,
    and one from a file counts as old."""
    if deletion is None:
        return False
    return not write.is_live if at is None else at < deletion


def of_real_users(write: WriteTransaction, events: Sequence[Event]) -> list[Event]:
    """Ignores user 0's events, and any event from before its user's erasure."""
    erased = deleted_at(write, Deleted.USER, {event.user_id or NOBODY for event in events})
    kept: list[Event] = []
    for event in events:
        user_id = event.user_id or NOBODY
        if user_id == NOBODY or predates(write, event.at, erased.get(user_id)):
            write.ignored.append(event)
        else:
            kept.append(event)
    return kept
