"""Changing who a user is: interests, merges and erasure."""

from collections.abc import Sequence

from sqlalchemy import bindparam, null, select

from app.domain.errors import Conflict
from app.domain.users import Erasure, Interests, Merge
from app.store.codecs import NO_ITEMS, as_json, decode_items, decode_labels
from app.store.credits import move_credits
from app.store.events import remove_events
from app.store.ledger import Account, Ledger
from app.store.ratings import move_ratings, take_ratings
from app.store.tables import events, orders, users

_ALIASES = select(users.c.id).where(users.c.merged_into == bindparam("user_id"))
_MOVES = [
    table.update().where(table.c.user_id == bindparam("source")).values(user_id=bindparam("target"))
    for table in (orders, events)
]
_ORDERS = select(orders.c.at, orders.c["items"]).where(orders.c.user_id == bindparam("user"))
# The order's id stays, so that the order is known when the shop sends it again.
_ERASE_ORDERS = (
    orders.update()
    .where(orders.c.user_id == bindparam("user"))
    .values(user_id=null(), at=null(), items=NO_ITEMS, revision=null(), erased=1)
)


def write_interests(ledger: Ledger, records: Sequence[Interests]) -> None:
    ledger.open_accounts([record.user_id for record in records])
    for record in records:
        user_id = ledger.meant(record.user_id)
        interests = as_json(record.interests) if record.interests else None
        if interests != ledger.account(user_id).interests:
            ledger.change(user_id).interests = interests


def merge(ledger: Ledger, record: Merge) -> None:
    """Rows move to the surviving user, so that a history stays one read by index."""
    ledger.open_accounts([record.source, record.target])
    target_id = ledger.meant(record.target)
    if ledger.meant(record.source) == target_id:
        return
    if ledger.account(record.source).merged_into is not None:
        raise Conflict(
            "`from` was already merged into another customer; give the guest a new id at logout"
        )
    move_ratings(ledger, record.source, target_id)
    for move in _MOVES:
        ledger.session.run(move, source=record.source, target=target_id)
    source, target = ledger.change(record.source), ledger.change(target_id)
    move_credits(ledger, source, target)
    target.events += source.events
    target.active_at = max(source.active_at, target.active_at)
    if source.interests is not None:
        both = decode_labels(target.interests or "[]") + decode_labels(source.interests)
        target.interests = as_json(list(dict.fromkeys(both)))
    source.events, source.interests = 0, None
    for account in (source, *_aliases(ledger, source.id)):
        account.merged_into = target_id


def erase(ledger: Ledger, record: Erasure) -> None:
    ledger.open_accounts([record.user_id])
    user_id = ledger.meant(record.user_id)
    for at, items in ledger.session.rows(_ORDERS, user=user_id):
        ledger.enter_purchases(-1, user_id, at, decode_items(items))
    ledger.session.run(_ERASE_ORDERS, user=user_id)
    take_ratings(ledger, user_id)
    remove_events(ledger, user_id)
    if ledger.account(user_id).interests is not None:
        ledger.change(user_id).interests = None
    for alias in _aliases(ledger, user_id):
        alias.merged_into = None


def _aliases(ledger: Ledger, user_id: str) -> list[Account]:
    """The ids merged into a user, opened for change. Those of this very write count too."""
    ledger.open_accounts([alias for (alias,) in ledger.session.rows(_ALIASES, user_id=user_id)])
    return [ledger.change(each.id) for each in ledger.accounts() if each.merged_into == user_id]
