"""How long the Report page takes to open: python -m benchmarks.report FOLDER [ORDER_LINES]

The shop has ten million events over 13 months, 50,000 products, two currencies and two experiments
of a month each. Lists earn a fifth of its order lines. A store that is in FOLDER is used again.
"""

import random
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from starlette.testclient import TestClient

from app.api.app import create_app
from app.cli.stores import open_store
from app.dashboard.site import add_dashboard
from app.domain.attribution import id_suffix
from app.domain.events import EventColumns, Kind
from app.domain.orders import Line, Order
from app.domain.records import Record
from app.domain.values import DAY, QUARTER_HOUR, quarter_of
from app.settings import Settings
from app.store.apply import apply_in_turns
from app.store.database import Database
from app.store.proof.experiments import end_experiment, start_experiment
from app.store.reads.figures import count_events_and_users
from app.store.writes.attribution import count_served

EVENTS, PRODUCTS, DAYS = 10_000_000, 50_000, 400
PLACEMENTS = ["home", "product-page", "cart", "category", "newsletter"]
KEY = "a-key-for-the-benchmark"


def days_of_trade(first: int, order_lines: int) -> Iterator[list[Record]]:
    dice = random.Random(0)
    lists = [16 * "0" + id_suffix(each) for each in PLACEMENTS] + [None] * 4 * len(PLACEMENTS)
    ids = [str(int(PRODUCTS * dice.random() ** 3)) for _ in range(10 * PRODUCTS)]
    orders, views = order_lines // DAYS // 4, (EVENTS - order_lines) // DAYS
    for day in range(DAYS):
        start = first + day * DAY
        records: list[Record] = [
            Order(
                f"{day:03}-{n}",
                {p: Line(1, int(p) % 90 + 0.95, dice.choice(lists)) for p in dice.sample(ids, 4)},
                user_id=f"c{dice.randrange(order_lines // 10)}",
                at=start + n * DAY // orders,
                currency="EUR" if n % 10 else "CHF",
            )
            for n in range(orders)
        ]
        guests = [f"g{day:03}-{n // 20:04}" for n in range(views)]
        times = [start + n * DAY // views for n in range(views)]
        yield [
            *records,
            EventColumns(guests, dice.choices(ids, k=views), [Kind.VIEW.value] * views, times),
        ]


def fill(database: Database, order_lines: int) -> None:
    first = quarter_of(int(time.time())) - DAYS * DAY
    for day in 100, 340:
        start_experiment(database, 0.5, at=first + day * DAY)
        end_experiment(database, at=first + (day + 30) * DAY)
    apply_in_turns(database, days_of_trade(first, order_lines))
    quarters = range(first, first + DAYS * DAY, QUARTER_HOUR)
    count_served(database, {(start, each): 50 for start in quarters for each in PLACEMENTS})


def main(folder: str, order_lines: str = "1000000") -> None:
    settings = Settings(_env_file=None, data_dir=Path(folder), api_key=KEY)
    with open_store(settings) as database:
        if not count_events_and_users(database)[0]:
            fill(database, int(order_lines))
        print(f"{count_events_and_users(database)[0]:,} events")
        add_dashboard(app := create_app(settings, database))
        with TestClient(app, headers={"X-API-Key": KEY}) as client:
            while not client.get("/readyz").is_success:
                time.sleep(0.1)
            year = time.gmtime(time.time() - 180 * DAY).tm_year
            for path in (
                "/report",
                "/report?format=csv",
                f"/report?from={year}-01-01&to={year}-12-31",
                "/",
            ):
                waits, work = [], []
                for _ in range(5):
                    began, used = time.perf_counter(), time.process_time()
                    client.get(path).raise_for_status()
                    waits.append(time.perf_counter() - began)
                    work.append(time.process_time() - used)
                median, cpu = statistics.median(waits), statistics.median(work)
                print(f"{path}: first {waits[0]:.2f} s, median {median:.2f} s, CPU {cpu:.2f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
