"""Visitors in two groups who order, order again, and get refunds."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.domain.proof.forecast import RecentOrders
from app.domain.proof.uplift import Spending, revenue_evidence
from benchmarks.proof.outcome import Look

REFUND_RATE = 0.08
LONGEST_REFUND_DAYS = 21


@dataclass(frozen=True)
class Market:
    more_orders: float = 0
    """The uplift in how often a treated visitor orders."""
    larger_orders: float = 0
    """The uplift in the value of a treated visitor's order."""
    control_share: float = 0.5
    days: int = 180
    orders_a_day: int = 30
    visitors_an_order: float = 5
    """Their keenness is log-normal, so that about a quarter of orders are repeat orders."""
    pareto_tail: float | None = None
    """The index of Pareto order values. Otherwise they are log-normal, with a sigma of 0.9."""

    @property
    def uplift(self) -> float:
        return (1 + self.more_orders) * (1 + self.larger_orders) - 1


@dataclass(frozen=True)
class Orders:
    days: np.ndarray
    buyers: np.ndarray
    values: np.ndarray
    is_treated: np.ndarray


def daily_looks(market: Market, random: np.random.Generator) -> Iterator[Look]:
    orders = _orders(market, random)
    refunded = np.flatnonzero(random.random(len(orders.days)) < REFUND_RATE)
    refund_days = orders.days[refunded] + random.integers(1, LONGEST_REFUND_DAYS, len(refunded))
    refunds = orders.values[refunded] * random.choice([0.3, 1], len(refunded))

    # Each order and each refund is a step in one buyer's spending.
    steps = np.concatenate([np.arange(len(orders.days)), refunded])
    days = np.concatenate([orders.days, refund_days])
    amounts = np.concatenate([orders.values, -refunds])
    by_buyer = np.lexsort((days, orders.buyers[steps]))
    steps, days, amounts = steps[by_buyer], days[by_buyer], amounts[by_buyer]
    before = np.cumsum(amounts) - amounts
    before -= before[np.searchsorted(orders.buyers[steps], orders.buyers[steps])]
    square_steps = (before + amounts) ** 2 - before**2

    def by_day(in_group: np.ndarray) -> Iterator[Spending]:
        totals = np.bincount(days, amounts * in_group, market.days).cumsum()
        squares = np.bincount(days, square_steps * in_group, market.days).cumsum()
        return map(Spending, totals.round(6).tolist(), squares.round(6).tolist(), strict=True)

    is_treated = orders.is_treated[steps]
    sizes = np.bincount(orders.days, minlength=market.days).cumsum().tolist()
    for size, treated, control in zip(sizes, by_day(is_treated), by_day(~is_treated), strict=False):
        yield Look(revenue_evidence(treated, control, market.control_share), size)


def past_orders(market: Market, days: int, random: np.random.Generator) -> RecentOrders:
    """What a forecast would be made from."""
    orders = _orders(market, random)
    values = orders.values[orders.days < days]
    spent = np.bincount(orders.buyers[orders.days < days], values)
    return RecentOrders(days, len(values), Spending(spent.sum(), spent @ spent), values @ values)


def _orders(market: Market, random: np.random.Generator) -> Orders:
    expected = market.days * market.orders_a_day
    visitors = round(expected * market.visitors_an_order)
    is_treated = random.random(visitors) >= market.control_share
    keenness = random.lognormal(-0.5, 1, visitors) * expected / visitors
    counts = random.poisson(keenness * (1 + market.more_orders * is_treated))
    buyers = np.repeat(np.arange(visitors), counts)
    if market.pareto_tail:
        values = 20 * (1 + random.pareto(market.pareto_tail, len(buyers)))
    else:
        values = random.lognormal(3.5, 0.9, len(buyers))
    values *= 1 + market.larger_orders * is_treated[buyers]
    days = random.integers(market.days, size=len(buyers))
    return Orders(days, buyers, values, is_treated[buyers])
