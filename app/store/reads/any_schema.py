"""Reading a store that must stay as it is, as when an older service is running on it."""

from collections.abc import Iterator

from sqlalchemy import inspect, null, select

from app.domain.products import Product
from app.store.database import Database
from app.store.database.paging import Scan
from app.store.migrate import stored_schema
from app.store.reads.catalogue import PRODUCT_COLUMNS, product_of
from app.store.tables import products


def products_as_stored(database: Database) -> Iterator[Product]:
    """Every product, with the fields that its schema lacks left empty."""
    with database.connection() as connection:
        if stored_schema(connection) is None:
            return
        present = {column["name"] for column in inspect(connection).get_columns(products.name)}
    columns = (
        each if each.name in present else null().label(each.name) for each in PRODUCT_COLUMNS
    )
    yield from map(product_of, Scan(select(*columns)).rows(database))
