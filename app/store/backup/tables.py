"""Which tables a backup holds, and how their rows are copied."""

from collections.abc import Iterable

from sqlalchemy import Connection, Table, select

from app.store.database import Session

LEFT_OUT = {"changes", "models", "model_chunks", "rule_drafts", "sessions", "shops", "worker"}
"""These describe the installation or its processes, or are made again. The rest is backed up."""
PAGE_ROWS = 2_000


def copy_rows(tables: Iterable[Table], source: Connection, target: Session) -> None:
    """Holds only one page of rows in memory."""
    for table in tables:
        if table.name not in LEFT_OUT:
            rows = select(table).order_by(*table.primary_key).execution_options(yield_per=PAGE_ROWS)
            for page in source.execute(rows).partitions():
                target.upsert(table, list(map(tuple, page)))
