"""Keeping the reports in step with lists served, clicks, orders, refunds and merges.

Each user's row remembers what their purchases have added to the figures. A write works that out
again for the days that it can affect and adds the difference, so a report never reads events.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count

import msgspec
from msgspec.structs import replace

from app.domain.attribution import MOST_PLACEMENTS, OTHER, WINDOW, Credit, Earning, attribute
from app.domain.values import LAST_TIME, QUARTER_HOUR, quarter_of
from app.store.codecs import as_json
from app.store.database import Database, Session
from app.store.reads.catalogue import read_parents
from app.store.reads.figures import credit_of
from app.store.reads.histories import read_purchases_and_clicks
from app.store.rows import UserRow
from app.store.tables import placement_figures
from app.store.writes.revenue import add_product_revenue
from app.store.writes.transaction import WriteTransaction, write_transaction

_decode = msgspec.json.Decoder(list[Earning]).decode


def update_attribution(write: WriteTransaction, *, report: bool = True) -> None:
    """Without `report`, the figures keep what they have and only the users' rows change."""
    if write.to_attribute:
        _reattribute(write)
    if report:
        _add(write.session, write.credits)
        add_product_revenue(write.session, write.credits)
    write.to_attribute.clear()
    write.credits.clear()


def move_attribution(write: WriteTransaction, source: UserRow, target: UserRow) -> None:
    """Any click of either user may now earn any purchase of the other."""
    write.to_attribute.pop(source.id, None)
    if source.credited or target.credited:
        credits = _decode(source.credited or "[]") + _decode(target.credited or "[]")
        source.credited, target.credited = None, as_json(credits)
        write.to_attribute[target.id] = [0, LAST_TIME]


def count_served(database: Database, served: Mapping[tuple[int, str], int]) -> None:
    """Add lists served, by the start of their quarter of an hour and their placement."""
    credits = [Credit(start, placement, served=n) for (start, placement), n in served.items()]
    with write_transaction(database) as write:
        _add(write.session, [(1, credit) for credit in credits])


def _reattribute(write: WriteTransaction) -> None:
    times = [at for each in write.to_attribute.values() for at in each]
    # A credit sums a quarter of an hour, so the period has only whole quarters.
    start, end = quarter_of(min(times)), quarter_of(max(times) + WINDOW) + QUARTER_HOUR - 1
    users = write.users(write.to_attribute)
    histories = read_purchases_and_clicks(write.session, users, start, end)
    product_ids = {event.product_id for events in histories.values() for event in events}
    parents = read_parents(write.session, product_ids)
    for user in users:
        credits = attribute(histories.get(user.id, ()), parents)
        write.credits += [(1, credit) for credit in credits]
        for credit in _decode(user.credited or "[]"):
            if start <= credit.start <= end:
                write.credits.append((-1, credit))
            else:
                credits.append(credit)
        write.edit_user(user.id).credited = as_json(credits)


def _add(session: Session, differences: Iterable[tuple[int, Credit]]) -> None:
    """The sums are made here, since a database's integers are too small for every price."""
    sums: dict[tuple[int, str, str], Credit] = {}
    for sign, credit in differences:
        sums.setdefault(credit.key, Credit(*credit.key)).add(credit, sign)
    sums = {key: credit for key, credit in sums.items() if not credit.is_empty}
    if not sums:
        return
    starts = {credit.start for credit in sums.values()}
    quarters: dict[int, dict[tuple[int, str, str], Credit]] = defaultdict(dict)
    for credit in [*session.find(credit_of, placement_figures.c.start, starts), *sums.values()]:
        quarters[credit.start].setdefault(credit.key, Credit(*credit.key)).add(credit)
    crowded = {start for start, held in quarters.items() if len(held) > MOST_PLACEMENTS}
    rows = [quarters[c.start][key] for key, c in sums.items() if c.start not in crowded]
    if crowded:
        session.delete(placement_figures.c.start, crowded)
        rows += [row for start in crowded for row in _thinned(start, quarters[start].values())]
    session.save(placement_figures, [replace(row, revenue=str(row.revenue)) for row in rows])


def _thinned(start: int, credits: Iterable[Credit]) -> list[Credit]:
    """A quarter of an hour's figures, with its least served placements counted as OTHER.

    Among equals the newest stays, so a flood of mistaken placements cannot keep a real one out.
    Clicks and orders may have to be taken off again later, so they keep their placements.
    """
    other = Credit(start, OTHER)
    kept = [other]
    busiest = sorted(credits, key=lambda credit: credit.served)[::-1]
    places = count()
    for credit in busiest:
        if credit.key == other.key:
            other.add(credit)
        elif credit.clicks or credit.orders or next(places) < MOST_PLACEMENTS:
            kept.append(credit)
        else:
            other.add(credit)
    return kept
