"""Compact events, exact money, lasting deletions, and more about products.

MySQL commits at every change to a table. So each step either does no harm when it is repeated, or
fills a new table from an old one that stays untouched until the new one is whole.
"""

import hashlib
import json
import secrets
import time
from collections import Counter, defaultdict
from typing import Any

from alembic import op

from app.domain.totals import recency_of
from app.store.database.ddl import (
    ID,
    INT,
    LONG,
    REAL,
    SMALL,
    TEXT,
    add_columns,
    create_index,
    create_table,
    drop_index,
    drop_tables,
    fill_if_empty,
    has_column,
    has_index,
    has_table,
    pages,
    rename_table,
    run_sql,
)

revision = "0002"
down_revision = "0001"

QUARTER_HOUR, HOUR, DAY, KEPT_DAYS = 900, 3_600, 86_400, 180
MONEY_PARTS = 10_000
PURCHASE, RATING = 0, 1
ERASED_ORDER, CANCELLED_ORDER = 1, 2
NOBODY = "0"


def upgrade() -> None:
    # From here on, a process of the old version that is still running cannot write.
    if has_table("head"):
        rename_table("head", "write_lock")
    if op.get_bind().dialect.name == "sqlite":
        # Overwriting the old tables is slow, and `scrub_due` has the whole file rewritten anyway.
        run_sql("PRAGMA secure_delete = OFF").scalar()
    _add_tables()
    _add_proof_tables()
    _add_columns()
    _start_the_stores_clock()
    _record_deletions()
    run_sql("UPDATE $orders SET user_id = NULL WHERE user_id = :nobody", nobody=NOBODY)
    _rebuild_users_and_events()
    _recount()
    _convert_figures()
    run_sql(
        "UPDATE $write_lock SET swept_on = 0, scrub_due = seq,"
        " events = (SELECT COALESCE(SUM(events), 0) FROM $event_counts),"
        " last_user = (SELECT COALESCE(MAX(number), 0) FROM $users),"
        " users = (SELECT COUNT(*) FROM $users WHERE events > 0 OR interests IS NOT NULL)"
    )


def _add_tables() -> None:
    tokens = create_table("tokens", 1, name=ID, value=ID)
    names = "store_id", "session_key"
    fill_if_empty(tokens, *({"name": name, "value": secrets.token_hex(16)} for name in names))
    create_table("rules", 1, wide=True, id=ID, body=TEXT)
    create_table("sessions", 1, digest=ID, key_digest=ID, expires=LONG)
    create_table("returns", 1, id=ID, taken=TEXT)


def _add_proof_tables() -> None:
    create_table(
        "list_clicks",
        1,
        id=ID,
        placement=ID,
        at=LONG,
        draw=ID,
        visitor=ID,
        side=SMALL,
        expires_on=LONG,
    )
    create_index("list_clicks_by_visitor", "list_clicks", "visitor", sparse=True)
    create_table(
        "experiments", 1, number=LONG, control_share=REAL, salt=ID, started_at=LONG, ended_at=LONG
    )
    create_table("experiment_lists", 2, experiment=LONG, in_group=SMALL, lists=LONG)
    create_table(
        "experiment_sales",
        1,
        id=ID,
        experiment=LONG,
        in_group=SMALL,
        visitor=ID,
        customer=ID,
        currency=ID,
        revenue=ID,
    )
    for column in "visitor", "customer":
        create_index(f"experiment_sales_by_{column}", "experiment_sales", column, sparse=True)


def _add_columns() -> None:
    counters = "events", "last_user", "age", "aged_at", "swept_on", "scrub_due"
    add_columns("write_lock", **dict.fromkeys(counters, LONG))
    add_columns("products", description=TEXT, created_at=LONG, attributes=TEXT)
    create_index("products_by_parent", "products", "parent_id", sparse=True)
    add_columns("orders", currency=ID, version=ID)
    create_index("orders_by_user_and_time", "orders", "user_id", "at")
    if has_index("orders", "orders_by_user"):
        drop_index("orders_by_user", "orders")


def _start_the_stores_clock() -> None:
    """It starts from the last write, in case the machine's clock is wrong today."""
    now = int(time.time())
    age = min(run_sql("SELECT MAX(at) FROM $changes").scalar() or now, now)
    run_sql("UPDATE $write_lock SET age = :age, aged_at = :age", age=age)


