"""What a restore must not undo: erasures, the making and revoking of keys, and the connection."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import bindparam, or_, select

from app.domain.keys import Scope
from app.domain.users import Erasure
from app.store.backup.settings import carry_settings
from app.store.codecs import id_digest
from app.store.database import Database
from app.store.database.dialects import among
from app.store.database.paging import Scan
from app.store.keys import read_keys
from app.store.proof.removal import erase_visitors
from app.store.rows import Erased, OrderRow
from app.store.tables import addresses, api_keys, deletions, orders, tokens, users
from app.store.tokens import Token
from app.store.writes.attribution import update_attribution
from app.store.writes.deletions import INHERITED, Deleted, deleted_at
from app.store.writes.orders import erase_orders
from app.store.writes.transaction import WriteTransaction
from app.store.writes.users import erase, erase_before, forget


class _Deletion(NamedTuple):
    kind: int
    digest: str
    at: int
    seq: int


_LASTING_KINDS = Deleted.USER, Deleted.ERASED_ORDER, Deleted.KEY
_LASTING = select(deletions).where(or_(*(deletions.c.kind == int(kind) for kind in _LASTING_KINDS)))
# Someone with only aliases or cancelled orders has no row of their own in `users`.
_USER_IDS = [Scan(select(ids)) for ids in (users.c.id, users.c.merged_into, orders.c.user_id)]
_USER_IDS += [Scan(select(ids)) for ids in (addresses.c.user_id, addresses.c.email_hash)]
_ERASED_ORDERS = Scan(select(orders).where(orders.c.erased > 0))
_STANDING_ORDERS = select(orders).where(among(orders.c.id), orders.c.erased == 0)
_ANY_ORDER = select(orders.c.id).where(orders.c.user_id == bindparam("user_id")).limit(1)
_UPGRADED_AT = select(deletions.c.at).where(
    deletions.c.kind == int(Deleted.KEY), deletions.c.digest == "before-upgrade"
)
"""Version 0.1.0 kept no record of the keys that it revoked. So the migration notes the time of the
last write, and a backup's key from before then counts as revoked unless the store still has it."""
_CONNECTION = select(tokens).where(tokens.c.name == Token.CONNECTION.value)


def carry_over(replaced: Database, backup: Database, write: WriteTransaction) -> None:
    """Changes the backup's scratch copy, so that an erased id never enters the real store."""
    deleted_since = _deletions_since(backup, replaced)
    _erase_users(write, backup, [each for each in deleted_since if each.kind == Deleted.USER])
    _erase_orders(write, replaced)
    update_attribution(write)
    # The records keep their own dates, so that what happened after an erasure still counts.
    write.session.upsert(deletions, deleted_since)
    _carry_keys(write, replaced)
    carry_settings(replaced, write.session)
    write.session.upsert(tokens, replaced.rows(_CONNECTION))


def _deletions_since(backup: Database, replaced: Database) -> list[_Deletion]:
    """Leaves out the deletions that the backup has, so that a user's later activity stays."""
    known = {(each.kind, each.digest): each for each in backup.load(_Deletion, _LASTING)}
    return [
        each
        for each in replaced.load(_Deletion, _LASTING)
        if (old := known.get((each.kind, each.digest))) is None
        or (each.at, each.seq) > (old.at, old.seq)
    ]


def _erase_users(write: WriteTransaction, backup: Database, erasures: list[_Deletion]) -> None:
    by_digest = {each.digest: each for each in erasures}
    user_ids = sorted(set(_users_with_digests(backup, by_digest)))
    write.load_users(user_ids)
    for user_id in user_ids:
        if (erasure := by_digest[id_digest(user_id)]).seq == INHERITED:
            erase_before(write, write.resolve(user_id), erasure.at)
        else:
            erase(write, Erasure(user_id))
    erase_visitors(write.session, [each.digest for each in erasures if each.seq != INHERITED])


def _users_with_digests(database: Database, digests: Collection[str]) -> Iterator[str]:
    """A record holds no readable id, so every id of the backup is tried."""
    for scan in _USER_IDS if digests else ():
        yield from (user_id for (user_id,) in scan.rows(database) if id_digest(user_id) in digests)


def _erase_orders(write: WriteTransaction, replaced: Database) -> None:
    customers: set[str] = set()
    for page in _ERASED_ORDERS.pages(replaced):
        rows = [OrderRow(*row) for row in page]
        standing = write.session.load(OrderRow, _STANDING_ORDERS, keys=[row.id for row in rows])
        unnamed = {row.id for row in rows if row.erased == Erased.CUSTOMER_UNKNOWN}
        customers.update(row.user_id for row in standing if row.user_id and row.id in unnamed)
        erase_orders(write, standing, Erased.CUSTOMER_UNKNOWN)
        write.session.save(orders, rows)
    # Version 0.1.0 kept no record of whom it erased, so a customer with no order left is erased.
    for user_id in sorted(customers):
        if not write.session.rows(_ANY_ORDER, user_id=user_id):
            forget(write, user_id)


def _carry_keys(write: WriteTransaction, replaced: Database) -> None:
    held, offered = read_keys(replaced), read_keys(write.session)
    revoked = set(deleted_at(write, Deleted.KEY, [key.id for key in offered]))
    for (upgraded_at,) in replaced.rows(_UPGRADED_AT):
        revoked.update(key.id for key in offered if key.created_at <= upgraded_at)
    # One shop's backup, which may come from a client, must not open every shop of an installation.
    revoked.update(key.id for key in offered if key.scope == Scope.OPERATOR.value)
    write.session.delete(api_keys.c.id, revoked)
    write.session.upsert(api_keys, held)
