"""The steps that migrations are made of.

MySQL cannot roll back a change to a table, so each step can be run again after a crash.

A hosted shop's tables and indexes may have a prefix, which every step here adds. So a migration
names no table in a call of Alembic's own, and writes `$orders` for a table in plain SQL.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from app.store.database.prefixes import stored_name

PAGE = 5_000
ID = sa.String(190).with_variant(sa.String(190, collation="C"), "postgresql")
TEXT = sa.Text().with_variant(mysql.MEDIUMTEXT(), "mysql")
BYTES = sa.LargeBinary().with_variant(mysql.MEDIUMBLOB(), "mysql")
SMALL, INT, LONG, REAL = sa.SmallInteger(), sa.Integer(), sa.BigInteger(), sa.Double[float]()


def create_table(name: str, key: int, /, *, wide: bool = False, **columns: Any) -> sa.Table:
    """The first `key` columns are the primary key. SQLite stores `wide` rows apart from it."""
    # Only the NO PAD binary collations tell "a" from "A" and from "a ".
    is_mariadb = getattr(op.get_bind().dialect, "is_mariadb", False)
    return op.create_table(
        _stored(name),
        *(
            sa.Column(column, column_type, primary_key=place < key, autoincrement=False)
            for place, (column, column_type) in enumerate(columns.items())
        ),
        if_not_exists=True,
        sqlite_with_rowid=wide,
        mysql_engine="InnoDB",
        mysql_row_format="DYNAMIC",
        mysql_charset="utf8mb4",
        mysql_collate="utf8mb4_nopad_bin" if is_mariadb else "utf8mb4_0900_bin",
    )


def create_index(name: str, table: str, *columns: str, sparse: bool = False) -> None:
    """A `sparse` index leaves out the rows whose last column is NULL, except on MySQL."""
    if not has_index(table, name):
        where = sa.column(columns[-1]).is_not(None) if sparse else None
        op.create_index(
            _stored(name), _stored(table), columns, sqlite_where=where, postgresql_where=where
        )


def add_columns(table: str, /, **columns: Any) -> None:
    for name, column_type in columns.items():
        if not has_column(table, name):
            op.add_column(_stored(table), sa.Column(name, column_type))


def rename_table(old: str, new: str) -> None:
    op.rename_table(_stored(old), _stored(new))


def drop_tables(*tables: str) -> None:
    for table in tables:
        op.drop_table(_stored(table), if_exists=True)


def drop_index(name: str, table: str) -> None:
    op.drop_index(_stored(name), _stored(table))


def run_sql(sql: str, /, **values: object) -> Any:
    named = re.sub(r"\$(\w+)", lambda table: _stored(table[1]), sql)
    return op.get_bind().execute(sa.text(named), values)


def pages(table: str, columns: str, condition: str = "1 = 1") -> Iterator[Sequence[Any]]:
    """A table's rows in the order of their ids, so that memory does not grow with it."""
    sql = f"SELECT {columns} FROM ${table} WHERE id > :after AND ({condition})"
    after = ""
    while page := run_sql(f"{sql} ORDER BY id LIMIT {PAGE}", after=after).all():
        yield page
        after = page[-1].id


def fill_if_empty(table: sa.Table, *rows: dict[str, Any]) -> None:
    if op.get_bind().execute(table.select()).first() is None:
        op.execute(table.insert().values(list(rows)))


def has_table(table: str) -> bool:
    return sa.inspect(op.get_bind()).has_table(_stored(table))


def has_column(table: str, name: str) -> bool:
    columns = sa.inspect(op.get_bind()).get_columns(_stored(table)) if has_table(table) else []
    return any(column["name"] == name for column in columns)


def has_index(table: str, name: str) -> bool:
    return sa.inspect(op.get_bind()).has_index(_stored(table), _stored(name))


def _stored(name: str) -> str:
    return stored_name(op.get_bind(), name)
