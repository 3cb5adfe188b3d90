"""The tables as the newest migration leaves them.

Times are Unix seconds, and NULL when undated. Columns that hold JSON are plain text, since no
query looks inside them.
"""

from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import fields
from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    String,
    Table,
    Text,
)

from app.domain.proof.experiment import Experiment
from app.domain.totals import Totals
from app.store.rows import AddressRow, ClickRow, EventRow, OrderRow, RatingRow, SaleRow, UserRow

metadata = MetaData()


def _table(name: str, key: int, /, **columns: Any) -> Table:
    """The first `key` columns are the primary key."""
    return Table(
        name,
        metadata,
        *(
            Column(column, column_type, primary_key=place < key, autoincrement=False)
            for place, (column, column_type) in enumerate(columns.items())
        ),
    )


def _columns(row: type[Struct]) -> dict[str, Any]:
    """A column for each field of a named row."""
    types = {str: Text, int: BigInteger, float: Double}
    return {each.name: types[(get_args(each.type) or [each.type])[0]] for each in fields(row)}


# One row, which every writer locks first and takes its sequence number from.
write_lock = _table(
    "write_lock",
    1,
    id=Integer,
    seq=BigInteger,
    data_seq=BigInteger,  # the last change that training could learn from
    users=BigInteger,
    serving_until=BigInteger,  # until when an API process is known to be alive
    events=BigInteger,
    last_user=BigInteger,  # the highest user number given out
    age=BigInteger,  # the store's own clock, as it stood at `aged_at`
    aged_at=BigInteger,
    swept_on=BigInteger,  # the day of its age on which old views were last removed
    scrub_due=BigInteger,  # the last erasure whose ids may linger in a SQLite file, or 0
    catalogue_loaded_at=BigInteger,  # when one write last more than doubled the catalogue
)
changes = _table("changes", 1, seq=BigInteger, nonce=BigInteger, at=BigInteger, names=Text)

orders = _table("orders", 1, **_columns(OrderRow))
Index("orders_by_user_and_time", orders.c.user_id, orders.c.at)

ratings = _table("ratings", 2, **_columns(RatingRow))

events = _table("events", 5, **_columns(EventRow))
Index("events_by_id", events.c.user_number, events.c.event_id)

users = _table("users", 1, **_columns(UserRow))
Index("users_by_target", users.c.merged_into)

addresses = _table("addresses", 1, **_columns(AddressRow))
Index("addresses_by_hash", addresses.c.email_hash)

products = _table(
    "products",
    1,
    id=String,
    title=Text,
    categories=Text,
    tags=Text,
    brand=Text,
    price=Double,
    url=Text,
    image_url=Text,
    sku=String,
    parent_id=String,
    available=SmallInteger,
    boost=Double,
    deleted=SmallInteger,
    revision=BigInteger,
    description=Text,
    created_at=BigInteger,
    attributes=Text,
    sale_price=Double,
    sale_starts_at=BigInteger,
    sale_ends_at=BigInteger,
    attribute_sources=Text,
    is_missing=SmallInteger,
)

Index("products_by_parent", products.c.parent_id)

totals = _table("totals", 1, **_columns(Totals))

deletions = _table("deletions", 2, kind=SmallInteger, digest=String, at=BigInteger, seq=BigInteger)

# These tables hold sums for the quarter of an hour from `start`. Undated events count at 0.
event_counts = _table("event_counts", 2, start=BigInteger, kind=SmallInteger, events=BigInteger)
placement_figures = _table(
    "placement_figures",
    3,
    start=BigInteger,
    placement=String,
    currency=String,
    served=BigInteger,
    clicks=BigInteger,
    orders=BigInteger,
    revenue=Text,  # a whole number that may not fit in 64 bits
)
# What the lists earned by product, and what the whole shop took. Neither holds undated purchases.
product_figures = _table(
    "product_figures",
    3,
    start=BigInteger,
    product_id=String,
    currency=String,
    units=Double,
    revenue=Text,
)
shop_figures = _table("shop_figures", 2, start=BigInteger, currency=String, revenue=Text)

list_clicks = _table("list_clicks", 1, **_columns(ClickRow))
Index("list_clicks_by_visitor", list_clicks.c.visitor)
Index("list_clicks_by_link", list_clicks.c.link)

experiments = _table("experiments", 1, **_columns(Experiment))
experiment_lists = _table(
    "experiment_lists", 2, experiment=BigInteger, in_group=SmallInteger, lists=BigInteger
)
experiment_sales = _table("experiment_sales", 1, **_columns(SaleRow))
Index("experiment_sales_by_visitor", experiment_sales.c.visitor)
Index("experiment_sales_by_customer", experiment_sales.c.customer)

models = _table(
    "models",
    1,
    version=BigInteger,
    checksum=String,
    trained_at=BigInteger,
    seconds=Double,
    data_seq=BigInteger,
    report=Text,
)
model_chunks = _table("model_chunks", 2, checksum=String, n=Integer, chunk=LargeBinary)

worker = _table(
    "worker",
    1,
    id=Integer,
    lease_token=String,
    lease_until=BigInteger,
    heartbeat=BigInteger,
    requested=SmallInteger,
    error=Text,
    error_at=BigInteger,
)

tokens = _table("tokens", 1, name=String, value=String)
rules = _table("rules", 1, id=String, body=Text)
rule_changes = _table("rule_changes", 1, number=BigInteger, rule_id=String, body=Text)
rule_drafts = _table(
    "rule_drafts", 2, owner=String, id=String, at=BigInteger, name=Text, fields=Text
)
sessions = _table("sessions", 1, digest=String, key_digest=String, expires=BigInteger)
returns = _table("returns", 1, id=String, taken=Text)

api_keys = _table(
    "api_keys", 1, id=String, digest=String, scope=String, name=Text, created_at=BigInteger
)

# Only the main store has rows in the first table, and only a hosted shop's in the second.
shops = _table(
    "shops", 1, name=String, store=String, state=SmallInteger, revision=BigInteger, mark=BigInteger
)
shop_settings = _table("shop_settings", 1, name=String, value=Text)
