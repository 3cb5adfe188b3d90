"""Whom an e-mail address means in a mailing."""

from sqlalchemy import bindparam, func, or_, select

from app.domain.users import User
from app.domain.values import guest_id
from app.store.database import Database, Session
from app.store.reads.histories import read_history
from app.store.tables import addresses, users

_A, _U = addresses.c, users.c
_OWNERS = (
    select(func.coalesce(_U.merged_into, _A.user_id))
    .select_from(addresses.outerjoin(users, _U.id == _A.user_id))
    .where(_A.email_hash == bindparam("email_hash"))
    .distinct()
)
_ALIASES = select(_U.id).where(_U.merged_into == bindparam("user_id"))
_HASHES = select(_A.email_hash).where(
    or_(_A.user_id == bindparam("user_id"), _A.user_id.in_(_ALIASES))
)


def read_merged_history(session: Session, user_id: str) -> User:
    """A user who was merged into another has that user's history."""
    while (user := read_history(session, user_id)).user_id != user_id:
        user_id = user.user_id
    return user


def read_by_address(session: Session, email: str) -> tuple[User, bool]:
    """The history of whoever has the address, and whether several customers share it.

    What the shop has said outright comes first: an id that is this address, or a merge of its
    guest. Next is the one customer with the address. A shared address means only its guest, so
    that nobody is sent a list that was made of another person's purchases.
    """
    guest, named = guest_id(email), read_merged_history(session, email)
    if named.user_id != guest:
        return named, False
    owners = [read_history(session, each) for (each,) in session.rows(_OWNERS, email_hash=guest)]
    owners = [owner for owner in owners if not owner.is_empty]
    return owners[0] if len(owners) == 1 else named, len(owners) > 1


def find_by_address(database: Database, email: str) -> tuple[User, bool]:
    with database.session() as session:
        return read_by_address(session, email)


def read_email_hashes(database: Database, user_id: str) -> list[str]:
    """Those of a user and of the ids that were merged into theirs."""
    return sorted({email_hash for (email_hash,) in database.rows(_HASHES, user_id=user_id)})
