"""Sale prices, the sources of attributes, what keeps clicks and sales from counting twice, hosted
shops, and the last stored values that only an earlier release would write.

MySQL commits at every change to a table, so each step does no harm when it is repeated.
"""

import hashlib
import json
from typing import Any

import msgspec
from alembic import op

from app.domain.attribution import WINDOW, Credit, attribute
from app.domain.events import Event, Kind, order_events
from app.domain.orders import Line
from app.store.database.ddl import (
    ID,
    LONG,
    REAL,
    SMALL,
    TEXT,
    add_columns,
    create_index,
    create_table,
    run_sql,
)

revision = "0003"
down_revision = "0002"

PURCHASE = 0
REVOKED_KEY = 4
HOUR = 3_600


def upgrade() -> None:
    add_columns(
        "products", sale_price=REAL, sale_starts_at=LONG, sale_ends_at=LONG, attribute_sources=TEXT
    )
    add_columns("products", is_missing=SMALL)
    add_columns("write_lock", catalogue_loaded_at=LONG)
    add_columns("list_clicks", recommendation_id=ID, link=ID)
    create_index("list_clicks_by_link", "list_clicks", "link", sparse=True)
    create_table("rule_changes", 1, wide=True, number=LONG, rule_id=ID, body=TEXT)
    create_table("rule_drafts", 2, wide=True, owner=ID, id=ID, at=LONG, name=TEXT, fields=TEXT)
    create_table("addresses", 1, user_id=ID, email_hash=ID, at=LONG)
    create_index("addresses_by_hash", "addresses", "email_hash")
    create_table("shops", 1, name=ID, store=ID, state=SMALL, revision=LONG, mark=LONG)
    create_table("shop_settings", 1, name=ID, value=TEXT)
    _rename_sales()
    _note_the_last_write()
    _rename_training_reports()
    if op.get_bind().dialect.name == "mysql":
        # A user's credits and the figures must change together.
        run_sql("BEGIN")
    _split_hourly_credits()


def _note_the_last_write() -> None:
    """Version 0.1.0 kept no record of revoked keys, so a restore adds no key from before this."""
    note = {"kind": REVOKED_KEY, "name": "before-upgrade"}
    # The feed of a new store, or of a backup, has only an entry with the time 0.
    if last := run_sql("SELECT MAX(at) FROM $changes").scalar():
        run_sql("DELETE FROM $deletions WHERE kind = :kind AND digest = :name", **note)
        run_sql("INSERT INTO $deletions VALUES (:kind, :name, :last, 0)", last=last, **note)


def _rename_sales() -> None:
    """An experiment knew a purchase with no order by the user id that it was sent with, which an
    export loses after a merge. It now knows it by its present owner and its row's key."""
    since = run_sql("SELECT MIN(started_at) FROM $experiments").scalar()
    if since is None:
        return
    purchases = run_sql(
        "SELECT u.id, e.at, e.product_id, e.nth, e.event_id"
        " FROM $users u JOIN $events e ON e.user_number = u.number"
        f" WHERE e.kind = {PURCHASE} AND e.at >= :since ORDER BY u.id, e.nth DESC",
        since=since,
    )
    for owner, at, product_id, nth, event_id in purchases.all():
        new = _digest("event", owner, PURCHASE, at, product_id, nth)
        if run_sql("SELECT id FROM $experiment_sales WHERE id = :new", new=new).first():
            continue
        aliases = run_sql("SELECT id FROM $users WHERE merged_into = :id ORDER BY id", id=owner)
        senders = [owner, *aliases.scalars()]
        # A merge gives an id to a purchase whose key is taken, and its sale kept the older name.
        occasions = [event_id, f"{at}\0{product_id}\0{max(nth, 0)}"]
        for old in (_digest("event", who, what) for what in occasions if what for who in senders):
            rename = "UPDATE $experiment_sales SET id = :new WHERE id = :old"
            if run_sql(rename, new=new, old=old).rowcount:
                break


def _rename_training_reports() -> None:
    for version, text in run_sql("SELECT version, report FROM $models").all():
        record = json.loads(text)
        if "blend" in record:
            record["report"] = record.pop("blend")
            update = "UPDATE $models SET report = :text WHERE version = :version"
            run_sql(update, text=json.dumps(record), version=version)


def _split_hourly_credits() -> None:
    """Version 0.1.0 summed what lists earned by the hour, and with no currency. Each such hour is
    worked out again by the quarter, where a later refund will look for it."""
    parents = dict(run_sql("SELECT id, parent_id FROM $products WHERE parent_id IS NOT NULL").all())
    for user in run_sql("SELECT id, number, credited FROM $users WHERE credited <> '[]'").all():
        credits = msgspec.json.decode(user.credited, type=list[Credit])
        hours = {c.start // HOUR for c in credits if c.start % HOUR == 0 and not c.currency}
        if not hours:
            continue
        history = _purchases_and_clicks(user, min(hours) * HOUR - WINDOW, (max(hours) + 1) * HOUR)
        old = [credit for credit in credits if credit.start // HOUR in hours]
        new = [credit for credit in attribute(history, parents) if credit.start // HOUR in hours]
        if old != new:
            for sign, changed in (-1, old), (1, new):
                for credit in changed:
                    _add_to_figures(sign, credit)
            text = msgspec.json.encode([c for c in credits if c not in old] + new).decode()
            run_sql("UPDATE $users SET credited = :text WHERE id = :id", text=text, id=user.id)


def _purchases_and_clicks(user: Any, start: int, end: int) -> list[Event]:
    values = {"id": user.id, "number": user.number, "start": start, "end": end}
    rows = run_sql(
        "SELECT product_id, kind, at, quantity, price, recommendation_id, currency FROM $events"
        " WHERE user_number = :number AND at BETWEEN :start AND :end"
        f" AND (kind = {PURCHASE} OR recommendation_id IS NOT NULL)",
        **values,
    )
    events = [
        Event(
            user.id,
            product_id,
            Kind(number),
            at,
            quantity=quantity,
            price=price,
            recommendation_id=list_id,
            currency=currency,
        )
        for product_id, number, at, quantity, price, list_id, currency in rows.all()
    ]
    orders = run_sql(
        "SELECT id, at, currency, items FROM $orders"
        " WHERE user_id = :id AND at BETWEEN :start AND :end",
        **values,
    )
    for order_id, at, currency, items in orders.all():
        lines = msgspec.json.decode(items, type=dict[str, Line])
        events += order_events(order_id, user.id, at, currency, lines)
    return events


def _add_to_figures(sign: int, credit: Credit) -> None:
    key = {"start": credit.start, "placement": credit.placement, "currency": credit.currency}
    where = "WHERE start = :start AND placement = :placement AND currency = :currency"
    stored = run_sql(f"SELECT orders, revenue FROM $placement_figures {where}", **key).first()
    if stored is None:
        run_sql(
            "INSERT INTO $placement_figures VALUES (:start, :placement, :currency, 0, 0, 0, '0')",
            **key,
        )
    orders, revenue = stored or (0, 0)
    run_sql(
        f"UPDATE $placement_figures SET orders = :orders, revenue = :revenue {where}",
        orders=orders + sign * credit.orders,
        revenue=str(int(revenue) + sign * credit.revenue),
        **key,
    )


def _digest(*parts: object) -> str:
    return hashlib.blake2s("\0".join(map(str, parts)).encode(), digest_size=16).hexdigest()
