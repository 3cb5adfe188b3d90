"""Products and their totals."""

from collections.abc import Callable, Collection, Iterator
from itertools import starmap
from typing import Any

from sqlalchemy import select

from app.domain.products import Product
from app.domain.totals import Totals
from app.store.codecs import decode_attributes, decode_labels, decode_sources
from app.store.database import Database, Session
from app.store.database.dialects import Row, among
from app.store.database.paging import Scan
from app.store.tables import products, totals

PRODUCT_COLUMNS = [column for column in products.c if column.name != "revision"]
"""In the order of a `Product`'s fields."""
_SOME_PRODUCTS = select(*PRODUCT_COLUMNS).where(among(products.c.id))
_ALL_PRODUCTS = Scan(select(*PRODUCT_COLUMNS))
_SOME_TOTALS = select(totals).where(among(totals.c.product_id))
_ALL_TOTALS = Scan(select(totals))
_DECODERS: dict[str, Callable[[Any], Any]] = {
    "categories": decode_labels,
    "tags": decode_labels,
    "available": bool,
    "deleted": bool,
    "is_missing": bool,
    "attributes": lambda text: decode_attributes(text) if text else {},
    "attribute_sources": lambda text: decode_sources(text) if text else {},
}
_DECODED = [(Product.__struct_fields__.index(name), decode) for name, decode in _DECODERS.items()]
_PARENTS = select(products.c.id, products.c.parent_id).where(
    among(products.c.id), products.c.parent_id.is_not(None)
)


def read_products(database: Database, ids: Collection[str] | None = None) -> Iterator[Product]:
    """The stored products among `ids`, or else all in the order of their ids. Deleted ones too."""
    if ids is None:
        return map(product_of, _ALL_PRODUCTS.rows(database))
    return map(product_of, database.rows(_SOME_PRODUCTS, keys=ids) if ids else ())


def read_product(database: Database, product_id: str) -> Product | None:
    return next(read_products(database, [product_id]), None)


def read_totals(database: Database, ids: Collection[str] | None = None) -> Iterator[Totals]:
    if ids is None:
        return starmap(Totals, _ALL_TOTALS.rows(database))
    return starmap(Totals, database.rows(_SOME_TOTALS, keys=ids) if ids else ())


def read_parents(session: Session, ids: set[str]) -> dict[str, str]:
    """The parent of each variant among `ids`, and of each of those parents in turn."""
    parents: dict[str, str] = {}
    while ids:
        found = {variant: parent for variant, parent in session.rows(_PARENTS, keys=ids)}  # noqa: C416
        parents |= found
        ids = set(found.values()) - parents.keys()
    return parents


def product_of(row: Row) -> Product:
    cells = list(row)
    for place, decode in _DECODED:
        cells[place] = decode(cells[place])
    return Product(*cells)
