"""The compact events table: what an event is known by, bulk writes, expiry and long histories."""

import random
from collections import Counter
from pathlib import Path

from app.domain.attribution import id_suffix
from app.domain.events import KEPT_DAYS, Event, EventColumns, Kind
from app.domain.orders import Line, Order
from app.domain.users import Merge
from app.domain.values import DAY, LAST_TIME
from app.store.apply import apply, apply_in_turns
from app.store.database import Database, parse_url
from app.store.migrate import migrate
from app.store.reads.catalogue import read_totals
from app.store.reads.figures import count_events_and_users, events_by_quarter, placement_report
from app.store.reads.histories import LATEST_ORDERS, LATEST_OTHERS, read_history, read_user
from app.store.reads.scans import all_events
from app.store.tables import write_lock
from app.store.writes import expiry
from app.store.writes.expiry import expire_events

T = 1_700_000_000
HOME = 16 * "0" + id_suffix("home")


def sqlite(folder):
    database = Database(parse_url(f"sqlite:///{folder}/other.db"))
    migrate(database)
    return database


def contents(database):
    return (
        list(all_events(database)),
        [totals for totals in read_totals(database) if totals.events],
        count_events_and_users(database),
        sorted(map(tuple, events_by_quarter(database, 0, LAST_TIME))),
        placement_report(database, 0, LAST_TIME),
    )


def expired_after(database, days):
    """Lets that much time pass at once, by making the last look at the clock older."""
    database.run(write_lock.update().values(aged_at=write_lock.c.aged_at - days * DAY))
    return sum(expire_events(database))


def test_users_with_long_histories_expire_in_short_turns(database, monkeypatch):
    monkeypatch.setattr(expiry, "EVENTS_AT_ONCE", 20)
    apply(database, [Event(f"u{n % 5}", "p", Kind.VIEW, T + n) for n in range(50)])
    database.run(write_lock.update().values(age=write_lock.c.age + 200 * DAY))
    assert list(expire_events(database)) == [20, 20, 10]


def test_an_event_id_is_known_together_with_its_user(database):
    views = [Event(user, user, Kind.VIEW, T, event_id="e") for user in ("a", "b")]
    apply(database, views)
    assert list(all_events(database)) == views
    apply(database, [Merge("a", "b"), *views, Event("b", "b", Kind.VIEW, T + 1, event_id="e")])
    assert [(e.product_id, e.at) for e in all_events(database)] == [("a", T), ("b", T + 1)]


def test_a_merge_keeps_events_that_only_their_users_told_apart(database):
    views = [Event(user, "a", Kind.VIEW, T) for user in ("guest", "u")]
    apply(database, [*views, Merge("guest", "u"), *views])
    apply(database, list(all_events(database)))
    assert len(read_user(database, "u").events) == 2


def test_columns_store_what_single_events_would_and_count_once(database, tmp_path):
    draw = random.Random(0)
    rows = sorted(
        {
            (f"u{draw.randrange(40)}", draw.choice([0, 2, 3, 4]), draw.choice([0, T, T + DAY]), p)
            for p in draw.choices("abc", k=300)
        }
        | {("0", 2, T, "a"), ("guest", 2, T, "a")}
    )
    users, kinds, times, products = map(list, zip(*rows, strict=True))
    batch = EventColumns(
        users,
        products,
        kinds,
        times,
        repeats=[0 if at else draw.randrange(2) for at in times],
        quantities=[draw.choice([None, 2.0, 2.0, 3.0, 0.0]) if k == 0 else None for k in kinds],
        prices=[draw.choice([None, 1.5]) for _ in rows],
        currencies=[draw.choice([None, "EUR"]) for _ in rows],
        event_ids=[draw.choice([None, None, f"e{n}"]) for n in range(len(rows))],
        recommendation_ids=[HOME if draw.random() < 0.03 else None for _ in rows],
    )
    earlier = [Order("o", {"a": Line(1)}, "u1", T), Merge("guest", "u1")]
    with sqlite(tmp_path) as reference:
        apply(reference, earlier + batch.events(), live=False)
        apply(database, earlier)
        for _ in range(2):
            assert apply_in_turns(database, [[batch]]) == 1
            assert contents(database) == contents(reference)


def test_a_one_time_guests_view_takes_under_60_bytes_of_sqlite(tmp_path):
    draw = random.Random(0)
    guests = sorted(f"guest-{draw.randbytes(16).hex()}" for _ in range(5_000))
    users = [guest for guest in guests for _ in range(4)]
    products = [str(10_000 + draw.randrange(500)) for _ in users]
    times = list(range(T, T + len(users)))
    with sqlite(tmp_path) as database:
        file = Path(database.engine.url.database)
        database.scrub()
        empty = file.stat().st_size
        apply(database, [EventColumns(users, products, [int(Kind.VIEW)] * len(users), times)])
        database.scrub()
        assert (file.stat().st_size - empty) / len(users) < 60


def test_views_and_carts_expire_by_arrival_and_reports_keep_what_they_earned(database):
    apply(database, [Event("u", "a", kind, T, price=2.0) for kind in Kind if kind != Kind.RATING])
    apply(database, [Event("u", "a", Kind.VIEW, T - 1, recommendation_id=HOME)])
    apply(database, [EventColumns(["guest"], ["a"], [int(Kind.VIEW)], [T])])
    report = placement_report(database, 0, LAST_TIME)
    assert sum(expired_after(database, 6) for _ in range(KEPT_DAYS // 6 - 1)) == 0
    apply(database, [Event("u", "later", Kind.VIEW, T)])
    assert (expired_after(database, 5), expired_after(database, 2)) == (0, 4)
    left = Counter(event.kind for event in all_events(database))
    assert left == {Kind.PURCHASE: 1, Kind.DISLIKE: 1, Kind.VIEW: 1}
    assert count_events_and_users(database) == (3, 1)
    apply(database, [Event("u", "b", Kind.PURCHASE, T)])
    assert placement_report(database, 0, LAST_TIME) == report
    assert report[0].revenue == 2


def test_a_clock_that_leaps_a_year_and_back_expires_no_view(database):
    apply(database, [Event("u", "a", Kind.VIEW)])
    assert (expired_after(database, 365), expired_after(database, -365)) == (0, 0)


def test_a_list_reads_only_the_latest_orders_and_lines_of_a_till(database):
    def bought(orders, size):
        lines = {f"p{n}": Line(1) for n in range(size)}
        user = f"till{size}"
        apply(database, [Order(f"{user}-{n}", lines, user, T + n) for n in range(orders)])
        with database.session() as session:
            events = read_history(session, user).events
        return len(events), events[-1].at - T

    assert bought(LATEST_ORDERS + 10, 1) == (LATEST_ORDERS, LATEST_ORDERS + 9)
    assert bought(8, 1_000) == (LATEST_OTHERS, 7)
