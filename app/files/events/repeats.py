"""Drops the rows that repeat another row, in one file or across several, and reports them."""

from collections.abc import Mapping

from app.domain.errors import Problem
from app.domain.values import DAY, shown
from app.files.events.checks import ORDER_LIMITS
from app.files.events.conditions import IS_ORDER_LINE, IS_PURCHASE, IS_RATING, IS_STANDALONE
from app.files.events.workspace import Workspace
from app.files.findings import Findings

_EVENT = 'user_id, kind, product_id, "at"'
_MAY_RECUR = f"""
    ("at" IS NULL AND NOT {IS_RATING} OR {IS_PURCHASE} AND (NOT has_clock OR "at" % {DAY} = 0))
"""
"""Identical rows each count if they are undated, or are purchases with only a date."""
_IDENTITY = f"""
    user_id, CASE WHEN event_id IS NOT NULL AND NOT {IS_RATING}
    THEN hash(event_id, coalesce(repeat, 0)) ELSE hash(
        kind, product_id, "at", repeat, if({IS_PURCHASE}, variant, NULL),
        if(repeat IS NULL AND {_MAY_RECUR}, line, 0)
    ) END
"""
"""Rows with one identity are one event, and only the last row counts."""


def settle_repeats(workspace: Workspace, table: str, findings: Findings) -> None:
    """Leaves no event in the table twice."""
    standalone = f"FROM {table} WHERE {IS_STANDALONE}"
    if _mark_later_rows(workspace, standalone, _IDENTITY, "line DESC"):
        _drop_marked(workspace, table, findings, "counted once, as a later row is the same event")
    # Events that count though they look alike are numbered, so that a reload adds none.
    unnamed = f"{standalone} AND event_id IS NULL AND repeat IS NULL AND NOT {IS_RATING}"
    if _mark_later_rows(
        workspace, f'{unnamed} AND ({IS_PURCHASE} OR "at" IS NULL)', _EVENT, "line"
    ):
        workspace.run(
            f"UPDATE {table} SET repeat = nth - 1 FROM marked WHERE marked.line = {table}.line"
        )


def join_orders(workspace: Workspace, tables: Mapping[str, Findings], same_fields: bool) -> None:
    """Makes the view `all_events`, in which an order has its lines from every file.

    Exports may be cut in the middle of an order, or overlap. So where several files have an
    order's product, or give its status, the last of them counts. Variants can be told apart across
    files only if the files have the `same_fields`.
    """
    parts = (f"SELECT *, {number} AS file FROM {table}" for number, table in enumerate(tables))
    workspace.run(f"CREATE VIEW all_events AS {' UNION ALL '.join(parts)}")
    if len(tables) < 2:
        return
    lines = f"FROM all_events WHERE {IS_ORDER_LINE}"
    workspace.run(f"""
        CREATE TABLE shared AS SELECT order_id {lines}
        GROUP BY order_id HAVING min(file) < max(file)
    """)
    lines += " AND order_id IN (FROM shared)"
    workspace.run(f"""
        CREATE TABLE replaced AS SELECT file, line {lines}
        QUALIFY file < max(file) OVER (PARTITION BY order_id, product_id{", variant" * same_fields})
        OR order_is_void AND file < max(if(has_status, file, 0)) OVER (PARTITION BY order_id)
        UNION ALL
        SELECT file, line FROM all_events WHERE {IS_STANDALONE} AND {IS_PURCHASE}
        QUALIFY file < max(file) OVER (PARTITION BY {_EVENT}, event_id, coalesce(repeat, 0))
    """)
    for number, (table, findings) in enumerate(tables.items()):
        workspace.run(f"CREATE OR REPLACE TABLE marked AS FROM replaced WHERE file = {number}")
        _drop_marked(workspace, table, findings, "counted once, as a later file has the same sale")
    for value, most, fault in ORDER_LIMITS:
        broken = f"SELECT order_id {lines} GROUP BY 1 HAVING count(DISTINCT {value}) > {most}"
        for (order_id,) in workspace.run(f"{broken} ORDER BY 1 LIMIT 1"):
            raise Problem(
                f"order {shown(order_id)} is in several files, and has {fault}; give each order "
                "its own id"
            )


def _mark_later_rows(workspace: Workspace, rows: str, key: str, order: str) -> int:
    """Makes the table `marked`, of the rows that are not the first with their key."""
    # Few rows repeat, so finding the repeats by a hash first spares a sort of the whole table.
    repeated = f"SELECT hash({key}) {rows} GROUP BY 1 HAVING count(*) > 1"
    count: int = workspace.one(f"""
        CREATE OR REPLACE TABLE marked AS
        SELECT line, row_number() OVER (PARTITION BY {key} ORDER BY {order}) AS nth
        {rows} AND hash({key}) IN ({repeated}) QUALIFY nth > 1
    """)
    return count


def _drop_marked(workspace: Workspace, table: str, findings: Findings, remark: str) -> None:
    workspace.note(findings, remark, "FROM marked")
    workspace.run(f"DELETE FROM {table} WHERE line IN (SELECT line FROM marked)")
