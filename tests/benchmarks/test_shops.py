import pytest

pytest.importorskip("pandas")

import pandas

from benchmarks.shops import SIZES, browse, browsed_catalogue, generate, revisit


def test_a_generated_shop_has_whole_orders_skew_and_repeats():
    events, products = generate(*SIZES["small"], users=4_000)
    assert (len(events), len(products), events.user_id.nunique()) == (50_000, 1_000, 4_000)
    assert events.product_id.isin(products.product_id).all()
    assert events.timestamp.is_monotonic_increasing
    assert events.groupby("order_id")[["user_id", "timestamp"]].nunique().eq(1).all(axis=None)
    assert not events.duplicated(["order_id", "product_id"]).any()
    assert events.duplicated(["user_id", "product_id"]).mean() > 0.1
    assert events.product_id.value_counts().head(100).sum() > 0.4 * len(events)


def test_a_seed_gives_the_same_shop():
    assert generate(500, 50)[0].equals(generate(500, 50)[0])
    assert not generate(500, 50)[0].equals(generate(500, 50, seed=1)[0])


def test_a_browsing_log_is_mostly_views_by_guests_who_come_once():
    log = browse(20_000, 400)
    assert log.timestamp.is_monotonic_increasing
    assert 20 < (log.type == "view").sum() / (log.type == "purchase").sum() < 100
    spans = log.groupby("user_id").timestamp.agg(lambda times: times.max() - times.min())
    assert 0.9 < (spans < 3_600).mean() < 1


def test_the_parts_of_a_browsing_log_are_other_guests_in_the_same_shop():
    one, other = (browse(20_000, 400, seed, of=40_000) for seed in (0, 1))
    assert one.product_id.value_counts().corr(other.product_id.value_counts()) > 0.9
    assert one.user_id.isin(other.user_id).mean() < 0.15
    assert one.product_id.isin(browsed_catalogue(400).product_id).all()


def test_real_visits_are_repeated_whole_by_new_guests():
    real = pandas.DataFrame({"user_id": list("aba"), "product_id": list("xzy"), "type": "view"})
    visits = revisit(real, 9).groupby("user_id").product_id.sum()
    assert sorted(visits) == ["xy"] * 3 + ["z"] * 3
