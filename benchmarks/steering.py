"""What variety, rules, attributes, filters and changes of stock cost a list, as Markdown rows.

    python -m benchmarks.steering [PRODUCTS...] [--lists 1000] [--processes]

Each shop is generated with five order lines for each product. Times are the processor time of a
call to the FastAPI application in this process, with no socket, whose constant cost would only
bring each ratio nearer to 1. `--processes` also starts the service twice, to measure the memory
that a second API process adds.
"""

import argparse
import asyncio
import random
import tempfile
import time
from itertools import batched, count
from pathlib import Path
from statistics import fmean
from urllib.parse import urlencode

from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from app.api.app import create_app
from app.cli.stores import open_store
from app.domain.filters import Filter
from app.domain.rules import Action, Rule
from app.settings import Settings
from app.store.reads.catalogue import read_products
from benchmarks.shops import generate
from benchmarks.stacks import KEY, Stack

RULES = 1_000
CHANGE_EVERY = 50
ROUNDS = 3
SERIALS = count()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def compared(name, before, after):
    row(name, f"{before:,.0f} µs", f"{after:,.0f} µs", f"{after / before:.2f}")


def attributes(rng):
    texts = {f"feature{n}": f"value{rng.randrange(5 * n + 5)}" for n in range(8)}
    return texts | {"size": rng.choice("SML"), "margin": round(rng.random(), 3)}


def rules(rng, products):
    """A third of each action. Most hold on some pages, and a tenth hold everywhere."""

    def choose(kind):
        product, low = rng.choice(products), rng.random()
        return {
            "ids": Filter(only=tuple(each.product_id for each in rng.sample(products, 3))),
            "category": Filter(category=product.categories),
            "brand": Filter(brand=(product.brand,), attribute=(f"size:{rng.choice('SML')}",)),
            "range": Filter(attribute=(f"margin:{low:.3f}..{low + 0.01:.3f}", "feature0:value1")),
        }[kind]

    kinds = ["ids", "category", "brand", "range"]
    for number in range(RULES):
        action, is_everywhere = list(Action)[number % 3], number % 10 == 0
        yield Rule(
            id=f"rule{number}",
            action=action,
            products=choose("ids" if action is Action.PIN else rng.choice(kinds)),
            position=rng.randint(1, 200 if is_everywhere else 5) if action is Action.PIN else None,
            strength=rng.choice([0.5, 2, 5]) if action is Action.BOOST else None,
            page=Filter() if is_everywhere else choose(rng.choice(kinds)),
        )


async def ask(app, name, query):
    async def send(message):
        assert message.get("status", 200) == 200, (name, query)

    path, headers = f"/v1/{name}", [(b"x-api-key", KEY.encode())]
    scope = {"type": "http", "method": "GET", "root_path": "", "path": path, "headers": headers}
    await app(scope | {"raw_path": path.encode(), "query_string": query}, None, send)


