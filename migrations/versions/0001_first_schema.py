"""The first schema.

MySQL cannot roll back a CREATE, so every step can be run again after a crash.
"""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "0001"
down_revision = None

ID = sa.String(190).with_variant(sa.String(190, collation="C"), "postgresql")
TEXT = sa.Text().with_variant(mysql.MEDIUMTEXT(), "mysql")
BYTES = sa.LargeBinary().with_variant(mysql.MEDIUMBLOB(), "mysql")
SMALL, INT, LONG, REAL = sa.SmallInteger(), sa.Integer(), sa.BigInteger(), sa.Double[float]()


def _table(name: str, key: int, /, *, wide: bool = False, **columns: Any) -> sa.Table:
    # Only the NO PAD binary collations tell "a" from "A" and from "a ".
    is_mariadb = getattr(op.get_bind().dialect, "is_mariadb", False)
    return op.create_table(
        name,
        *(
            sa.Column(column, kind, primary_key=place < key, autoincrement=False)
            for place, (column, kind) in enumerate(columns.items())
        ),
        if_not_exists=True,
        sqlite_with_rowid=wide,
        mysql_engine="InnoDB",
        mysql_row_format="DYNAMIC",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin",
    )


def _index(name: str, table: str, *columns: str, sparse: bool = False) -> None:
    if not sa.inspect(op.get_bind()).has_index(table, name):
        where = sa.column(columns[0]).is_not(None) if sparse else None
        op.create_index(name, table, columns, sqlite_where=where, postgresql_where=where)


def _first_row(table: sa.Table, **values: Any) -> None:
    if op.get_bind().execute(table.select()).first() is None:
        op.execute(table.insert().values(values))


def upgrade() -> None:
    head = _table("head", 1, id=INT, seq=LONG, data_seq=LONG, users=LONG, serving_until=LONG)
    changes = _table("changes", 1, wide=True, seq=LONG, nonce=LONG, at=LONG, names=TEXT)
    _table("orders", 1, id=ID, user_id=ID, at=LONG, items=TEXT, revision=LONG, erased=SMALL)
    _table("ratings", 2, user_id=ID, product_id=ID, rating=REAL, at=LONG, seq=LONG)
    _table(
        "events",
        1,
        id=ID,
        user_id=ID,
        product_id=ID,
        kind=SMALL,
        quantity=REAL,
        price=REAL,
        recommendation_id=TEXT,
        at=LONG,
        expires=LONG,
    )
    _table(
        "users",
        1,
        id=ID,
        merged_into=ID,
        interests=TEXT,
        events=LONG,
        active_at=LONG,
        credited=TEXT,
    )
    _table(
        "products",
        1,
        id=ID,
        title=TEXT,
        categories=TEXT,
        tags=TEXT,
        brand=TEXT,
        price=REAL,
        url=TEXT,
        image_url=TEXT,
        sku=ID,
        parent_id=ID,
        available=SMALL,
        boost=REAL,
        deleted=SMALL,
        revision=LONG,
    )
    _table(
        "totals",
        1,
        product_id=ID,
        events=LONG,
        sales=LONG,
        units=REAL,
        dated_sales=LONG,
        sold_at_sum=LONG,
        rating_count=LONG,
        rating_sum=REAL,
    )
    _table("event_hours", 2, hour=LONG, kind=SMALL, events=LONG)
    _table("placements", 1, placement=ID)
    _table(
        "placement_hours",
        2,
        hour=LONG,
        placement=ID,
        served=LONG,
        clicks=LONG,
        orders=LONG,
        revenue=REAL,
    )
    _table(
        "models",
        1,
        wide=True,
        version=LONG,
        checksum=ID,
        trained_at=LONG,
        seconds=REAL,
        data_seq=LONG,
        report=TEXT,
    )
    _table("model_chunks", 2, wide=True, checksum=ID, n=INT, chunk=BYTES)
    worker = _table(
        "worker",
        1,
        id=INT,
        lease_token=ID,
        lease_until=LONG,
        heartbeat=LONG,
        requested=SMALL,
        error=TEXT,
        error_at=LONG,
    )
    _table("api_keys", 1, id=ID, digest=ID, scope=ID, name=TEXT, created_at=LONG)

    _index("orders_by_user", "orders", "user_id")
    _index("events_by_user", "events", "user_id", "expires", "at")
    _index("events_by_expiry", "events", "expires", sparse=True)
    _index("users_by_merge", "users", "merged_into", sparse=True)

    _first_row(head, id=1, seq=0, data_seq=0, users=0)
    _first_row(changes, seq=0, nonce=secrets.randbits(62), at=0, names="{}")
    _first_row(worker, id=1, lease_until=0, requested=0)