def _record_deletions() -> None:
    """Erased and cancelled orders left rows, but not the time. It was no later than now."""
    deletions = create_table("deletions", 2, kind=SMALL, digest=ID, at=LONG, seq=LONG)
    op.execute(deletions.delete())
    # A revision is four times its time plus its stage, of which 2 and 3 end an order. An order
    # that was cancelled before it was ever stored has the time of its revision, and may yet come.
    is_gone = "erased = 1 OR (items = '{}' AND (revision & 3) >= 2 AND revision <> 4 * at + 3)"
    for page in pages("orders", "id, erased", is_gone):
        rows = [
            {
                "kind": ERASED_ORDER if order.erased else CANCELLED_ORDER,
                "digest": hashlib.blake2s(order.id.encode(), digest_size=16).hexdigest(),
                "at": int(time.time()) + 1,
                "seq": 0,
            }
            for order in page
        ]
        op.bulk_insert(deletions, rows)


def _rebuild_users_and_events() -> None:
    if has_column("users", "id") and not has_column("users", "number"):
        rename_table("users", "old_users")
    if has_column("events", "id"):
        rename_table("events", "old_events")
    if has_table("old_users"):
        drop_tables("users", "events")
        _fill_users_and_events()
    # Once `old_users` is gone, the new tables are known to be whole.
    drop_tables("old_users", "old_events")
    create_index("users_by_target", "users", "merged_into", sparse=True)


def _fill_users_and_events() -> None:
    users = create_table(
        "users",
        1,
        id=ID,
        number=LONG,
        events=LONG,
        active_at=LONG,
        expires_on=INT,
        merged_into=ID,
        interests=TEXT,
        credited=TEXT,
    )
    create_table(
        "events",
        5,
        user_number=LONG,
        kind=SMALL,
        at=LONG,
        product_id=ID,
        nth=LONG,
        expires_on=INT,
        event_id=ID,
        quantity=REAL,
        price=REAL,
        currency=ID,
        recommendation_id=TEXT,
    )
    create_index("events_by_id", "events", "user_number", "event_id", sparse=True)
    if op.get_bind().dialect.name == "sqlite":
        _sort_old_events()
    latest_expiry = run_sql("SELECT age FROM $write_lock").scalar_one() + KEPT_DAYS * DAY
    first_expiry = "(SELECT MIN(expires) FROM $old_events WHERE user_id = $old_users.id)"
    numbered = 0
    for page in pages("old_users", f"$old_users.*, {first_expiry} AS expires"):
        rows = [_user(old, n, latest_expiry) for n, old in enumerate(page, numbered + 1)]
        op.bulk_insert(users, rows)
        _copy_events(page[0].id, page[-1].id, latest_expiry)
        numbered += len(page)
    # User 0 is nobody now. Its orders are anonymous, and its merges are undone.
    run_sql(
        "UPDATE $users SET merged_into = NULL,"
        " events = (SELECT COUNT(*) FROM $old_events WHERE user_id = :nobody)"
        " + (SELECT COUNT(*) FROM $ratings WHERE user_id = :nobody) WHERE id = :nobody",
        nobody=NOBODY,
    )
    run_sql("DELETE FROM $users WHERE merged_into = :nobody", nobody=NOBODY)


def _sort_old_events() -> None:
    """They lie in no order, and each scattered read would search an ever longer write-ahead log."""
    for index in "events_by_user", "events_by_expiry":
        drop_index(index, "old_events")
    cells = "kind", "at", "product_id", "id", "expires", "quantity", "price", "recommendation_id"
    create_index("old_events_in_order", "old_events", "user_id", *cells)


def _user(old: Any, number: int, latest_expiry: int) -> dict[str, Any]:
    """Clicks are no longer among a user's credits, which hold only what purchases earned."""
    credits = [
        [hour * HOUR, placement, "", 0, 0, orders, round(revenue * MONEY_PARTS)]
        for hour, placement, _, _, orders, revenue in json.loads(old.credited or "[]")
        if orders
    ]
    return {
        "id": old.id,
        "number": number,
        "events": old.events,
        "active_at": old.active_at,
        "expires_on": old.expires and min(old.expires, latest_expiry) // DAY + 1,
        "merged_into": old.merged_into,
        "interests": old.interests,
        "credited": old.credited and json.dumps(credits),
    }


