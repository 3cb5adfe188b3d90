"""Exact sums of the revenue that the tables of figures hold as text."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import BigInteger, Column, Select, bindparam, case, cast, func, select
from sqlalchemy import literal_column as literal

from app.domain.values import quarter_of
from app.store.database import Database

MOST_DIGITS = 12
"""A database can add millions of amounts of this length without an overflow."""


def revenue_sums(name: Column[str], count: Column[Any]) -> Select[*tuple[Any, ...]]:
    """Sums the `count` and the revenue of their table over a period, by `name` and currency.

    A longer amount than the database can safely add comes back as text, in a group of its own.
    """
    columns = name.table.c
    is_long = func.length(columns.revenue) > literal(str(MOST_DIGITS))
    short = cast(case((is_long, literal("'0'")), else_=columns.revenue), BigInteger)
    long = case((is_long, columns.revenue), else_=literal("'0'"))
    return (
        select(name, columns.currency, func.sum(count), func.sum(short), long, func.count())
        .where(columns.start.between(bindparam("first"), bindparam("last")))
        .group_by(name, columns.currency, literal("5"))
    )


def read_sums(
    database: Database, sums: Select[*tuple[Any, ...]], start: int, end: int
) -> Iterator[tuple[str, str, float, int]]:
    """Rows of (name, currency, count, revenue). A name and currency may have several."""
    for name, currency, count, short, long, rows in database.rows(
        sums, first=quarter_of(start), last=end
    ):
        yield name, currency, count, int(short) + int(long) * rows
