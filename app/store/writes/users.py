"""Changing who a user is: interests, merges and erasure."""

from collections.abc import Sequence

from sqlalchemy import bindparam

from app.domain.errors import Conflict
from app.domain.users import Erasure, Interests, Merge, guest_of
from app.domain.values import LAST_TIME, NOBODY
from app.store.codecs import as_json, decode_labels, id_digest
from app.store.proof.clicks import move_clicks
from app.store.proof.removal import erase_clicks_before, erase_visitors
from app.store.rows import Erased, OrderRow, UserRow
from app.store.tables import addresses, orders, write_lock
from app.store.writes.addresses import erase_addresses_before
from app.store.writes.attribution import move_attribution
from app.store.writes.deletions import (
    INHERITED,
    Deleted,
    deleted_at,
    record_deletions,
    record_deletions_at,
)
from app.store.writes.events import move_events, remove_events
from app.store.writes.orders import erase_orders
from app.store.writes.ratings import move_ratings, remove_ratings_before
from app.store.writes.transaction import WriteTransaction

_MOVE_ORDERS = (
    orders.update()
    .where(orders.c.user_id == bindparam("source"))
    .values(user_id=bindparam("target"))
)
_ASK_FOR_SCRUB = write_lock.update().values(scrub_due=bindparam("due"))


def write_interests(write: WriteTransaction, records: Sequence[Interests]) -> None:
    write.load_users([record.user_id for record in records])
    for record in records:
        if record.user_id == NOBODY:
            write.ignored.append(record)
            continue
        interests = as_json(record.interests) if record.interests else None
        for user_id in map(write.resolve, _own_and_guest_ids(write, record.user_id)):
            if interests != write.user(user_id).interests:
                write.edit_user(user_id).interests = interests


def merge(write: WriteTransaction, record: Merge) -> None:
    write.load_users([record.target])
    for source_id in _own_and_guest_ids(write, record.source):
        pair = {source_id, record.target}
        is_idle = not any(map(_is_stored, write.users(pair)))
        if is_idle and deleted_at(write, Deleted.USER, pair).keys() == pair:
            # Nothing has happened since both were erased, so this is the old merge sent again.
            write.ignored.append(record)
        else:
            _merge(write, source_id, write.resolve(record.target))


def erase(write: WriteTransaction, record: Erasure) -> None:
    latest: dict[str, int | None] = {record.user_id: None}
    for user_id in map(write.resolve, _own_and_guest_ids(write, record.user_id)):
        latest |= dict.fromkeys(forget(write, user_id), write.user(user_id).active_at)
    record_deletions(write, Deleted.USER, latest)
    # Erasing an address takes it from any customer who has it, and leaves their history.
    write.session.delete(addresses.c.email_hash, latest)
    erase_visitors(write.session, list(map(id_digest, latest)))


def forget(write: WriteTransaction, user_id: str) -> list[str]:
    """Removes all that a loaded user did, and returns every id that meant that user."""
    erase_before(write, user_id, LAST_TIME)
    names = [write.user(user_id), *write.aliases(user_id)]
    for each in names:
        each.merged_into = None
    return [each.id for each in names]


def erase_before(write: WriteTransaction, user_id: str, at: int) -> None:
    """Removes what a loaded user did before a time, and whatever has no date."""
    user, aliases = write.edit_user(user_id), write.aliases(user_id)
    rows = write.session.find(OrderRow, orders.c.user_id, [user_id])
    erase_orders(write, [row for row in rows if (row.at or 0) < at], Erased.CUSTOMER_ON_RECORD)
    remove_ratings_before(write, user_id, at)
    remove_events(write, user, at)
    if user.active_at < at:
        user.interests = None
    ids = [each.id for each in (user, *aliases)]
    erase_clicks_before(write.session, list(map(id_digest, ids)), at)
    erase_addresses_before(write, ids, at)
    write.session.run(_ASK_FOR_SCRUB, due=write.seq)


def _own_and_guest_ids(write: WriteTransaction, user_id: str) -> list[str]:
    """An address means its guest, and also itself in a shop that uses addresses as user ids."""
    guest = guest_of(user_id)
    write.load_users([user_id, guest])
    if guest is None:
        return [user_id]
    is_used = _is_stored(write.user(user_id)) or _has_aliases_or_orders(write, user_id)
    return [guest, user_id] if is_used else [guest]


def _is_stored(user: UserRow) -> bool:
    return user.has_data or user.merged_into is not None


def _has_aliases_or_orders(write: WriteTransaction, user_id: str) -> bool:
    """A user with no row can still have aliases and cancelled orders."""
    return bool(write.aliases(user_id) or write.session.find(OrderRow, orders.c.user_id, [user_id]))


def _merge(write: WriteTransaction, source_id: str, target_id: str) -> None:
    """Rows move to the surviving user, so that a history stays one read by index."""
    if write.resolve(source_id) == target_id:
        return
    if write.user(source_id).merged_into is not None:
        raise Conflict(
            "`from` was already merged into another customer; give the guest a new id at logout"
        )
    source, target = write.edit_user(source_id), write.edit_user(target_id)
    if erased_at := deleted_at(write, Deleted.USER, [target_id]).get(target_id):
        # The guest turns out to be someone who was erased, so the erasure covers the guest too.
        erase_before(write, source_id, erased_at)
        ids = [source_id, *(alias.id for alias in write.aliases(source_id))]
        own = deleted_at(write, Deleted.USER, ids)
        times = {each: erased_at for each in ids if own.get(each, 0) < erased_at}
        record_deletions_at(write, Deleted.USER, times, INHERITED)
    move_ratings(write, source_id, target_id)
    move_events(write, source, target)
    move_clicks(write, source_id, target_id)
    write.session.run(_MOVE_ORDERS, source=source_id, target=target_id)
    move_attribution(write, source, target)
    target.events += source.events
    target.active_at = max(source.active_at, target.active_at)
    if source.interests is not None:
        both = decode_labels(target.interests or "[]") + decode_labels(source.interests)
        target.interests = as_json(list(dict.fromkeys(both)))
    source.events, source.interests = 0, None
    for alias in (source, *write.aliases(source_id)):
        alias.merged_into = target_id
