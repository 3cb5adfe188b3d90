"""The tables as the newest migration leaves them.

Times are Unix seconds, and NULL when undated. Columns that hold JSON are plain text, since no
query looks inside them.
"""

from typing import Any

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

metadata = MetaData()


def _table(name: str, key: int, /, **columns: Any) -> Table:
    """The first `key` columns are the primary key."""
    return Table(
        name,
        metadata,
        *(
            Column(column, kind, primary_key=place < key, autoincrement=False)
            for place, (column, kind) in enumerate(columns.items())
        ),
    )


head = _table(
    "head",
    1,
    id=Integer,
    seq=BigInteger,
    data_seq=BigInteger,  # the last change that training could learn from
    users=BigInteger,
    serving_until=BigInteger,  # until when an API process is known to be alive
)
changes = _table("changes", 1, seq=BigInteger, nonce=BigInteger, at=BigInteger, names=Text)

# An order is replaced as a whole, so it is one row: `items` is {product id: [quantity, price]}.
orders = _table(
    "orders",
    1,
    id=String,
    user_id=String,
    at=BigInteger,
    items=Text,
    revision=BigInteger,
    erased=SmallInteger,
)
Index("orders_by_user", orders.c.user_id)

ratings = _table(
    "ratings",
    2,
    user_id=String,
    product_id=String,
    rating=Double,
    at=BigInteger,
    seq=BigInteger,  # decides between two ratings of the same second when users merge
)

# Every event that is neither an order line nor a rating.
events = _table(
    "events",
    1,
    id=String,
    user_id=String,
    product_id=String,
    kind=SmallInteger,
    quantity=Double,
    price=Double,
    recommendation_id=Text,
    at=BigInteger,
    expires=BigInteger,
)
Index("events_by_user", events.c.user_id, events.c.expires, events.c.at)
Index("events_by_expiry", events.c.expires)

users = _table(
    "users",
    1,
    id=String,
    merged_into=String,
    interests=Text,
    events=BigInteger,
    active_at=BigInteger,
    credited=Text,  # what this user's clicks have added to `placement_hours`
)
Index("users_by_merge", users.c.merged_into)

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
)

totals = _table(
    "totals",
    1,
    product_id=String,
    events=BigInteger,
    sales=BigInteger,
    units=Double,
    dated_sales=BigInteger,
    sold_at_sum=BigInteger,
    rating_count=BigInteger,
    rating_sum=Double,
)

# Hour 0 counts the undated events.
event_hours = _table("event_hours", 2, hour=BigInteger, kind=SmallInteger, events=BigInteger)

placements = _table("placements", 1, placement=String)
placement_hours = _table(
    "placement_hours",
    2,
    hour=BigInteger,
    placement=String,
    served=BigInteger,
    clicks=BigInteger,
    orders=BigInteger,
    revenue=Double,
)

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

api_keys = _table(
    "api_keys", 1, id=String, digest=String, scope=String, name=Text, created_at=BigInteger
)
