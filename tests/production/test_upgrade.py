"""A shop of the first release, with every kind of record, after an upgrade that kept crashing."""

import re
from collections import Counter
from contextlib import suppress

import pytest
from sqlalchemy import event

from app.domain.events import Event, EventColumns, Kind
from app.domain.orders import Cancellation, Line, Order
from app.domain.products import ProductChange
from app.domain.totals import recency_of
from app.domain.users import Erasure
from app.domain.values import LAST_TIME
from app.store.apply import apply
from app.store.database import Database, parse_url
from app.store.migrate import migrate
from app.store.models import newest_model
from app.store.reads.catalogue import read_totals
from app.store.reads.figures import (
    ReportRow,
    count_events_and_users,
    events_by_quarter,
    placement_report,
)
from app.store.reads.histories import read_user
from app.store.reads.revenue import product_report
from app.store.reads.scans import all_events
from app.store.trainings import record_of
from app.store.writes.expiry import expire_events
from tests.production.promises import sql
from tests.production.test_schema import check_matches_tables, write_first_schema

T = 1_750_000_000
HELD = {
    (None, "lid", "purchase"): 2,
    (None, "pot", "purchase"): 1,
    ("0", "pot", "view"): 1,
    ("ada", "lid", "view"): 1,
    ("ada", "mug", "view"): 1,
    ("ada", "mug-xl", "purchase"): 1,
    ("ada", "pot", "cart"): 1,
    ("ada", "pot", "view"): 2,
    ("bob", "lid", "purchase"): 2,
    ("bob", "mug", "dislike"): 1,
    ("bob", "pot", "purchase"): 1,
    ("bob", "pot", "rating"): 1,
    ("bob", "咖啡", "rating"): 1,
}


class Crash(Exception):
    pass


def migrate_through_crashes(database, risky="INSERT|DROP|UPDATE alembic|ALTER .* RENAME", words=5):
    """Dies once before each risky statement, known by its first words, and answers how often."""
    seen = set()

    @event.listens_for(database.engine, "before_cursor_execute")
    def crash(_connection, _cursor, statement, *_):
        start = " ".join(statement.split()[:words])
        if re.match(risky, start) and start not in seen:
            seen.add(start)
            raise Crash

    while True:
        with suppress(Crash):
            migrate(database)
            return len(seen)


@pytest.fixture
def upgraded(database_url):
    with Database(parse_url(database_url)) as database:
        write_first_schema(database, "first_release_shop.sql")
        assert migrate_through_crashes(database) > 10
        yield database


def check_holds(database, expected):
    events = list(all_events(database))
    assert Counter((e.user_id, e.product_id, e.kind.label) for e in events) == expected
    assert count_events_and_users(database)[0] == len(events)
    totals = Counter({each.product_id: each.events for each in read_totals(database)})
    assert +totals == Counter(e.product_id for e in events)
    recency = sum(recency_of(e.at) for e in events if e.kind is Kind.PURCHASE)
    assert sum(each.recency for each in read_totals(database)) == pytest.approx(recency)
    quarters = {(at, kind): n for at, kind, n in events_by_quarter(database, 0, LAST_TIME)}
    assert quarters == Counter((e.at // 900 * 900, e.kind) for e in events if e.at)


def test_the_shop_is_whole_and_nothing_old_counts_twice_or_returns(upgraded):
    database = upgraded
    check_matches_tables(database)
    assert sum(expire_events(database)) == 0
    check_holds(database, HELD)
    assert count_events_and_users(database) == (16, 4)
    assert read_user(database, "cy").interests == ("tea",)
    assert [read_user(database, u).user_id for u in ("guest", "stranger")] == ["ada", "stranger"]
    assert placement_report(database, 0, LAST_TIME) == [ReportRow("home", None, 9, 1, 1, 0.3)]

    exported = [e for e in all_events(database) if e.event_id and e.user_id != "0"]
    retried = [
        Event("guest", "mug", Kind.VIEW, T + 1_900),
        Event("guest", "pot", Kind.VIEW, T),
        Event("ada", "pot", Kind.VIEW, T),
        Event("guest", "pot", Kind.CART, event_id="c1"),
        EventColumns(["bob"] * 3, ["lid", "lid", "pot"], [0] * 3, [0, 0, T], repeats=[0, 1, 0]),
    ]
    deleted = [
        Order("erased", {"pot": Line(1)}, "gone", T),
        Order("cancelled", {"pot": Line(1)}, "bob", T),
        ProductChange("old", {"available": True}),
    ]
    assert apply(database, retried + exported + deleted, live=False) == deleted
    check_holds(database, HELD)

    apply(database, [Order("paid", {"mug-xl": Line(1)})])
    assert placement_report(database, 0, LAST_TIME) == [ReportRow("home", None, 9, 1, 1, 0.1)]
    apply(database, [Cancellation("zero"), Erasure("guest"), Erasure("bob"), Erasure("0")])
    apply(database, [Order("unpaid", {"mug": Line(1)}, "new", T)])
    basket = {(None, "lid", "purchase"): 1, (None, "pot", "purchase"): 1}
    check_holds(database, basket | {("new", "mug", "purchase"): 1})
    assert placement_report(database, 0, LAST_TIME) == [ReportRow("home", None, 9, 0, 0, 0)]


def test_an_hours_earnings_move_to_the_quarters_of_their_orders(database_url):
    hour, lines = 486_111 * 3_600, '{"mug":[1,2]}'
    with Database(parse_url(database_url)) as database:
        write_first_schema(database, "first_release_shop.sql")
        for statement in (
            f"INSERT INTO orders VALUES ('next', 'ada', {hour + 3_000}, '{lines}', NULL, 0)",
            f"INSERT INTO events VALUES ('p', 'ada', 'mug', 0, 1, 4, NULL, {hour + 3_100}, NULL)",
            """UPDATE users SET credited = '[[486111,"home",0,1,3,6.3]]' WHERE id = 'ada'""",
            "UPDATE placement_hours SET orders = 3, revenue = 6.3",
        ):
            sql(database, statement)
        migrate_through_crashes(database)

        assert placement_report(database, 0, LAST_TIME) == [ReportRow("home", None, 9, 1, 3, 6.3)]
        last_quarter = placement_report(database, hour + 2_700, LAST_TIME)
        assert last_quarter == [ReportRow("home", None, 0, 0, 2, 6)]
        assert [row.revenue for row in product_report(database, 0, LAST_TIME)] == [6.3]

        apply(database, [Cancellation("next")])
        assert placement_report(database, 0, LAST_TIME) == [ReportRow("home", None, 9, 1, 2, 4.3)]


def test_an_earlier_training_keeps_its_report(database_url):
    with Database(parse_url(database_url)) as database:
        write_first_schema(database, "first_release_shop.sql")
        record = '{"events":16,"blend":{"gate":"passed"}}'
        sql(database, f"INSERT INTO models VALUES (1, 'checksum', {T}, 1, 3, '{record}')")
        migrate(database)

        kept = record_of(newest_model(database))
        assert (kept.events, kept.report) == (16, {"gate": "passed"})
