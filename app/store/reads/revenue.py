"""What the lists earned by product, and their share of what the whole shop took."""

from collections import Counter, defaultdict
from collections.abc import Collection

from msgspec import Struct
from sqlalchemy import bindparam, func, select

from app.domain.money import as_amount
from app.domain.products import top_parent
from app.domain.values import quarter_of
from app.store.database import Database
from app.store.database.dialects import among
from app.store.reads.catalogue import read_parents
from app.store.reads.figures import SALES
from app.store.reads.sums import read_sums, revenue_sums
from app.store.tables import placement_figures, product_figures, products, shop_figures

_SHOP = select(shop_figures.c.currency, shop_figures.c.revenue).where(
    shop_figures.c.start.between(bindparam("first"), bindparam("last"))
)
_PRODUCTS = revenue_sums(product_figures.c.product_id, product_figures.c.units)
_TITLES = select(products.c.id, products.c.title).where(among(products.c.id))
_FIRST_FIGURES = [
    select(func.min(table.c.start)).where(table.c.start > 0)
    for table in (placement_figures, shop_figures)
]


class Total(Struct):
    """What the lists earned in one currency, beside all of the shop's purchases in it."""

    currency: str | None
    revenue: float = 0
    shop_revenue: float = 0

    @property
    def share(self) -> float | None:
        return self.revenue / self.shop_revenue if self.shop_revenue else None


class ProductRow(Struct, gc=False):
    """What lists earned with a product and its variants, in one currency."""

    product_id: str
    title: str | None
    currency: str | None
    units: float
    revenue: float


def revenue_totals(database: Database, start: int, end: int) -> list[Total]:
    """For each currency with any revenue, in the order of their codes."""
    earned: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    for _, currency, _, revenue in read_sums(database, SALES, start, end):
        earned[currency] += revenue
    for currency, text in database.rows(_SHOP, first=quarter_of(start), last=end):
        taken[currency] += int(text)
    return [
        Total(currency or None, as_amount(earned[currency]), as_amount(taken[currency]))
        for currency in sorted(earned + taken)
    ]


def product_report(
    database: Database, start: int, end: int, most: int | None = None
) -> list[ProductRow]:
    """The products by currency, best first, with at `most` so many in each."""
    sums = list(read_sums(database, _PRODUCTS, start, end))
    with database.session() as session:
        parents = read_parents(session, {product_id for product_id, *_ in sums})
    units: dict[tuple[str, str], float] = defaultdict(float)
    earned: dict[str, Counter[str]] = defaultdict(Counter)
    for variant, currency, quantity, revenue in sums:
        if quantity > 0 or revenue > 0:
            product_id = top_parent(variant, parents)
            units[product_id, currency] += quantity
            earned[currency][product_id] += revenue
    best = [
        (product_id, currency, revenue)
        for currency, own in sorted(earned.items())
        for product_id, revenue in sorted(own.items(), key=lambda each: (-each[1], each[0]))[:most]
    ]
    titles = _titles(database, {product_id for product_id, _, _ in best})
    return [
        ProductRow(
            product_id=product_id,
            title=titles.get(product_id),
            currency=currency or None,
            units=round(units[product_id, currency], 4),
            revenue=as_amount(revenue),
        )
        for product_id, currency, revenue in best
    ]


def first_figures(database: Database) -> tuple[int | None, int | None]:
    """When the lists' figures begin, and when the shop's revenue does."""
    lists, shop = (database.rows(each)[0][0] for each in _FIRST_FIGURES)
    return lists, shop


def _titles(database: Database, ids: Collection[str]) -> dict[str, str | None]:
    return {product_id: title for product_id, title in database.rows(_TITLES, keys=ids)}  # noqa: C416
