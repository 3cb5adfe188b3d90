"""Finding products by id, SKU or words. A search pauses often, so that the shop's calls go on."""

import asyncio
from typing import NamedTuple

import numpy as np

from app.domain.folding import folded
from app.domain.products import enclosing
from app.serving.state.catalogue import SALES, Catalogue

PRODUCTS_PER_TURN = 500
"""How many products are searched before the event loop gets a turn."""
MOST_WORDS = 10


class Found(NamedTuple):
    ids: list[str]
    total: int
    exact: int
    """How many have the text as their whole id, SKU or title. They come first in `ids`."""


class FoundLabel(NamedTuple):
    kind: str
    """`category`, `brand` or `tag`."""
    name: str


async def search(catalogue: Catalogue, text: str, most: int) -> Found:
    """Exact matches come first, and then the parents of the other matches, best sellers first."""
    words = folded(text).split()
    needed = words[:MOST_WORDS]
    exact = [catalogue.slots[text]] if text in catalogue.slots else []
    same_title: list[int] = []
    matches = np.zeros(len(catalogue.ids), bool)
    for slot in range(len(matches)):
        entry = catalogue.entries[slot]
        sku, title = entry.sku or "", entry.title or ""
        if all(map(folded(f"{catalogue.ids[slot]} {sku} {title}").__contains__, needed)):
            matches[slot] = True
            if sku == text:
                exact.append(slot)
            elif folded(title).split() == words:
                same_title.append(catalogue.parents[slot])
        if not slot % PRODUCTS_PER_TURN:
            await asyncio.sleep(0)
    exact = list(dict.fromkeys(exact + same_title))
    # The catalogue may have grown during the pauses, so this can be longer than `matches`.
    parents = np.zeros(len(catalogue.parents), bool)
    parents[catalogue.parents.take(np.flatnonzero(matches))] = True
    parents[catalogue.parents.take(exact)] = False
    slots = np.flatnonzero(parents)
    negated_sales = -catalogue.totals[slots, SALES]
    best = (
        np.argpartition(negated_sales, most)[:most] if len(slots) > most else np.arange(len(slots))
    )
    found = [*exact, *slots[best[negated_sales[best].argsort(kind="stable")]].tolist()]
    return Found(
        [catalogue.ids[slot] for slot in found[:most]], len(exact) + len(slots), len(exact)
    )


async def search_labels(catalogue: Catalogue, text: str, most: int) -> list[FoundLabel]:
    """The categories, brands and tags that hold every word, the shortest first."""
    categories: set[str] = set()
    tags: set[str] = set()
    brands: set[str | None] = set()
    for slot in range(len(catalogue.ids)):
        entry = catalogue.entries[slot]
        categories.update(entry.categories)
        tags.update(entry.tags)
        brands.add(entry.brand)
        if not slot % PRODUCTS_PER_TURN:
            await asyncio.sleep(0)
    labels = {FoundLabel("category", level) for path in categories for level in enclosing(path)}
    labels |= {FoundLabel("brand", name) for name in brands if name}
    labels |= {FoundLabel("tag", name) for name in tags}
    words = folded(text).split()[:MOST_WORDS]
    found = [each for each in labels if all(map(folded(each.name).__contains__, words))]
    return sorted(found, key=lambda each: (len(each.name), each))[:most]
