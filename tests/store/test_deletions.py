"""Old data never undoes a deletion, and new activity still counts."""

import time
from unittest.mock import patch

from msgspec.structs import replace

from app.domain.events import Event, EventColumns, Kind, RatingRemoval
from app.domain.orders import Cancellation, Line, Order, Stage, revision
from app.domain.products import ProductChange
from app.domain.users import Erasure, Merge
from app.domain.values import DAY, guest_id
from app.store.apply import apply
from app.store.reads.histories import read_user
from app.store.reads.scans import all_events

T = 1_700_000_000
ORDER = Order("o", {"a": Line(1)}, "u", T)


def a_year_ahead():
    return patch("time.time", return_value=time.time() + 365 * DAY)


def test_a_file_brings_back_nothing_of_an_erased_user_and_later_activity_counts(database):
    history = [
        Event(user, "a", kind, at, 3.0 if kind is Kind.RATING else None)
        for user in ("u", "guest")
        for kind in Kind
        for at in (T, None)
    ]
    history += [Merge("guest", "u"), replace(ORDER, order_id="never stored", at=None)]
    apply(database, [*history[:-1], Erasure("u")], live=False)
    assert len(apply(database, history, live=False)) == len(history)
    assert len(apply(database, [EventColumns(["u", "v"], ["a", "a"], [2, 2], [T, T])])) == 1
    later = [Event("u", "b", Kind.VIEW), Event("guest", "c", Kind.CART, int(time.time()))]
    assert apply(database, later) == []
    assert [(e.user_id, e.product_id) for e in all_events(database)] == [
        ("guest", "c"),
        ("u", "b"),
        ("v", "a"),
    ]


def test_what_was_dated_by_a_fast_clock_or_in_the_same_second_stays_erased(database):
    now = int(time.time())
    views = [Event("u", "a", Kind.VIEW, now), Event("v", "a", Kind.VIEW, now + 600)]
    apply(database, [*views, Erasure("u"), Erasure("v")])
    assert apply(database, views) == views


def test_an_erased_orders_id_is_free_only_for_another_customer(database):
    apply(database, [ORDER, Erasure("u")])
    same = [
        ORDER,
        replace(ORDER, at=None),
        replace(ORDER, user_id=None),
        replace(ORDER, user_id=guest_id("u@example.com"), version="2"),
    ]
    assert apply(database, same) == same
    assert apply(database, [replace(ORDER, user_id="v")]) == []
    assert [event.user_id for event in all_events(database)] == ["v"]


def test_a_cancelled_order_returns_only_as_a_new_version_or_with_a_new_time(database):
    # Cancelling an order that is not yet paid, and so not stored, must not keep it out.
    assert apply(database, [Cancellation("o"), ORDER]) == []
    for revived in replace(ORDER, version="2"), replace(ORDER, at=None):
        assert apply(database, [Cancellation("o"), ORDER]) == [ORDER]
        assert list(all_events(database)) == []
        assert apply(database, [revived]) == []
        assert [event.at for event in all_events(database)] == [T]


def test_an_order_that_a_webhook_cancelled_is_not_brought_back_by_an_old_file(database):
    apply(database, [ORDER, Order("o", {}, revision=revision(T + 9, Stage.CLOSED))])
    assert apply(database, [ORDER], live=False) == [ORDER]


def test_a_removed_rating_stays_away_under_any_id_until_it_is_given_anew(database):
    rating = Event("guest", "mug-xl", Kind.RATING, T, 4.0)
    apply(database, [ProductChange("mug-xl", {"parent_id": "mug"}), RatingRemoval("guest", "mug")])
    assert apply(database, [rating, Merge("guest", "u"), RatingRemoval("u", "mug")]) == []
    apply(database, [Merge("u", "v")])
    retries = [rating, replace(rating, user_id="u", product_id="mug")]
    assert apply(database, retries) == retries
    assert apply(database, [replace(rating, at=int(time.time()))]) == []
    assert [event.rating for event in read_user(database, "v").events] == [4]


def test_what_was_done_with_the_clock_a_year_ahead_does_not_outrank_what_follows(database):
    with a_year_ahead():
        apply(database, [Event("u", "a", Kind.RATING, rating=1.0), Erasure("v"), Cancellation("o")])
    now = int(time.time())
    paid = replace(ORDER, user_id="w", revision=revision(now, Stage.LIVE))
    later = [Event("u", "a", Kind.RATING, now, 5.0), Event("v", "a", Kind.VIEW, now), paid]
    old = Event("v", "a", Kind.VIEW, T)
    assert apply(database, [*later, old]) == [old]
    assert [(e.user_id, e.rating) for e in all_events(database)] == [
        ("w", None),
        ("u", 5),
        ("v", None),
    ]


def test_a_rating_that_was_removed_reversibly_counts_when_it_is_sent_again(database):
    rating = Event("u", "mug", Kind.RATING, T, 4.0)
    apply(database, [rating, RatingRemoval("u", "mug", reversible=True)])
    assert list(all_events(database)) == []
    apply(database, [rating])
    assert list(all_events(database)) == [rating]


def test_a_guest_who_is_merged_into_an_erased_customer_keeps_only_what_came_later(database):
    apply(database, [Event("u", "a", Kind.VIEW, T), Erasure("u")])
    earlier = [
        Event(user, "a", kind, at, 3.0 if kind is Kind.RATING else None)
        for user in ("guest", "first guest")
        for kind in Kind
        for at in (T, None)
    ]
    earlier.append(replace(ORDER, user_id="guest"))
    later = Event("guest", "b", Kind.VIEW, int(time.time()) + 5)
    apply(database, [*earlier, later, Merge("first guest", "guest")], live=False)
    apply(database, [Merge("guest", "u")])
    assert len(apply(database, earlier, live=False)) == len(earlier)
    assert list(all_events(database)) == [replace(later, user_id="u")]
