"""What one shop and many shops cost a server, beside a process of the usual stack for each.

    python -m benchmarks.hosting [SHOPS...] [--idle 40] [--parts first,usual]

Each shop has 20,000 order lines and 2,500 products, in SQLite. Memory is the PSS of the service
with all its processes. The hosted shops start as copies of one trained shop, and share no file.
Without the part `first`, the kernels that are already compiled are used. It needs Linux with two
cores, wrk and GNU time.
"""

import argparse
import os
import random
import sqlite3
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Event
from types import SimpleNamespace

from app.cli.stores import open_store
from app.domain.keys import Scope
from app.settings import Settings
from app.store.hosting import new_shop
from app.store.keys import create_key
from benchmarks.shops import generate
from benchmarks.stacks import CORES, Server, Stack, never_cached
from tests.databases import children, eventually, free_port

LINES, PRODUCTS = 20_000, 2_500
PARTS = ("first", "usual")
MOST_USUAL = 50
"""The cost of more processes of the usual stack is worked out from so many."""
MOST_TRAINED = 50
"""So many shops are retrained while all are in use."""
VISITS = 5_000


def row(name, ours="", usual=""):
    print(f"| {name} | {ours} | {usual} |", flush=True)


def megabytes(*servers):
    return sum(server.megabytes("Pss") for server in servers)


def share_of_a_core(seconds, *servers):
    before = sum(server.processor_seconds() for server in servers)
    time.sleep(seconds)
    return (sum(server.processor_seconds() for server in servers) - before) / seconds


def idle_cost(megabytes, share):
    return f"{megabytes:,.0f} MB, {share:.1%} of a core"


@contextmanager
def peak_of(server):
    peak, done = SimpleNamespace(megabytes=0), Event()

    def watch():
        while not done.wait(0.1):
            peak.megabytes = max(peak.megabytes, megabytes(server))

    with ThreadPoolExecutor(1) as pool:
        watching = pool.submit(watch)
        try:
            yield peak
        finally:
            done.set()
        watching.result()


@contextmanager
def whole_service(stack):
    """With its worker, and before it is ready."""
    port = free_port()
    with stack.started("serve", "--port", str(port)) as process:
        yield Server(stack, f"http://127.0.0.1:{port}", process.pid)


@contextmanager
def on_first_core(server):
    """As `Stack.serving` puts a server."""

    def move(cores):
        for thread in os.listdir(f"/proc/{server.pid}/task"):
            os.sched_setaffinity(int(thread), cores)

    move(CORES[:1])
    yield
    move(CORES)


def health(server):
    """By name, with the main shop's, which is empty."""
    answer = server.client.get("/v1/shops", timeout=120).raise_for_status().json()
    return {shop["name"]: shop for shop in (answer["main"], *answer["shops"])}


