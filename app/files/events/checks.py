"""Holds a file's events to the rules between their fields, and between an order's lines."""

from app.domain.errors import Invalid
from app.domain.events import Event, Scale, check, order_of
from app.domain.orders import MOST_LINES
from app.domain.values import NOBODY
from app.files.events.conditions import IS_ORDER_LINE, IS_PURCHASE, IS_VOID
from app.files.events.workspace import Workspace
from app.files.findings import MOST_NAMED, Findings
from app.files.layout import MatchedColumns

ORDER_LIMITS = (
    (f"nullif(user_id, '{NOBODY}')", 1, "two customers"),
    ("visitor_id", 1, "two visitors"),
    ("currency", 1, "two currencies"),
    ("product_id", MOST_LINES, f"over {MOST_LINES:,} products"),
)
"""The SQL of a value, how many different ones an order may have, and the fault of more."""
_MATTERS = f"fault IS NULL AND (order_id IS NOT NULL OR NOT {IS_VOID})"
"""A void row with no order changes nothing in the store, so it is held to no rule."""


def check_events(
    workspace: Workspace, table: str, columns: MatchedColumns, scale: Scale, findings: Findings
) -> None:
    """Give each bad row of `table` its fault, and add the faults to the findings."""
    if "recommendation_id" in columns.places:
        _name_anonymous_orders(workspace, table)
    _check_rows(workspace, table, columns, scale)
    if "order_id" in columns.places:
        _check_orders(workspace, table, findings)
    faults = f"FROM {table} WHERE fault IS NOT NULL"
    first = workspace.run(f"SELECT line, fault {faults} ORDER BY line LIMIT {MOST_NAMED}")
    for line, fault in first:
        findings.refuse(line, fault)
    findings.bad_rows += workspace.one(f"SELECT count(*) {faults}") - len(first)


def _name_anonymous_orders(workspace: Workspace, table: str) -> None:
    """A purchase from a list, with no customer and no order, is an order by itself."""
    lone = f"""
        FROM {table} WHERE {IS_PURCHASE} AND order_id IS NULL AND fault IS NULL
        AND recommendation_id IS NOT NULL AND coalesce(user_id, '{NOBODY}') = '{NOBODY}'
    """
    events = f"""
        SELECT user_id, coalesce(product_id, '') AS product_id, kind, "at", recommendation_id,
            coalesce(event_id, if("at" IS NULL, 'line ' || line, NULL)) AS event_id
        {lone} ORDER BY line
    """
    lines = (line for (line,) in workspace.run(f"SELECT line {lone} ORDER BY line"))
    names = zip(lines, map(order_of, workspace.records(Event, events)), strict=True)
    workspace.fill("lone", {"line": "BIGINT", "name": "VARCHAR"}, names)
    workspace.run(f"UPDATE {table} SET order_id = name FROM lone WHERE lone.line = {table}.line")


def _check_rows(workspace: Workspace, table: str, columns: MatchedColumns, scale: Scale) -> None:
    def refuse(condition: str, name: str, message: str, *values: object) -> None:
        sql = f"UPDATE {table} SET fault = ? WHERE {_MATTERS} AND {condition}"
        workspace.run(sql, f"{columns.header(name)}: {message}", *values)

    # The domain's rules ask only whether an id is given, so one example stands for many rows.
    ids = ("user_id", "order_id", "recommendation_id")
    parts = {name: f"if({name} IS NULL, NULL, 'an id')" for name in ids}
    parts |= {"kind": "kind", "rating": "rating"}
    cases = ", ".join(f"{sql} AS {name}" for name, sql in parts.items())
    examples = f"SELECT DISTINCT 'an id' AS product_id, {cases} FROM {table} WHERE {_MATTERS}"
    for event in list(workspace.records(Event, examples)):
        try:
            check(event, scale)
        except Invalid as error:
            is_alike = " AND ".join(f"{sql} IS NOT DISTINCT FROM ?" for sql in parts.values())
            refuse(is_alike, error.field or "", error.message, *(getattr(event, n) for n in parts))

    product = next(name for name in ("product_id", "sku", "title") if name in columns.places)
    # A platform gives a row with no product to an order of nothing but fees.
    is_fee = "order_id IS NOT NULL" if columns.layout.of_platform else "false"
    refuse(f"product_id IS NULL AND NOT ({is_fee})", product, "is empty")
    refuse("price < 0", "price", "is negative; a return has a negative quantity")
    refuse("quantity < 0", "quantity", "is negative, and only a purchase can be returned")


def _check_orders(workspace: Workspace, table: str, findings: Findings) -> None:
    """An order's lines may be anywhere in the file. An order over a limit is refused whole."""
    lines = f"FROM {table} WHERE {IS_ORDER_LINE}"
    for value, most, fault in ORDER_LIMITS:
        # Comparing the least with the greatest is far cheaper than counting distinct values.
        suspects = f"""
            SELECT order_id {lines} AND {value} IS NOT NULL GROUP BY order_id
            HAVING count(*) > {most} AND min({value}) <> max({value})
        """
        if workspace.one(f"""
            CREATE OR REPLACE TABLE refused AS SELECT order_id, min(line) AS line
            {lines} AND {value} IS NOT NULL AND order_id IN ({suspects}) GROUP BY order_id, {value}
            QUALIFY row_number() OVER (PARTITION BY order_id ORDER BY min(line)) = {most + 1}
        """):
            workspace.run(
                f"UPDATE {table} SET fault = printf(?, order_id) "
                "WHERE line IN (SELECT line FROM refused)",
                f"order '%s' has {fault}, so none of it loads",
            )
            rest = f"{lines} AND order_id IN (SELECT order_id FROM refused)"
            workspace.note(findings, f"left out with an order that has {fault}", rest)
            workspace.run(f"DELETE {rest}")