def _copy_events(first_user: str, last_user: str, latest_expiry: int) -> None:
    """Each event keeps its id, even one that we derived, and is numbered like an event with none.

    So it is recognised both when the shop sends it again and when an old export is imported.
    """
    expiry = _quotient("CASE WHEN e.expires > :latest THEN :latest ELSE e.expires END", DAY)
    run_sql(
        "INSERT INTO $events SELECT u.number, e.kind, COALESCE(e.at, 0), e.product_id,"
        " ROW_NUMBER() OVER (PARTITION BY u.number, e.kind, e.at, e.product_id ORDER BY e.id) - 1,"
        f" {expiry} + 1, e.id, e.quantity, e.price, NULL, e.recommendation_id"
        " FROM $users u JOIN $old_events e ON e.user_id = u.id"
        " WHERE u.id BETWEEN :first AND :last AND e.user_id BETWEEN :first AND :last",
        first=first_user,
        last=last_user,
        latest=latest_expiry,
    )


def _recount() -> None:
    """Events were summed by the hour, and some time zones' days begin within an hour. Products
    had the mean time of their sales, which one wrong date could move by years."""
    counts: Counter[tuple[int, int]] = Counter()
    recency: dict[str, float] = defaultdict(float)
    for page in pages("orders", "id, at, items"):
        for order in page:
            for product_id in json.loads(order.items):
                counts[(order.at or 0) // QUARTER_HOUR, PURCHASE] += 1
                recency[product_id] += recency_of(order.at)
    quarter = _quotient("COALESCE(at, 0)", QUARTER_HOUR)
    for page in pages("users", "id, number"):
        ids = {"first": page[0].id, "last": page[-1].id}
        numbers = {"first": page[0].number, "last": page[-1].number}
        ratings = "FROM $ratings WHERE user_id BETWEEN :first AND :last"
        events = "FROM $events WHERE user_number BETWEEN :first AND :last"
        for place, count in run_sql(f"SELECT {quarter}, COUNT(*) {ratings} GROUP BY 1", **ids):
            counts[int(place), RATING] += count
        grouped = f"SELECT {quarter}, kind, COUNT(*) {events} GROUP BY 1, 2"
        for place, kind, count in run_sql(grouped, **numbers):
            counts[int(place), kind] += count
        for sale in run_sql(f"SELECT product_id, at {events} AND kind = {PURCHASE}", **numbers):
            recency[sale.product_id] += recency_of(sale.at)
    _rebuild_totals(recency)
    table = create_table("event_counts", 2, start=LONG, kind=SMALL, events=LONG)
    op.execute(table.delete())
    rows = [
        {"start": place * QUARTER_HOUR, "kind": kind, "events": count}
        for (place, kind), count in counts.items()
        if count
    ]
    op.bulk_insert(table, rows)
    drop_tables("event_hours")


def _rebuild_totals(recency: dict[str, float]) -> None:
    if has_column("totals", "sold_at_sum"):
        rename_table("totals", "old_totals")
    if has_table("old_totals"):
        drop_tables("totals")
        totals = create_table(
            "totals",
            1,
            product_id=ID,
            events=LONG,
            sales=LONG,
            units=REAL,
            recency=REAL,
            rating_count=LONG,
            rating_sum=REAL,
        )
        kept = "product_id, events, sales, units, rating_count, rating_sum"
        old_rows = run_sql(f"SELECT {kept} FROM $old_totals").mappings()
        op.bulk_insert(totals, [{**old, "recency": recency[old["product_id"]]} for old in old_rows])
    drop_tables("old_totals")


def _convert_figures() -> None:
    if has_table("placement_hours"):
        table = create_table(
            "placement_figures",
            3,
            start=LONG,
            placement=ID,
            currency=ID,
            served=LONG,
            clicks=LONG,
            orders=LONG,
            revenue=TEXT,
        )
        op.execute(table.delete())
        for (placement,) in run_sql("SELECT DISTINCT placement FROM $placement_hours").all():
            hours = run_sql(
                "SELECT * FROM $placement_hours WHERE placement = :label", label=placement
            )
            rows = [
                {
                    "start": old.hour * HOUR,
                    "placement": placement,
                    "currency": "",
                    "served": old.served,
                    "clicks": old.clicks,
                    "orders": old.orders,
                    "revenue": str(round(old.revenue * MONEY_PARTS)),
                }
                for old in hours
            ]
            op.bulk_insert(table, rows)
    drop_tables("placement_hours", "placements")


def _quotient(number: str, divisor: int) -> str:
    return f"(({number}) {'DIV' if op.get_bind().dialect.name == 'mysql' else '/'} {divisor})"
