"""Sale prices, the sources of attributes, what keeps clicks and sales from counting twice, hosted
shops, revenue by product and of the whole shop, and the last stored values that only an earlier
release would write.

MySQL commits at every change to a table, so each step does no harm when it is repeated.
"""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain

import msgspec
from alembic import op
from sqlalchemy import Table

from app.domain.attribution import Credit, Earning, attribute
from app.domain.events import Event, Kind, order_events
from app.domain.money import revenue_of
from app.domain.orders import Line
from app.domain.values import quarter_of
from app.store.database.ddl import (
    ID,
    LONG,
    PAGE,
    REAL,
    SMALL,
    TEXT,
    add_columns,
    create_index,
    create_table,
    pages,
    run_sql,
)

revision = "0003"
down_revision = "0002"

PURCHASE = 0
REVOKED_KEY = 4
HOUR = 3_600

_decode_lines = msgspec.json.Decoder(dict[str, Line]).decode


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
    by_product = create_table(
        "product_figures", 3, start=LONG, product_id=ID, currency=ID, units=REAL, revenue=TEXT
    )
    of_shop = create_table("shop_figures", 2, start=LONG, currency=ID, revenue=TEXT)
    _rename_sales()
    _note_the_last_write()
    _rename_training_reports()
    if op.get_bind().dialect.name == "mysql":
        # A user's credits and the figures must change together.
        run_sql("BEGIN")
    _fill_product_figures(by_product, chain(_users_earnings(), _anonymous_earnings()))
    _fill_shop_figures(of_shop)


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


def _users_earnings() -> Iterator[Earning]:
    """Brings each user's credits up to date, and yields them."""
    parents = dict(run_sql("SELECT id, parent_id FROM $products WHERE parent_id IS NOT NULL").all())
    for page in pages("users", "id, credited", "credited <> '[]'"):
        histories = _purchases_and_clicks(page[0].id, page[-1].id)
        for user in page:
            stored = msgspec.json.decode(user.credited, type=list[Earning])
            fresh = attribute(histories[user.id], parents)
            credits = _with_products(_split_hours(stored, fresh), fresh)
            text = msgspec.json.encode(credits).decode()
            run_sql("UPDATE $users SET credited = :text WHERE id = :id", text=text, id=user.id)
            yield from credits


def _split_hours(stored: list[Earning], fresh: list[Earning]) -> list[Earning]:
    """Version 0.1.0 summed what lists earned by the hour, and with no currency. Each such hour is
    worked out again by the quarter, where a later refund will look for it."""
    hours = {c.start // HOUR for c in stored if c.start % HOUR == 0 and not c.currency}
    old, new = ([c for c in credits if c.start // HOUR in hours] for credits in (stored, fresh))
    if list(map(_figures, old)) != list(map(_figures, new)):
        for sign, changed in (-1, old), (1, new):
            for credit in changed:
                _add_to_figures(sign, credit)
    return [credit for credit in stored if credit.start // HOUR not in hours] + new


def _with_products(credits: list[Earning], fresh: list[Earning]) -> list[Earning]:
    """What a placement earned stays as it was reported. So a credit learns its products only if
    the history still gives the same figures, as it may not once a variant has another parent."""
    traced = {_figures(credit): credit for credit in fresh}
    return [traced.get(_figures(credit), credit) for credit in credits]


def _figures(credit: Credit) -> tuple[object, ...]:
    return credit.key, credit.orders, credit.revenue


def _purchases_and_clicks(first_user: str, last_user: str) -> dict[str, list[Event]]:
    """Of the users in this range who have credits."""
    found: dict[str, list[Event]] = defaultdict(list)
    wanted = "u.id BETWEEN :first AND :last AND u.credited <> '[]'"
    ids = {"first": first_user, "last": last_user}
    for row in run_sql(
        "SELECT u.id, product_id, kind, at, quantity, price, recommendation_id, currency"
        f" FROM $users u JOIN $events e ON e.user_number = u.number WHERE {wanted}"
        f" AND at > 0 AND (kind = {PURCHASE} OR recommendation_id IS NOT NULL)",
        **ids,
    ).all():
        money = {"quantity": row.quantity, "price": row.price, "currency": row.currency}
        what = row.id, row.product_id, Kind(row.kind), row.at
        found[row.id].append(Event(*what, recommendation_id=row.recommendation_id, **money))
    for order_id, user_id, at, currency, items in run_sql(
        "SELECT o.id, u.id, at, currency, items"
        f" FROM $users u JOIN $orders o ON o.user_id = u.id WHERE {wanted}",
        **ids,
    ).all():
        found[user_id] += order_events(order_id, user_id, at, currency, _decode_lines(items))
    return found


def _anonymous_earnings() -> Iterator[Earning]:
    """An order with no customer earns by its own lines, and no row remembers its credits."""
    # COALESCE keeps a database from sorting all such orders, found by its index, for every page.
    for page in pages("orders", "id, at, currency, items", "COALESCE(user_id, '') = ''"):
        for order_id, at, currency, items in page:
            yield from attribute(
                order_events(order_id, None, at, currency, _decode_lines(items)), {}
            )


def _fill_product_figures(table: Table, credits: Iterable[Earning]) -> None:
    sums: dict[tuple[int, str, str], tuple[float, int]] = {}
    for credit in credits:
        for product_id, (units, revenue) in credit.products.items():
            key = credit.start, product_id, credit.currency
            units_before, revenue_before = sums.get(key, (0, 0))
            sums[key] = round(units_before + units, 6), revenue_before + revenue
    _refill(table, ((*key, sums[key][0], str(sums[key][1])) for key in sorted(sums)))


def _fill_shop_figures(table: Table) -> None:
    sums: Counter[tuple[int, str]] = Counter()
    for page in pages("orders", "id, at, currency, items", "at > 0"):
        for _, at, currency, items in page:
            amounts = (
                revenue_of(each.quantity, each.price) for each in _decode_lines(items).values()
            )
            sums[quarter_of(at), currency or ""] += sum(amounts)
    for first in range(0, run_sql("SELECT last_user FROM $write_lock").scalar_one() + 1, PAGE):
        for at, currency, quantity, price in run_sql(
            "SELECT at, currency, quantity, price FROM $events"
            f" WHERE user_number BETWEEN :first AND :last AND kind = {PURCHASE} AND at > 0",
            first=first,
            last=first + PAGE - 1,
        ).all():
            sums[quarter_of(at), currency or ""] += revenue_of(quantity, price)
    _refill(table, ((*key, str(revenue)) for key, revenue in sorted(sums.items()) if revenue))


def _refill(table: Table, rows: Iterable[Sequence[object]]) -> None:
    op.execute(table.delete())
    for page in batched(rows, PAGE, strict=False):
        op.bulk_insert(table, [dict(zip(table.c.keys(), row, strict=True)) for row in page])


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
