"""Finding products by id, SKU or words, without keeping a shop page's list waiting."""

import asyncio
import re
import unicodedata

import numpy as np

from app.serving.catalogue import SALES, Catalogue

AT_ONCE = 500
"""Products looked at between two turns of the event loop."""
MOST_WORDS = 10
_ACCENTS = re.compile("[\u0300-\u036f]")


async def search(catalogue: Catalogue, text: str, most: int) -> tuple[list[str], int]:
    """The best matches, and how many there are. An exact id or SKU is first, then what sells."""
    words = _plain(text).split()[:MOST_WORDS]
    is_match = np.zeros(len(catalogue.ids), bool)
    exact = [catalogue.slots[text]] if text in catalogue.slots else []
    for start in range(0, len(is_match), AT_ONCE):
        matches = []
        for slot in range(start, min(start + AT_ONCE, len(is_match))):
            entry = catalogue.ids[slot]
            if product := catalogue.products[slot]:
                entry = f"{entry} {product.sku or ''} {product.title or ''}"
                if product.sku == text and len(exact) < most:
                    exact.append(slot)
            if all(map(_plain(entry).__contains__, words)):
                matches.append(slot)
        is_match[catalogue.heads.take(matches)] = True
        await asyncio.sleep(0)
    is_match[catalogue.heads.take(exact)] = False
    slots = np.flatnonzero(is_match)
    unsold = -catalogue.totals[slots, SALES]
    best = np.argpartition(unsold, most)[:most] if len(slots) > most else np.arange(len(slots))
    found = [*dict.fromkeys(exact), *slots[best[unsold[best].argsort(kind="stable")]].tolist()]
    return [catalogue.ids[slot] for slot in found[:most]], len(set(exact)) + len(slots)


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