class Bench:
    """A question is a list's name and its parameters, each a value or a function that draws one."""

    def __init__(self, app, products, users, pages):
        self.app, self.shop = app, app.state.host.main.service.follower.memory.shop
        self.products, self.rng = products, random.Random(0)
        self.questions = {
            "recommendations": [("recommendations", {"user_id": user}) for user in users],
            "similar": [("similar", {"product_id": page}) for page in pages],
            "bought-together": [("bought-together", {"product_id": page}) for page in pages],
            "popular": [("popular", {})] * len(pages),
        }

    async def cost(self, questions, *, is_cached=False, changes=False):
        """Microseconds for each list, in the best round. The changes themselves are not counted."""
        best = float("inf")
        for _ in range(ROUNDS + is_cached):
            spent = 0
            for number, (name, parameters) in enumerate(questions):
                if changes and number % CHANGE_EVERY == 0:
                    self.change()
                drawn = {
                    key: each() if callable(each) else each for key, each in parameters.items()
                }
                # An id that matches nothing makes the question a new one.
                unknown = {"only" if name == "rerank" else "exclude": f"x{next(SERIALS)}"}
                fresh = [] if is_cached else unknown.items()
                query = urlencode([*drawn.items(), *fresh], doseq=True).encode()
                started = time.thread_time()
                await ask(self.app, name, query)
                spent += time.thread_time() - started
            best = min(best, 1e6 * spent / len(questions))
        return best

    def change(self):
        """One product sells out, comes back or gets a new price."""
        place = self.rng.randrange(len(self.products) // 20)
        product = self.products[place]
        if self.rng.random() < 0.5:
            self.products[place] = replace(product, available=not product.available)
        else:
            self.products[place] = replace(product, price=product.price + 1)
        self.shop.set_products([self.products[place]])
        assert not self.shop.catalogue.content_changed

    async def changes(self, label):
        started = time.thread_time()
        for _ in range(100):
            self.change()
        spent = 1e6 * (time.thread_time() - started) / 100
        row(f"one change of stock or price{label}", "", f"{spent:,.0f} µs", "")
        mixed = [each for same in zip(*self.questions.values(), strict=True) for each in same]
        for kind, is_cached in ("uncached", False), ("cached", True):
            still = await self.cost(mixed, is_cached=is_cached)
            changing = await self.cost(mixed, is_cached=is_cached, changes=True)
            compared(f"{kind} lists with a change in every 50{label}", still, changing)

    async def filters_and_lists(self, plain):
        rng, categories = self.rng, sorted({product.categories for product in self.products})
        ids = [product.product_id for product in rng.sample(self.products, 48)]
        for label, name, more in (
            ("one category", "recommendations", {"category": lambda: rng.choice(categories)}),
            ("`size:M`", "recommendations", {"attribute": "size:M"}),
            ("a range not asked before", "recommendations", {"attribute": self.new_range}),
            ("`max_per_category=2`", "recommendations", {"max_per_category": 2}),
            ("`rerank` of 48", "rerank", {"only": ids}),
            ("`recently-viewed`", "recently-viewed", {}),
        ):
            asked = [(name, user | more) for _, user in self.questions["recommendations"]]
            compared(f"{label}, beside plain `recommendations`", plain, await self.cost(asked))

    async def variety(self):
        """The two sides take turns, a few questions at a time, so that both meet the same noise."""
        pages = [each["product_id"] for _, each in self.questions["similar"]]
        carts = [
            ("bought-together", {"product_id": cart}) for cart in batched(pages, 3, strict=False)
        ]
        varied = {f"`{name}`": each for name, each in self.questions.items() if name != "popular"}
        for label, questions in (varied | {"a cart of three": carts}).items():
            costs = {False: [], True: []}
            for some in batched(questions, 20, strict=False):
                for is_on, measured in costs.items():
                    asked = [(name, each | {"variety": is_on}) for name, each in some]
                    measured.append(await self.cost(asked))
            compared(f"{label} with variety", fmean(costs[False]), fmean(costs[True]))

    def new_range(self):
        return f"margin:{self.rng.random() / 2:f}.."

    async def run(self):
        await self.variety()
        plain = {name: await self.cost(questions) for name, questions in self.questions.items()}
        newest = await self.cost([("popular", {"by": "newest"})] * 100)
        compared("`by=newest`, beside plain `popular`", plain["popular"], newest)
        await self.changes("")
        self.products = [replace(each, attributes=attributes(self.rng)) for each in self.products]
        self.shop.set_products(self.products)
        self.shop.adopt(self.shop.prepare(self.shop.trained))
        await self.filters_and_lists(plain["recommendations"])
        started = time.thread_time()
        self.shop.rules.hold(rules(self.rng, self.products))
        row("loading 1,000 rules", "", f"{time.thread_time() - started:.1f} s", "")
        for name, questions in self.questions.items():
            steered = await self.cost(questions)
            compared(f"`{name}` with 1,000 rules and ten attributes", plain[name], steered)
        await self.changes(", under the rules")


async def time_lists(folder, lines):
    settings = Settings(_env_file=None, data_dir=folder, api_key=KEY)
    with open_store(settings) as database, threadpool_limits(1):
        app = create_app(settings, database)
        async with app.router.lifespan_context(app):
            while not app.state.host.main.service.follower.is_ready:
                await asyncio.sleep(0.1)
            products = list(read_products(database))
            await Bench(app, products, lines.user_id, lines.product_id).run()


def second_process(stack):
    with stack.serving() as first, stack.serving() as second:
        # Pages that the two share, such as the model's, are paid for by the first.
        row(
            "memory of the first and a second API process",
            f"{first.megabytes():,.0f} MB",
            f"{second.own_megabytes():,.0f} MB",
            "",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("products", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument("--lists", type=int, default=1_000)
    parser.add_argument("--processes", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder in which trained shops are kept")
    options = parser.parse_args()
    for size in options.products:
        with tempfile.TemporaryDirectory() as temporary:
            stack = Stack(Path(options.keep or temporary) / str(size))
            events, catalogue = generate(5 * size, size)
            if not stack.installation.data_dir.exists():
                for name, table in ("products", catalogue), ("events", events):
                    table.to_csv(stack.folder / f"{name}.csv", index=False)
                    stack.run("import", f"{name}.csv")
                stack.run("train")
            print(f"\n| {size:,} products | without | with | ratio |\n|---|---|---|---|")
            if options.processes:
                second_process(stack)
            lines = events.sample(options.lists, random_state=0)
            asyncio.run(time_lists(stack.installation.data_dir, lines))


if __name__ == "__main__":
    main()
