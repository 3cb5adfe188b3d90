"""Read the store into arrays: every purchase, rating and dislike, and the latest browsing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any

import msgspec
import numpy as np

from app.domain.events import Kind, Scale
from app.domain.products import Product, top_parent
from app.engine.arrays import Ints, Longs
from app.model.history import NONE, UNDATED
from app.store.database import Database
from app.store.reads import scans
from app.store.reads.catalogue import read_products
from app.training.log import Log

# Log's first columns: users, products, kinds, ratings, times, orders.
_TYPES = (np.int32, np.int32, np.int8, np.float32, np.int64, np.int32)
_decode_products = msgspec.json.Decoder(list[dict[str, msgspec.Raw]]).decode
IdNumbers = dict[Any, int]
MOST_BROWSING, BROWSING_A_PRODUCT = 2_000_000, 40
"""Old views teach little, so only the larger of these two allowances is read."""


@dataclass(frozen=True)
class ShopData:
    """What training reads beside the log."""

    products: list[Product]
    """By number. A product known only from events has a blank entry."""
    interests: dict[int, tuple[str, ...]]
    """By user number."""
    unread_events: int
    """How many views and carts were too old to be read."""


def load(database: Database, scale: Scale) -> tuple[Log, ShopData]:
    catalogue = {product.product_id: product for product in read_products(database)}
    families = sum(product.parent_id is None for product in catalogue.values())
    since, unread = scans.latest_browsing(
        database, max(MOST_BROWSING, BROWSING_A_PRODUCT * families)
    )
    serials = count()
    users: IdNumbers = defaultdict(serials.__next__, {None: NONE})
    declared = {users[user]: labels for user, labels in scans.all_interests(database).items()}
    as_sent: IdNumbers = defaultdict(count().__next__)
    pages: list[list[np.ndarray]] = [[np.zeros(0, kind)] for kind in _TYPES]
    for size, *page in _pages(database, users, serials, as_sent, since):
        for column, values, kind in zip(pages, page, _TYPES, strict=True):
            column.append(np.broadcast_to(np.asarray(values, kind), size))
    user_numbers, sent_numbers, *rest = (np.concatenate(pages.pop(0)) for _ in _TYPES)

    parents = {p.product_id: p.parent_id for p in catalogue.values() if p.parent_id is not None}
    top_parents = [top_parent(product_id, parents) for product_id in as_sent]
    numbers = {product_id: number for number, product_id in enumerate(sorted(set(top_parents)))}
    kinds, ratings, times, orders = rest
    products = _numbered(top_parents, numbers)[sent_numbers]
    log = Log(
        user_numbers, products, kinds, ratings, times, orders, next(serials), len(numbers), scale
    )
    entries = [catalogue.get(product_id) or Product(product_id) for product_id in numbers]
    return log, ShopData(entries, declared, unread)


def _pages(
    database: Database, users: IdNumbers, serials: Iterator[int], products: IdNumbers, since: int
) -> Iterator[tuple[Any, ...]]:
    """Each page's length, and then its columns. A column that does not vary is one value."""
    orders = 0
    for page in scans.ORDERS.pages(database):
        _, user_ids, times, items = zip(*page, strict=True)
        lines = _decode_products(f"[{','.join(items)}]")
        order = np.repeat(np.arange(len(page)), np.fromiter(map(len, lines), int))
        bought = _numbered(chain.from_iterable(lines), products)
        buyers = _numbered(user_ids, users)[order]
        yield len(order), buyers, bought, Kind.PURCHASE, 0, _times(times)[order], orders + order
        orders += len(page)
    for page in scans.RATINGS.pages(database):
        user_ids, product_ids, times, ratings = zip(*page, strict=True)
        who, what = _numbered(user_ids, users), _numbered(product_ids, products)
        yield len(page), who, what, Kind.RATING, ratings, _times(times), NONE
    met: dict[int, int] | None = None
    for numbers, ids, moments, kinds in scans.EVENTS.columns(database, browsing_since=since):
        # Events name users by the store's numbers, so only those met above need their ids.
        if met is None:
            met = {n: users[u] for u, n in scans.user_numbers(database, [u for u in users if u])}
        distinct, places = np.unique(np.array(numbers, np.int64), return_inverse=True)
        who = np.array([met[n] if n in met else next(serials) for n in distinct.tolist()])[places]
        yield len(who), who, _numbered(ids, products), kinds, 0, moments, NONE


def _numbered(ids: Iterable[str | None], numbers: IdNumbers) -> Ints:
    return np.fromiter(map(numbers.__getitem__, ids), np.int32)


def _times(times: Sequence[int | None]) -> Longs:
    return np.array([at or UNDATED for at in times], np.int64)
