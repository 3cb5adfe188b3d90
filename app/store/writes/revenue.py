"""The running sums of the whole shop's revenue, and of what the lists earned by product.

The sums are made here, since a database's integers are too small for every price.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from sqlalchemy import select

from app.domain.attribution import Credit, Earning
from app.store.database import Session
from app.store.database.dialects import among
from app.store.tables import product_figures, shop_figures

_OF_SHOP = select(shop_figures).where(among(shop_figures.c.start))
_OF_PRODUCTS = select(product_figures).where(among(product_figures.c.start))


def add_shop_revenue(session: Session, differences: Mapping[tuple[int, str], int]) -> None:
    """Takes amounts by the start of their quarter of an hour and their currency."""
    sums = {key: revenue for key, revenue in differences.items() if revenue}
    if not sums:
        return
    for start, currency, revenue in session.rows(_OF_SHOP, keys={start for start, _ in sums}):
        if (start, currency) in sums:
            sums[start, currency] += int(revenue)
    session.upsert(shop_figures, [(*key, str(sums[key])) for key in sorted(sums)])


def add_product_revenue(session: Session, differences: Iterable[tuple[int, Credit]]) -> None:
    """Takes credits, each with its sign."""
    units: dict[tuple[int, str, str], float] = defaultdict(float)
    revenue: Counter[tuple[int, str, str]] = Counter()
    for sign, credit in differences:
        if isinstance(credit, Earning):
            for product_id, (quantity, amount) in credit.products.items():
                key = credit.start, product_id, credit.currency
                units[key] += sign * quantity
                revenue[key] += sign * amount
    changed = {key for key in units if units[key] or revenue[key]}
    if not changed:
        return
    for row in session.rows(_OF_PRODUCTS, keys={start for start, _, _ in changed}):
        if (key := (row[0], row[1], row[2])) in changed:
            units[key] += row[3]
            revenue[key] += int(row[4])
    # Rounding keeps a refund of fractional units from leaving a trace.
    rows = [(*key, round(units[key], 6), str(revenue[key])) for key in sorted(changed)]
    session.upsert(product_figures, rows)
