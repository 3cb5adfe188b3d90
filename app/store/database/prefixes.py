"""A prefix on the name of every table, which lets many stores share one database."""

from copy import copy
from functools import cache
from typing import Any

from sqlalchemy import Connection, Dialect, TableClause


def prefixing(dialect: Dialect, prefix: str) -> Dialect:
    """A copy of the dialect, in whose statements every table has the prefix."""
    twin: Any = copy(dialect)
    twin.table_prefix = prefix
    twin.statement_compiler = _extended(twin.statement_compiler, _Compiler)
    twin.identifier_preparer = _extended(twin.identifier_preparer.__class__, _Preparer)(twin)
    return twin  # type: ignore[no-any-return]


def stored_name(connection: Connection, name: str) -> str:
    """What the database calls a table or an index. Plain SQL and the inspector need this."""
    return getattr(connection.dialect, "table_prefix", "") + name


def _is_ours(source: object) -> bool:
    """An alias is no table, and a table with a schema is of the catalogue that inspectors read."""
    return isinstance(source, TableClause) and not source.schema


@cache
def _extended(base: type, extension: type) -> type:
    return type(base.__name__, (extension, base), {})


class _Preparer:
    def format_table(self: Any, table: Any, use_schema: bool = True, name: Any = None) -> str:
        if not _is_ours(table):
            return str(super().format_table(table, use_schema, name))  # type: ignore[misc]
        # A migration's tables are already called by their stored names.
        prefix = self.dialect.table_prefix
        return str(self.quote(prefix + (name or table.name).removeprefix(prefix)))


class _Compiler:
    """SQLAlchemy quotes these two uses of a table's name as it would a column's, and some columns
    are named like tables."""

    def visit_table(self: Any, table: Any, **options: Any) -> str:
        text = super().visit_table(table, **options)  # type: ignore[misc]
        return str(self.preparer.format_table(table) if text and _is_ours(table) else text)

    def visit_column(self: Any, column: Any, include_table: bool = True, **options: Any) -> str:
        visit = super().visit_column  # type: ignore[misc]
        if not (include_table and _is_ours(column.table)):
            return str(visit(column, include_table=include_table, **options))
        name = visit(column, include_table=False, **options)
        return f"{self.preparer.format_table(column.table)}.{name}"
