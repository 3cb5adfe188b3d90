"""Shops to measure on, in the import format: a folder's, or generated with a real shop's skew."""

from pathlib import Path

import numpy as np
import pandas as pd

SIZES = {"small": (50_000, 1_000), "usual": (1_000_000, 20_000), "large": (10_000_000, 200_000)}
"""Events and products: `generate(*SIZES["usual"])`."""

END = 1_790_000_000
YEAR = 365 * 86_400
LINES_PER_ORDER = 3
TASTES_PER_USER = 3
ON_THEME = 0.75
REPEATS = 0.15
VIEWS_PER_VISIT = 5
RETURNING = 0.1
EVENTS_PER_CUSTOMER = 150

_IDS = dict.fromkeys(("user_id", "product_id", "order_id"), str)
_COLOURS = ("red", "blue", "green", "black", "white", "grey", "amber", "violet", "teal", "pink")
_MATERIALS = ("oak", "steel", "linen", "glass", "wool", "clay", "paper", "copper", "cotton")
_THINGS = ("mug", "lamp", "scarf", "bowl", "clock", "bag", "frame", "vase", "rug", "box", "tray")


def shops(source):
    """Each shop's name, events and catalogue (or None), with ids as text.

    `source` is a name in SIZES, a number of events, or a folder of NAME.events.csv.gz files with
    their NAME.products.csv.gz. None is the small generated shop.
    """
    source = str(source or "small")
    if source in SIZES or source.isdigit():
        events, catalogue = generate(*SIZES.get(source) or (int(source), int(source) // 50))
        yield source, events.astype(_IDS), catalogue.astype({"product_id": str})
        return
    for path in sorted(Path(source).glob("*.events.csv.gz")):
        name = path.name.removesuffix(".events.csv.gz")
        described = path.with_name(f"{name}.products.csv.gz")
        catalogue = pd.read_csv(described, dtype=_IDS) if described.exists() else None
        yield name, pd.read_csv(path, dtype=_IDS), catalogue


def generate(
    events: int, products: int, users: int | None = None, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A year of order lines, oldest first, and the catalogue. Ids are integers from 1.

    Sales follow Zipf's law and users' activity is log-normal. A user favours a few categories, an
    order mostly keeps to one of them, and some lines repeat an earlier purchase. There is a user
    for every ten events unless `users` says otherwise, and each orders if there are orders enough.
    """
    rng = np.random.default_rng(seed)
    users = users or max(events // 10, 1)
    category_count = max(round(products**0.5), 1)
    category = np.sort(rng.permutation(products) % category_count)
    appeal = np.cumsum((rng.permutation(products) + 5.0) ** -0.9)
    edges = np.concatenate([[0], appeal])[np.searchsorted(category, np.arange(category_count + 1))]

    def pick(low, high, size):
        return np.searchsorted(appeal, rng.uniform(low, high, size)).clip(max=products - 1)

    sizes = rng.geometric(1 / LINES_PER_ORDER, events)
    order = np.repeat(np.arange(events, dtype=np.int32), sizes)[:events]
    order_count = int(order[-1]) + 1
    buyer = _buyers(rng, users, order_count)
    tastes = category[pick(0, appeal[-1], (users, TASTES_PER_USER))]
    theme = tastes[buyer, (rng.geometric(0.55, order_count) - 1) % TASTES_PER_USER][order]
    themed = rng.random(events) < ON_THEME
    product = pick(
        np.where(themed, edges[theme], 0), np.where(themed, edges[theme + 1], appeal[-1]), events
    )
    product = _with_repeats(rng, product, order, buyer[order])
    unsure = np.arange(events)
    for _ in range(20):
        pairs = order[unsure].astype(np.int64) * products + product[unsure]
        twice = unsure[pd.Index(pairs).duplicated()]
        product[twice] = pick(0, appeal[-1], len(twice))
        unsure = unsure[np.isin(order[unsure], order[twice])]

    catalogue = _catalogue(rng, category)
    lines = {
        "user_id": buyer[order] + 1,
        "product_id": catalogue.product_id.to_numpy()[product],
        "type": pd.Categorical.from_codes(np.zeros(events, np.int8), ["purchase"]),
        "quantity": rng.geometric(0.7, events),
        "price": catalogue.price.to_numpy()[product],
        "timestamp": np.sort(rng.integers(END - YEAR, END, order_count))[order],
        "order_id": order + 1,
    }
    return pd.DataFrame(lines), catalogue.sort_values("product_id", ignore_index=True)


def browse(events: int, products: int, seed: int = 0, of: int | None = None) -> pd.DataFrame:
    """Five months of a browsing log, oldest first: views, with some carts and a few purchases.

    A visit keeps mostly to one category. Most are by guests, who have a random id and come once.
    Other seeds give other visits to the same shop, so a log `of` any size can be made in parts.
    """
    rng = np.random.default_rng(seed)
    visit = np.repeat(np.arange(events), rng.geometric(1 / VIEWS_PER_VISIT, events))[:events]
    visitors = _guests(rng, int(visit[-1]) + 1)
    returning = np.flatnonzero(rng.random(len(visitors)) < RETURNING)
    customers = (of or events) // EVENTS_PER_CUSTOMER + 1
    visitors[returning] = rng.integers(1, customers + 1, len(returning)).astype(str)
    appeal = (np.random.default_rng(products).permutation(products) + 5.0) ** -0.9
    product, width = rng.choice(products, events, p=appeal / appeal.sum()), _aisle_width(products)
    first = product[np.searchsorted(visit, visit)]
    nearby = (first // width * width + product % width).clip(max=products - 1)
    log = {
        "user_id": visitors[visit],
        "product_id": np.where(rng.random(events) < ON_THEME, nearby, product) + 1,
        "type": pd.Categorical.from_codes(
            rng.choice(3, events, p=(0.93, 0.05, 0.02)), ["view", "cart", "purchase"]
        ),
        "timestamp": _visit_times(rng, visit),
    }
    return pd.DataFrame(log).sort_values("timestamp", ignore_index=True)


def browsed_catalogue(products: int) -> pd.DataFrame:
    """The products that `browse` names."""
    category = np.arange(products) // _aisle_width(products)
    return _catalogue(np.random.default_rng(0), category).assign(product_id=range(1, products + 1))


def revisit(real: pd.DataFrame, events: int, seed: int = 0) -> pd.DataFrame:
    """A real log's visits, repeated by new guests over five months. Each user is one visit."""
    rng = np.random.default_rng(seed)
    rows = np.resize(np.argsort(pd.factorize(real.user_id)[0], kind="stable"), events)
    log = real[["user_id", "product_id", "type"]].iloc[rows]
    visit = (log.user_id != log.user_id.shift()).to_numpy(bool, na_value=True).cumsum() - 1
    log = log.assign(user_id=_guests(rng, visit[-1] + 1)[visit], timestamp=_visit_times(rng, visit))
    return log.sort_values("timestamp", ignore_index=True)


def _aisle_width(products):
    return max(round(products**0.5), 1)


def _guests(rng, count):
    return np.array([f"{token:016x}" for token in rng.integers(2**63, size=count)], object)


def _visit_times(rng, visit):
    step = np.arange(len(visit)) - np.searchsorted(visit, visit)
    return rng.integers(END - 150 * 86_400, END - 86_400, visit[-1] + 1)[visit] + 40 * step


def _buyers(rng, users, order_count):
    activity = rng.lognormal(0, 1.3, users)
    again = rng.choice(users, max(order_count - users, 0), p=activity / activity.sum())
    return rng.permutation(np.concatenate([np.arange(users), again]))[:order_count]


def _with_repeats(rng, product, order, user):
    """Replace some lines' products with one from an earlier order of the same user."""
    by_user = np.argsort(user, kind="stable")

    def run_start(values):
        changed = np.diff(values[by_user], prepend=-1) != 0
        return np.flatnonzero(changed)[np.cumsum(changed) - 1]

    first, current = run_start(user), run_start(order)
    repeats = (current > first) & (rng.random(len(user)) < REPEATS)
    repeated = product.copy()
    repeated[by_user[repeats]] = product[by_user[rng.integers(first[repeats], current[repeats])]]
    return repeated


def _catalogue(rng, category):
    count = len(category)
    ids = rng.permutation(count) + 1
    words = zip(rng.choice(_COLOURS, count), rng.choice(_MATERIALS, count), category, strict=True)
    titles = [f"{a} {b} {_THINGS[c % len(_THINGS)]} series{c}".capitalize() for a, b, c in words]
    typical_price = rng.normal(3, 0.7, category[-1] + 1)
    return pd.DataFrame(
        {
            "product_id": ids,
            "title": titles,
            "categories": [f"Department {c // 12 + 1} > Aisle {c + 1}" for c in category],
            "brand": [f"Brand {b}" for b in category // 2 + rng.geometric(0.4, count)],
            "price": rng.lognormal(typical_price[category], 0.4).round() + 0.99,
        }
    )
