"""Clicks on interleaved lists, and anonymous clicks, which no history holds."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace
from sqlalchemy import bindparam, select
lazy import numpy as np

from app.domain.attribution import click_credit, placement_of
from app.domain.events import Event
from app.domain.products import top_parent
from app.domain.proof.experiment import visitor_of
from app.domain.proof.interleaving import Side, draw_of, side_of
from app.domain.proof.votes import UNKNOWN_VISITOR, Clicks, Comparison, compare
from app.domain.values import quarter_of
from app.store.codecs import id_digest
from app.store.database import Database
from app.store.database.dialects import Row, among
from app.store.rows import ClickRow
from app.store.tables import list_clicks
from app.store.writes.clicks import CountedClicks
from app.store.writes.deletions import Deleted, deleted_at, predates
from app.store.writes.transaction import WriteTransaction

MOST_COMPARED_CLICKS = 300_000
"""Keeps a report quick in a busy shop that goes on comparing long after it has its answer."""
_C = list_clicks.c
_OF_LINKS = select(_C.link, _C.at).where(_C.link.is_not(None), among(_C.link))
_MOVE = (
    list_clicks.update()
    .where(_C.visitor == bindparam("source"))
    .values(visitor=bindparam("target"))
)
_COMPARED = (
    select(_C.placement, _C.draw, _C.visitor, _C.side)
    .where(_C.draw.is_not(None), _C.at.between(bindparam("first"), bindparam("last")))
    .order_by(_C.at.desc(), _C.id)
    .limit(MOST_COMPARED_CLICKS)
)


def write_anonymous_clicks(write: WriteTransaction, clicks: Sequence[Event], expiry: int) -> None:
    """An anonymous click is not stored as an event, so it is added to the reports here."""
    by_id = {_identity(click): click for click in clicks if click.at or write.is_live}
    for known in write.session.find(ClickRow, list_clicks.c.id, by_id):
        del by_id[known.id]
    erased = deleted_at(write, Deleted.USER, {c.visitor_id for c in by_id.values() if c.visitor_id})
    counted = CountedClicks(write, list(by_id.values()))
    links = {counted.link(_visitor(click), click) for click in by_id.values()}
    for link, at in write.session.rows(_OF_LINKS, keys=links):
        counted.add(link, at)
    rows = []
    for click_id, click in by_id.items():
        visitor, at = _visitor(click), click.at or write.now
        row = _row(click_id, replace(click, at=at), counted.parents, expiry)
        if predates(write, click.at, erased.get(visitor or "")):
            write.ignored.append(click)
        elif counted.admit(visitor, click, at):
            write.credits.append((1, click_credit(at, click.recommendation_id or "")))
            rows.append(replace(row, link=counted.link(visitor, click)))
        elif click.event_id and not click.at:
            # This reload is kept only for its id, or a late retry would pass for a new click.
            rows.append(replace(row, draw=None, recommendation_id=None))
    write.session.save(list_clicks, rows)


def write_compared_clicks(
    write: WriteTransaction, clicks: Sequence[Event], parents: Mapping[str, str], expiry: int
) -> None:
    """Takes users' new clicks, dated and under the ids that their merges lead to."""
    compared = [click for click in clicks if draw_of(click.recommendation_id or "")]
    write.session.save(list_clicks, [_row(_identity(c), c, parents, expiry) for c in compared])


def move_clicks(write: WriteTransaction, source_id: str, target_id: str) -> None:
    """A guest and the customer that they turn out to be have one vote between them."""
    write.session.run(_MOVE, source=id_digest(source_id), target=id_digest(target_id))


def _row(click_id: str, click: Event, parents: Mapping[str, str], expiry: int) -> ClickRow:
    list_id, visitor = click.recommendation_id or "", _visitor(click)
    draw, products = draw_of(list_id), (click.product_id, top_parent(click.product_id, parents))
    return ClickRow(
        id=click_id,
        placement=placement_of(list_id),
        at=click.at or 0,
        draw=draw,
        visitor=visitor and id_digest(visitor),
        side=int(side_of(list_id, products) if draw else Side.NEITHER),
        expires_on=expiry,
        recommendation_id=list_id,
        link=None,
    )


def _visitor(click: Event) -> str | None:
    return visitor_of(click.visitor_id, None) if click.is_anonymous else click.user_id


def read_comparisons(database: Database, start: int, end: int) -> dict[str, Comparison]:
    """For each placement where an interleaved list was clicked in the period."""
    by_placement: dict[str, list[Row]] = defaultdict(list)
    for row in reversed(database.rows(_COMPARED, first=quarter_of(start), last=end)):
        by_placement[row[0]].append(row)
    return {placement: compare(_numbered(rows)) for placement, rows in by_placement.items()}


def _numbered(rows: Sequence[Row]) -> Clicks:
    _, draws, visitors, sides = zip(*rows, strict=True)
    draw_numbers: dict[str, int] = {}
    visitor_numbers: dict[str | None, int] = {None: UNKNOWN_VISITOR}
    return Clicks(
        draws=np.array([draw_numbers.setdefault(each, len(draw_numbers)) for each in draws]),
        visitors=np.array([visitor_numbers.setdefault(v, len(visitor_numbers)) for v in visitors]),
        sides=np.array(sides),
    )


def _identity(click: Event) -> str:
    """A click is recognised by its `event_id`, or else by its type, product and time. A click with
    neither an id nor a time is always new."""
    occasion = click.at or secrets.token_hex()
    what = click.event_id or f"{click.kind:d}\0{click.product_id}\0{occasion}"
    who = click.visitor_id if click.is_anonymous else click.user_id
    return id_digest(f"{who}\0{click.recommendation_id}\0{what}")
