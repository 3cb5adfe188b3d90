"""Keeping the hash of each customer's latest e-mail address, by which a mailing finds them."""

from collections.abc import Collection, Sequence

from sqlalchemy import select

from app.domain.users import Address
from app.store.database.dialects import among
from app.store.rows import AddressRow
from app.store.tables import addresses, users
from app.store.writes.deletions import Deleted, deleted_at, predates
from app.store.writes.transaction import WriteTransaction

_ALIASES = select(users.c.id).where(among(users.c.merged_into))


def write_addresses(write: WriteTransaction, records: Sequence[Address]) -> None:
    """Keeps no address for a customer of whom nothing else is held, as it would find no list."""
    write.load_users(record.user_id for record in records)
    owners = {write.resolve(record.user_id) for record in records}
    found = write.session.find(AddressRow, addresses.c.user_id, owners)
    stored = {row.user_id: row for row in found}
    names = {name for record in records for name in (record.user_id, record.email_hash)}
    erased, written = deleted_at(write, Deleted.USER, names), {}
    for record in records:
        owner, at = write.resolve(record.user_id), min(record.at or write.now, write.now)
        erasures = (erased.get(name) for name in (record.user_id, record.email_hash))
        is_erased = any(predates(write, record.at, erasure) for erasure in erasures)
        is_latest = owner not in stored or at >= stored[owner].at
        if is_latest and write.user(owner).has_data and not is_erased:
            stored[owner] = written[owner] = AddressRow(owner, record.email_hash, at)
    write.session.save(addresses, [written[owner] for owner in sorted(written)])


def remove_addresses(write: WriteTransaction, user_ids: Collection[str]) -> None:
    """Also those of the ids that were merged into these."""
    if user_ids:
        aliases = [alias for (alias,) in write.session.rows(_ALIASES, keys=user_ids)]
        write.session.delete(addresses.c.user_id, [*user_ids, *aliases])


def erase_addresses_before(write: WriteTransaction, user_ids: Collection[str], at: int) -> None:
    rows = write.session.find(AddressRow, addresses.c.user_id, user_ids)
    if owners := [row.user_id for row in rows if row.at < at]:
        write.session.delete(addresses.c.user_id, owners)