class Hosting:
    def __init__(self, folder, options):
        self.folder, self.idle_seconds = folder, options.idle
        self.is_first_start = "first" in options.parts.split(",")
        self.events, self.products = generate(LINES, PRODUCTS)
        visits = self.events.sample(VISITS, random_state=0)
        self.personal = [f"/v1/recommendations?user_id={id}" for id in visits.user_id]
        self.related = [
            f"/v1/{name}?product_id={id}"
            for id in visits.product_id
            for name in ("similar", "bought-together")
        ]
        self.single = self.stack("one")
        self.usual = {}
        """The usual stack's cost when it is idle, by the number of shops."""

    def stack(self, name, *, usual=False):
        stack = Stack(self.folder / name, usual=usual)
        if self.is_first_start:
            stack.env["NUMBA_CACHE_DIR"] = str(self.folder / "compiled")
        self.events.to_csv(stack.folder / "events.csv", index=False)
        self.products.to_csv(stack.folder / "products.csv", index=False)
        return stack

    def usual_stacks(self, counts):
        stack, most = self.stack("usual", usual=True), min(max(counts), MOST_USUAL)
        stack.run("import", "events.csv")
        stack.run("train")
        servers, memory = [], {}
        with ExitStack() as running:
            for count in range(1, most + 1):
                servers.append(running.enter_context(stack.serving()))
                servers[-1].client.get(self.personal[0]).raise_for_status()
                if count in (1, *counts, most):
                    memory[count] = megabytes(*servers)
            share = share_of_a_core(10, *servers) / most
        for count in 1, *counts:
            if count in memory:
                self.usual[count] = idle_cost(memory[count], count * share)
            else:
                total = memory[1] + (count - 1) * (memory[most] - memory[1]) / (most - 1)
                self.usual[count] = f"{idle_cost(total, count * share)}, going by {most}"

    def one_shop(self):
        self.single.run("import", "products.csv", "events.csv")
        started = time.perf_counter()
        with whole_service(self.single) as server:
            with peak_of(server) as peak:
                eventually(lambda: server.is_ready() and server.model(), 900, 0.5)
            start = "very first start" if self.is_first_start else "start"
            cost = f"{peak.megabytes:,.0f} MB, in {time.perf_counter() - started:.0f} s"
            row(f"One shop's {start} and training, at the peak", cost)
            for path in self.personal[0], *self.related[:2]:
                server.client.get(path).raise_for_status()
            row("One shop, idle", self.idle(server), self.usual.get(1, ""))

    def idle(self, server):
        time.sleep(self.idle_seconds / 2)
        eventually(lambda: not children(server.pid), 60, 0.5)
        share = share_of_a_core(self.idle_seconds / 2, server)
        return idle_cost(megabytes(server), share)

    def many_shops(self, count):
        stack = self.stack(str(count))
        names, rng = self.add_copies(stack, count), random.Random(0)

        def spread(paths):
            return [f"/shops/{rng.choice(names)}{path}" for path in paths]

        def are_loaded():
            return all(shop["health"] == "working" for shop in health(server).values())

        started = time.perf_counter()
        with whole_service(stack) as server:
            eventually(server.is_ready, 60, 0.1)
            eventually(are_loaded, 1_800, 1 + count / 100)
            row(f"{count} shops, until all are loaded", f"{time.perf_counter() - started:.0f} s")
            row(f"{count} shops, idle", self.idle(server), self.usual.get(count, ""))
            self.first_lists(server, names)
            ratio = self.against_one_shop(server, spread(self.personal))
            row(f"A list with {count} shops, against the same list with one", f"{ratio:.2f}")
            self.in_use(server, names, lambda: spread(self.personal + self.related))

    def add_copies(self, stack, count):
        """Returns their names, and makes the stack's key an operator's."""
        settings = Settings(_env_file=None, data_dir=stack.installation.data_dir)
        names = [f"shop-{n}" for n in range(count)]
        source = sqlite3.connect(self.single.installation.data_dir / "alsobought.db")
        with open_store(settings) as main, closing(source):
            for name in names:
                with (
                    new_shop(main, name, settings.data_dir) as database,
                    closing(sqlite3.connect(database.engine.url.database)) as copy,
                ):
                    source.backup(copy)
            stack.key = create_key(main, Scope.OPERATOR, "")
        return names

    def first_lists(self, server, names):
        """These shops have never made a list."""
        answers = [server.client.get(f"/shops/{name}{self.personal[0]}") for name in names]
        ms = [answer.raise_for_status().elapsed.total_seconds() * 1_000 for answer in answers]
        cost = f"{statistics.median(ms):.0f} ms, and {max(ms):.0f} ms at most"
        row(f"The first list of a shop that was idle for {self.idle_seconds:,.0f} s", cost)

    def against_one_shop(self, server, paths):
        """The time of a list that is never cached. The first rounds load the histories."""
        with self.single.serving() as alone, on_first_core(server):

            def ratio():
                one = alone.load(never_cached(self.personal), 2)
                return one.rate / server.load(never_cached(paths), 2).rate

            return statistics.median([ratio() for _ in range(10)][3:])

    def in_use(self, server, names, paths):
        """The main shop has its first training meanwhile, which takes more than a later one."""
        before, retrained = health(server), names[:MOST_TRAINED]

        def are_trained():
            now = health(server)
            return all(now[n]["trained_at"] != before[n]["trained_at"] for n in ("", *retrained))

        def visit():
            loads.append(server.load(paths(), 10, connections=4, pause_ms=20))
            return are_trained()

        started, loads = time.perf_counter(), []
        with peak_of(server) as peak:
            server.stack.run("import", "products.csv", "events.csv")
            for name in retrained:
                sale = {"user_id": "ada", "product_id": "1", "type": "purchase"}
                server.client.post(f"/shops/{name}/v1/events", json=sale).raise_for_status()
                server.client.post(f"/shops/{name}/v1/train").raise_for_status()
            eventually(visit, 1_800, 0)
        seconds = time.perf_counter() - started
        row(f"{len(names)} shops in use, with training, at the peak", f"{peak.megabytes:,.0f} MB")
        row(f"Meanwhile, until {len(retrained) + 1} shops are trained", f"{seconds:.0f} s")
        row("Meanwhile, lists in the worst ten seconds", max(loads, key=lambda load: load.p99))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shops", nargs="*", type=int, default=[50, 500])
    parser.add_argument("--idle", type=float, default=40, help="seconds without a call")
    parser.add_argument("--parts", default=",".join(PARTS), help="which slow parts to include")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        hosting = Hosting(Path(folder), options)
        if "usual" in options.parts.split(","):
            hosting.usual_stacks(options.shops)
        print("| work | ours | the usual stack |\n|---|---|---|")
        hosting.one_shop()
        for count in options.shops:
            hosting.many_shops(count)


if __name__ == "__main__":
    main()
