"""python -m benchmarks.proof [--runs N]: the tables of docs/proof-statistics.md."""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.proof.clicks import Traffic
from benchmarks.proof.orders import Market, past_orders
from benchmarks.proof.runs import (
    EQUAL_LISTS,
    NO_UPLIFT,
    PLANTED_UPLIFT,
    coverage,
    run_market,
    run_traffic,
    size_needed,
    verdict_rate,
)

SIXTY_FORTY = {
    "Fresh draws": Traffic(0.6),
    "200 pages cached for a day": Traffic(0.6, cached_pages=200),
    "A crawler with ten times the clicks": Traffic(0.6, crawls_a_day=50),
}
BUSY_SHOP = Market(more_orders=0.1, days=365, orders_a_day=200)
FORECAST_FROM_DAYS = 90


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs

    print("Equal lists: runs that ever had a verdict")
    for name, traffic in EQUAL_LISTS.items():
        print(f"  {name}: {verdict_rate(run_traffic(traffic, runs)):.1%}")
    print("No uplift: runs that ever had a verdict")
    for name, market in NO_UPLIFT.items():
        print(f"  {name}: {verdict_rate(run_market(market, runs)):.1%}")
    print("A planted uplift: runs whose interval held it on every day")
    for name, market in PLANTED_UPLIFT.items():
        print(f"  {name}: {coverage(run_market(market, runs)):.1%}")

    print("A 60:40 preference: clicks until half, and four in five, of the runs had a verdict")
    for name, traffic in SIXTY_FORTY.items():
        outcomes = run_traffic(traffic, runs // 4)
        print(f"  {name}: {size_needed(outcomes, 0.5):,.0f}, {size_needed(outcomes, 0.8):,.0f}")
    print("A 10% uplift: orders until half, and four in five, had a verdict; and the forecast")
    for share in 0.5, 0.2:
        market = replace(BUSY_SHOP, control_share=share)
        outcomes = run_market(market, runs // 4)
        before = replace(market, more_orders=0)
        recent = past_orders(before, FORECAST_FROM_DAYS, np.random.default_rng(0))
        days = recent.days_to_detect(market.uplift, share) or np.inf
        print(
            f"  A control of {share:.0%}: {size_needed(outcomes, 0.5):,.0f}, "
            f"{size_needed(outcomes, 0.8):,.0f}; {days * market.orders_a_day:,.0f}"
        )


if __name__ == "__main__":
    main()
