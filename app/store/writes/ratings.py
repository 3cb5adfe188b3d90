"""Writing ratings: a user has one for a product, the latest."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace
from sqlalchemy import bindparam

from app.domain.events import Event, Kind, RatingRemoval
from app.domain.products import top_parent
from app.domain.users import guest_of
from app.domain.values import NOBODY, believable
from app.store.database.dialects import among
from app.store.reads.catalogue import read_parents
from app.store.rows import RatingRow
from app.store.tables import ratings
from app.store.writes.deletions import (
    Deleted,
    deleted_at,
    has_deletions,
    of_real_users,
    predates,
    record_deletions,
)
from app.store.writes.transaction import WriteTransaction

_REMOVE = ratings.delete().where(
    ratings.c.user_id == bindparam("user_id"), among(ratings.c.product_id)
)


def write_ratings(write: WriteTransaction, events: Sequence[Event]) -> None:
    events = _not_removed(write, of_real_users(write, events))
    resolve, now, seq = write.resolve, write.default_time, write.seq
    rows = [
        RatingRow(resolve(e.user_id or ""), e.product_id, e.rating, e.at or now, seq)
        for e in events
    ]
    _keep_latest(write, rows)


def remove_rating(write: WriteTransaction, removal: RatingRemoval) -> None:
    if removal.user_id == NOBODY:
        write.ignored.append(removal)
        return
    # A guest's rating was sent with their address, so it is removed by that address too.
    named = list(filter(None, (removal.user_id, guest_of(removal.user_id))))
    write.load_users(named)
    for user_id in map(write.resolve, named):
        rows = _take_ratings(write, user_id, removal.product_id)
        if not rows or removal.reversible:
            continue
        # The rating may come again under any id of the user, and of the product's family.
        user_ids = [user_id, *(alias.id for alias in write.aliases(user_id))]
        product_ids = {row.product_id for row in rows}
        product_ids |= set(_parents(write, product_ids).values())
        latest = max(row.at or 0 for row in rows)
        names = [_deletion_name(user, product) for user in user_ids for product in product_ids]
        record_deletions(write, Deleted.RATING, dict.fromkeys(names, latest))


def move_ratings(write: WriteTransaction, source: str, target: str) -> None:
    _keep_latest(write, [replace(row, user_id=target) for row in _take_ratings(write, source)])


def remove_ratings_before(write: WriteTransaction, user_id: str, at: int) -> None:
    rows = write.session.find(RatingRow, ratings.c.user_id, [user_id])
    _remove(write, user_id, [row for row in rows if (row.at or 0) < at])


def _take_ratings(
    write: WriteTransaction, user_id: str, product_id: str | None = None
) -> Sequence[RatingRow]:
    """Deletes a user's ratings, or their rating of one product, and returns the rows."""
    rows = write.session.find(RatingRow, ratings.c.user_id, [user_id])
    if product_id is not None:
        parents = _parents(write, {product_id, *(row.product_id for row in rows)})
        rows = [row for row in rows if parents[row.product_id] == parents[product_id]]
    _remove(write, user_id, rows)
    return rows


def _not_removed(write: WriteTransaction, events: Sequence[Event]) -> Sequence[Event]:
    """Ignores each rating that is older than its removal, and loads the ratings' users."""
    write.load_users([event.user_id for event in events])
    if not has_deletions(write, Deleted.RATING):
        return events
    parents = _parents(write, {event.product_id for event in events})

    def names(event: Event) -> set[str]:
        user_id, product_id = event.user_id or NOBODY, event.product_id
        user_ids, product_ids = (user_id, write.resolve(user_id)), (product_id, parents[product_id])
        return {_deletion_name(user, product) for user in user_ids for product in product_ids}

    removed = deleted_at(write, Deleted.RATING, {name for e in events for name in names(e)})
    kept = []
    for event in events:
        if any(predates(write, event.at, removed.get(name)) for name in names(event)):
            write.ignored.append(event)
        else:
            kept.append(event)
    return kept


def _deletion_name(user_id: str, product_id: str) -> str:
    return f"{user_id}\0{product_id}"


def _keep_latest(write: WriteTransaction, rows: Sequence[RatingRow]) -> None:
    found = write.session.find(RatingRow, ratings.c.user_id, {row.user_id for row in rows})
    parents = _parents(write, {row.product_id for row in (*found, *rows)})
    # Variants rated before their parent was known leave several rows for one product.
    stored: dict[tuple[str, str], list[RatingRow]] = {}
    for row in sorted(found, key=lambda row: _precedence(write, row)):
        stored.setdefault((row.user_id, parents[row.product_id]), []).append(row)
    written: dict[tuple[str, str], RatingRow] = {}
    for row in rows:
        key = (row.user_id, parents[row.product_id])
        held = written.get(key) or (stored[key][-1] if key in stored else None)
        if held is None or (
            (held.rating, held.at) != (row.rating, row.at)
            and _precedence(write, row) >= _precedence(write, held)
        ):
            written[key] = row
    for key in stored.keys() & written.keys():
        kept = written[key].product_id
        _count(write, -1, [row for row in stored[key] if row.product_id == kept])
        _remove(write, written[key].user_id, [row for row in stored[key] if row.product_id != kept])
    _count(write, 1, written.values())
    write.session.save(ratings, written.values())


def _parents(write: WriteTransaction, product_ids: set[str]) -> dict[str, str]:
    """A rating of a variant is a rating of its parent."""
    parents = read_parents(write.session, product_ids)
    return {product_id: top_parent(product_id, parents) for product_id in product_ids}


def _remove(write: WriteTransaction, user_id: str, rows: Sequence[RatingRow]) -> None:
    if rows:
        _count(write, -1, rows)
        write.session.run(_REMOVE, user_id=user_id, keys=[row.product_id for row in rows])


def _precedence(write: WriteTransaction, row: RatingRow) -> tuple[int, int]:
    return believable(row.at or 0, write.now), row.seq


def _count(write: WriteTransaction, sign: int, rows: Collection[RatingRow]) -> None:
    owners = write.users([row.user_id for row in rows])
    product_ids, times = [row.product_id for row in rows], [row.at or 0 for row in rows]
    write.count_events(sign, owners, product_ids, [Kind.RATING] * len(rows), times)
    for row in rows:
        change = write.totals[row.product_id]
        change.rating_count += sign
        change.rating_sum += sign * (row.rating or 0)
