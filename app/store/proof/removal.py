"""Removing the clicks and sales of erased people, and clicks that have expired."""

from collections.abc import Collection

from sqlalchemy import bindparam, func, select

from app.store.database import Session
from app.store.database.dialects import among
from app.store.tables import experiment_sales, list_clicks
from app.store.writes.clicks import record_expiry
from app.store.writes.transaction import WriteTransaction

_ERASE_EARLIER = list_clicks.delete().where(
    among(list_clicks.c.visitor), list_clicks.c.at < bindparam("before")
)
_HAS_EXPIRED = list_clicks.c.expires_on <= bindparam("today")
_EXPIRE = list_clicks.delete().where(_HAS_EXPIRED)
_EXPIRING = (
    select(list_clicks.c.recommendation_id, func.max(list_clicks.c.at))
    .where(_HAS_EXPIRED, list_clicks.c.recommendation_id.is_not(None))
    .group_by(list_clicks.c.recommendation_id)
)


def erase_visitors(session: Session, digests: Collection[str]) -> None:
    """Deletes whole rows. With only the visitor cleared, one person would have many votes."""
    for column in list_clicks.c.visitor, experiment_sales.c.visitor, experiment_sales.c.customer:
        session.delete(column, digests)


def erase_clicks_before(session: Session, digests: Collection[str], at: int) -> None:
    session.run(_ERASE_EARLIER, keys=digests, before=at)


def expire_clicks(write: WriteTransaction, today: int) -> None:
    record_expiry(write, [(name, at) for name, at in write.session.rows(_EXPIRING, today=today)])
    write.session.run(_EXPIRE, today=today)
