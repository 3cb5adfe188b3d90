"""A few runs of each case of `python -m benchmarks.proof`, and the error rate worked exactly."""

from dataclasses import replace

import numpy as np
import pytest

from app.domain.proof.evidence import Interval, Trials
from app.domain.proof.uplift import Spending, revenue_evidence, uplift_interval
from app.domain.proof.votes import PRIOR_VOTES
from benchmarks.proof import runs
from benchmarks.proof.clicks import Traffic
from benchmarks.proof.orders import Market, past_orders


def test_a_look_after_every_vote_errs_under_once_in_twenty():
    undecided = np.ones(1)
    for count in range(1, 501):
        undecided = np.convolve(undecided, [0.5, 0.5])
        for ours in np.flatnonzero(undecided > 1e-12):
            if Trials(ours, count - ours, 0.5, PRIOR_VOTES).verdict() != "unclear":
                undecided[ours] = 0
    assert 0.01 < 1 - undecided.sum() < 0.05


@pytest.mark.parametrize(("ours", "theirs"), [(212, 131), (3, 40), (0.5, 0.2), (5e6, 4e6)])
def test_an_interval_ends_where_shares_are_first_ruled_out(ours, theirs):
    evidence = Trials(ours, theirs, 0.5, PRIOR_VOTES)
    interval = evidence.interval()
    for end, inward in (interval.low, 1e-6), (interval.high, -1e-6):
        assert end in (0, 1) or evidence.rules_out(end)
        assert not evidence.rules_out(end + inward)
    assert (evidence.verdict() == "unclear") == (interval.low < 0.5 < interval.high)


def test_uplift_is_by_visitor_whatever_the_groups_shares():
    evidence = revenue_evidence(Spending(8800, 8800), Spending(2000, 2000), control_share=0.2)
    uplift = uplift_interval(evidence)
    assert uplift.estimate == pytest.approx(0.1)
    assert 0 < uplift.low < 0.1 < uplift.high < 0.2


def test_uplift_has_no_estimate_or_top_until_the_control_has_revenue():
    assert uplift_interval(revenue_evidence(Spending(), Spending(), 0.5)) == Interval()
    uplift = uplift_interval(revenue_evidence(Spending(50, 500), Spending(), 0.5))
    assert uplift.estimate is uplift.high is None
    assert -1 < uplift.low < 0


def test_equal_lists_rarely_get_a_verdict():
    cases = [replace(traffic, days=20) for traffic in runs.EQUAL_LISTS.values()]
    assert np.mean([runs.verdict_rate(runs.run_traffic(each, 40)) for each in cases]) <= 0.05


def test_sixty_to_forty_takes_a_few_hundred_clicks():
    assert runs.size_needed(runs.run_traffic(Traffic(0.6, days=25), 40), 0.5) < 500


def test_no_uplift_rarely_gets_a_verdict():
    cases = runs.NO_UPLIFT.values()
    assert np.mean([runs.verdict_rate(runs.run_market(each, 40)) for each in cases]) <= 0.05


def test_the_interval_holds_a_planted_uplift_on_every_day():
    cases = runs.PLANTED_UPLIFT.values()
    assert np.mean([runs.coverage(runs.run_market(each, 40)) for each in cases]) >= 0.95


def test_four_in_five_experiments_have_their_verdict_by_the_day_forecast():
    recent = past_orders(Market(), 90, np.random.default_rng(0))
    days = recent.days_to_detect(0.3, control_share=0.5)
    assert recent.detectable_after(days, control_share=0.5) == 0.3
    market = Market(more_orders=0.3)
    needed = runs.size_needed(runs.run_market(market, 60), 0.8)
    assert 0.6 < needed / (days * market.orders_a_day) <= 1.1
