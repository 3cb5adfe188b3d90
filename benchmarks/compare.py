"""Time the product beside the usual stack, in one run, and print Markdown rows.

    python -m benchmarks.compare [SHOP...] [--parts lists,writes,...] [--seconds 4]

A SHOP is small, usual, large, a number of events, or a folder of NAME.events.csv.gz files with
their NAME.products.csv.gz. It needs Linux with two cores, wrk, GNU time, PHP and PostgreSQL.
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import numpy as np

from benchmarks.shops import shops
from benchmarks.stacks import Stack, never_cached, on_core
from tests.databases import Postgres, children, eventually

PARTS = ("usual", "lists", "retrain", "writes", "export")


def row(name, ours, usual="", ratio=None):
    print(f"| {name} | {ours} | {usual} | {'' if ratio is None else f'{ratio:.1f}×'} |", flush=True)


class Comparison:
    def __init__(self, folder, events, products, options):
        self.folder, self.seconds, self.parts = folder, options.seconds, options.parts.split(",")
        self.ours, self.usual = Stack(folder / "ours"), Stack(folder / "usual", usual=True)
        events.to_csv(folder / "events.csv", index=False)
        if products is not None:
            products.to_csv(folder / "products.csv", index=False)
        self.has_products = products is not None
        rng = np.random.default_rng(0)
        self.users = [quote(str(u)) for u in rng.permutation(events.user_id.unique())[:200_000]]
        # Product pages are visited as unevenly as products are bought.
        self.pages = [
            quote(str(p)) for p in events.product_id.sample(100_000, replace=True, random_state=0)
        ]
        self.catalogue = [str(p) for p in rng.permutation(events.product_id.unique())[:5_000]]
        self.narrow = "&".join(f"only={quote(p)}" for p in self.catalogue[:30])
        if self.has_products and "categories" in products:
            self.narrow = "category=" + quote(products.categories.mode()[0].split("|")[0])

    def run(self):
        self.load_and_train()
        with self.ours.serving() as server:
            memory = (
                f"{server.megabytes():,.0f} MB ({server.megabytes('Anonymous'):,.0f} MB its own)"
            )
            row("start-up until warm", f"{server.start_seconds:.1f} s, {memory}")
            if "lists" in self.parts:
                self.lists(server)
            if "retrain" in self.parts:
                self.retrain(server)
        if "export" in self.parts:
            row("export events", self.ours.run("export", "events", "--output", "/dev/null"))
        if "writes" in self.parts:
            self.writes("SQLite", self.ours, self.usual)
            with Postgres(durable=True) as postgres:
                ours, usual = (
                    Stack(
                        self.folder / name, usual=name == "b", database_url=postgres.new_database()
                    )
                    for name in "ab"
                )
                self.writes("PostgreSQL", ours, usual)

    def load_and_train(self):
        self.ours.run("migrate")
        if self.has_products:
            self.ours.run("import", self.folder / "products.csv")
        loaded = self.ours.run("import", self.folder / "events.csv")
        trained = self.ours.run("train")
        seconds = float(re.search(r"after ([\d.]+) s", trained.output)[1])
        self.usual_seconds = None
        if "usual" not in self.parts:
            row("import", loaded)
            row("first training", trained._replace(seconds=seconds))
            return
        theirs = self.usual.run("import", self.folder / "events.csv")
        row("import", loaded, theirs, theirs.seconds / loaded.seconds)
        theirs = self.usual.run("train")
        self.usual_seconds = usual = float(theirs.output)
        row(
            "first training",
            trained._replace(seconds=seconds),
            theirs._replace(seconds=usual),
            usual / seconds,
        )

    def lists(self, server):
        everyone = [f"/v1/recommendations?user_id={user}" for user in self.users]
        lists = {
            "`recommendations`, all shoppers in turn": everyone,
            "the same shopper again": everyone[:1],
            "`similar`": [f"/v1/similar?product_id={product}" for product in self.pages],
            "`bought-together`": [f"/v1/bought-together?product_id={p}" for p in self.pages],
            "`popular`": ["/v1/popular"],
        }
        with self.usual.serving() as usual:
            for paths in lists.values():
                usual.client.get(paths[0], timeout=60)  # implicit prepares itself on first use
            for keep_alive, suffix in (True, ""), (False, ", new connections"):
                ceiling = usual.load(["/readyz"], self.seconds, keep_alive=keep_alive)
                row(f"an empty FastAPI route{suffix}", "", ceiling)
                for name, paths in lists.items():
                    ours, theirs = (
                        s.load(paths, self.seconds, keep_alive=keep_alive) for s in (server, usual)
                    )
                    row(name + suffix, ours, theirs, ours.rate / theirs.rate)
            self.uncached(server, usual, everyone)
            self.page_views(server, usual)

        bought = [
            {"user_id": "collector", "product_id": p, "type": "purchase"} for p in self.catalogue
        ]
        server.client.post("/v1/events", json=bought).raise_for_status()
        plain = server.load(never_cached(everyone), self.seconds)
        for name, paths in {
            "a narrow filter": [f"{path}&{self.narrow}" for path in everyone],
            f"a history of {len(bought):,} products": [
                "/v1/recommendations?user_id=collector&include_purchased=1"
            ],
        }.items():
            load = server.load(never_cached(paths), self.seconds)
            row(f"{name}, against our own uncached rate", load, "", load.rate / plain.rate)
        row("memory after these", f"{server.megabytes():,.0f} MB")

    def uncached(self, server, usual, paths):
        with self.usual.serving("serve-tuned") as tuned:
            for keep_alive, suffix in (True, ""), (False, ", new connections"):
                ours, *others = (
                    each.load(never_cached(paths), self.seconds, keep_alive=keep_alive)
                    for each in (server, usual, tuned)
                )
                for name, theirs in zip(("usual", "tuned"), others, strict=True):
                    what = f"`recommendations`, never cached{suffix}, beside the {name} stack"
                    row(what, ours, theirs, ours.rate / theirs.rate)

    def page_views(self, server, usual):
        """We answer the three lists in one batch, and popular products' lists from the cache."""
        visits = list(zip(self.users[::-1], self.pages[:4_000], strict=False))
        for name, with_view in ("a page of three lists in PHP", False), ("with its view", True):
            turn = visits[with_view::2]
            ours, theirs = (each.page_ms(turn, with_view=with_view) for each in (server, usual))
            row(name, f"{ours:.2f} ms", f"{theirs:.2f} ms", theirs / ours)

    def retrain(self, server):
        """Each in a new trainer. As for the usual stack, the first row leaves its start out."""

        def request():
            lines = [
                {"user_id": u, "product_id": p, "type": "purchase"}
                for u, p in zip(self.users[:100], self.catalogue, strict=False)
            ]
            server.client.post("/v1/events", json=lines).raise_for_status()
            before = server.model()["version"]
            server.client.post("/v1/train").raise_for_status()
            asked = time.monotonic()
            return lambda: server.model()["version"] > before and time.monotonic() - asked

        with self.ours.started("worker") as worker:
            for _ in range(2):
                waited = eventually(request(), 3_600, 0.1)
                eventually(lambda: not children(worker.pid), 60, 0.1)
            seconds, usual = server.model()["training_seconds"], self.usual_seconds
            row(
                "routine retraining",
                f"{seconds:.1f} s",
                usual and f"{usual:.1f} s",
                usual and usual / seconds,
            )
            row("the same, from the request until it is served", f"{waited:.1f} s")
            paths = [f"/v1/recommendations?user_id={user}" for user in self.users]
            peak = server.load(paths, self.seconds).rate
            paced = {"connections": max(round(peak / 2 * 0.0055), 1), "pause_ms": 5}
            row(
                "half of the peak load, idle", idle := server.load(paths, 2 * self.seconds, **paced)
            )
        # On two cores the worker shares the load's core, where it would otherwise find none free.
        with self.ours.started("worker", prefix=on_core(-1)):
            eventually(request(), 3_600, 1)
            swapped, started, worst = request(), time.monotonic(), None
            while not swapped():
                load = server.load(paths, 2 * self.seconds, **paced)
                worst = load if worst is None or load.p99 > worst.p99 else worst
            name = (
                f"the same, worst spell of a retrain and swap ({time.monotonic() - started:.0f} s)"
            )
            row(name, worst, "", worst.p99 / idle.p99)

    def writes(self, database, ours, usual):
        def body(first, size):
            events = [
                {
                    "user_id": self.users[(first + n // 3) % len(self.users)],
                    "product_id": self.pages[first + n],
                    "type": "purchase",
                    "quantity": 1,
                    "price": 9.95,
                    "order_id": f"#-{n // 3}",
                }
                for n in range(size)
            ]
            return f"POST {json.dumps(events)}"

        kinds = {
            "single, 32 connections": ([body(n, 1) for n in range(30_000)], 32),
            "batches of 1,000": ([body(n * 1_000, 1_000) for n in range(50)], 2),
        }
        with ours.serving() as our_server, usual.serving() as usual_server:
            for name, (bodies, connections) in kinds.items():
                a, b = (
                    s.load(bodies, self.seconds, connections=connections)
                    for s in (our_server, usual_server)
                )
                row(f"`POST /v1/events`, {name}, {database}", a, b, a.rate / b.rate)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("shops", nargs="*", default=["usual"], metavar="SHOP")
    parser.add_argument("--parts", default=",".join(PARTS), help="lists needs usual")
    parser.add_argument("--seconds", type=int, default=4, help="of each load")
    options = parser.parse_args()
    for given in options.shops:
        for name, events, products in shops(given):
            print(f"\n| {name}: {len(events):,} events | ours | usual stack | ratio |")
            print("|---|---|---|---|")
            with tempfile.TemporaryDirectory() as folder:
                comparison = Comparison(Path(folder), events, products, options)
                del events, products
                comparison.run()


if __name__ == "__main__":
    main()
