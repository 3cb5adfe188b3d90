"""Finding products by id, SKU or words. A search pauses often, so that the shop's calls go on."""

import asyncio
import html
import re
from collections import defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from itertools import batched
from typing import NamedTuple

import numpy as np

from app.domain.folding import folded
from app.domain.products import enclosing
from app.serving.state.catalogue import SALES, Catalogue

PRODUCTS_PER_TURN = 500
"""How many products are searched before the event loop gets a turn."""
MOST_WORDS = 10
LEAST_LIKENESS = 0.72
"""Of a mistyped word to the right one. It allows two swapped letters in a word of four."""
_MARKS = re.compile(
    "[-'\"`\u00b4\u02b9-\u02bc\u2018-\u201f\u2032\u2033\u00ab\u00bb\u2039\u203a\u2010-\u2015\u2212"
    "\u00ad\u200b-\u200f\u2060\ufeff\u2122\u00ae\u00a9]|[,;:!?.](?!\\w)|[()]"
)
"""Apostrophes, quotes, dashes, unseen characters, trade marks and a sentence's punctuation. People
type these in several forms or not at all, so a search passes over them."""


class Found(NamedTuple):
    ids: list[str]
    total: int
    exact: int
    """How many have the text as their whole id, SKU or title. They come first in `ids`."""
    variant: str | None = None
    """The only match, if that is a variant."""


class FoundLabel(NamedTuple):
    kind: str
    """`category`, `brand` or `tag`."""
    name: str


def _plain(text: str) -> str:
    """Shops send titles with HTML's entities in them, and sizes with a multiplication sign."""
    return folded(_MARKS.sub("", html.unescape(text)).replace("\u00d7", "x"))


async def search(catalogue: Catalogue, text: str, most: int) -> Found:
    """Exact matches come first, and then the parents of the other matches, best sellers first."""
    words = _plain(text).split()
    needed = words[:MOST_WORDS] or [text]
    exact = [catalogue.slots[text]] if text in catalogue.slots else []
    same_title: list[int] = []
    matches = np.zeros(len(catalogue.ids), bool)
    for slot in range(len(matches)):
        entry = catalogue.entries[slot]
        sku, title = entry.sku or "", entry.title or ""
        if all(map(_plain(f"{catalogue.ids[slot]} {sku} {title}").__contains__, needed)):
            matches[slot] = True
            if sku == text:
                exact.append(slot)
            elif _plain(title).split() == words:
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
    only = int(matches.argmax()) if np.count_nonzero(matches) == 1 else None
    return Found(
        [catalogue.ids[slot] for slot in found[:most]],
        len(exact) + len(slots),
        len(exact),
        None if only is None or catalogue.parents[only] == only else catalogue.ids[only],
    )


async def suggest(catalogue: Catalogue, text: str, most: int) -> list[str]:
    """For a text that finds nothing, the products whose titles are most like it."""
    by_word: dict[str, list[int]] = defaultdict(list)
    for slot in range(len(catalogue.ids)):
        if not catalogue.deleted.item(slot):
            for word in _plain(catalogue.entries[slot].title or "").split():
                by_word[word].append(catalogue.parents.item(slot))
        if not slot % PRODUCTS_PER_TURN:
            await asyncio.sleep(0)
    words = _plain(text).split()[:MOST_WORDS]
    scores = np.zeros(len(catalogue.ids))
    for word in words:
        likeness = np.zeros_like(scores)
        for known, ratio in (await _words_like(word, by_word)).items():
            np.maximum.at(likeness, by_word[known], ratio)
        scores += likeness
    # A suggestion has about half of the words, and is nearly as good as the best one.
    least = max(LEAST_LIKENESS * max(len(words) / 2, 1), 0.85 * scores.max(initial=0))
    slots = np.flatnonzero(scores >= least)
    order = np.lexsort((-catalogue.totals[slots, SALES], -scores[slots]))
    return [catalogue.ids[slot] for slot in slots[order[:most]].tolist()]


async def _words_like(word: str, known: Iterable[str]) -> dict[str, float]:
    """Each with its likeness, which is at most 1."""
    found = {}
    for some in batched(known, PRODUCTS_PER_TURN, strict=False):
        for each in get_close_matches(word, some, len(some), LEAST_LIKENESS):
            found[each] = SequenceMatcher(None, each, word).ratio()
        await asyncio.sleep(0)
    return found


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
    words = _plain(text).split()[:MOST_WORDS] or [text]
    found = [each for each in labels if all(map(_plain(each.name).__contains__, words))]
    return sorted(found, key=lambda each: (len(each.name), each))[:most]
