"""What training fits for the features to be read from.

A row is a product's number. `embeddings`, `items`, `gaps` and `shopper_counts` end with one more
row, for a product that the model does not know, so they can be indexed with NONE.
"""

from dataclasses import dataclass
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Codes, Floats
from app.engine.jit import inlined
from app.engine.simd import WIDTH, prefetch
from app.engine.sparse import SparseRows
from app.model.clock import Clock

NEXT_LINKS, TOGETHER_LINKS, CONTENT_LINKS = range(LINK_TABLES := 3)
UNKNOWN_GAP = np.array([[np.log(60), 0.05]], np.float32)


class Names(IntEnum):
    """The features of one group. Their values number the rows of its matrix."""

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[int]) -> int:
        return count


class Item(Names):
    """The features that are the same for every request. `training.tables.items` defines them."""

    SURGE = auto()
    TREND = auto()
    SEASON = auto()
    SHOPPER_COUNT = auto()
    REPEAT_RATE = auto()
    AGE = auto()
    MEAN_RATING = auto()
    FACTOR_NORM = auto()


class Arrays(NamedTuple):
    """The tables that kernels read."""

    factors: Floats
    eigenvalues: Floats
    regularization: float
    alpha: float
    """These four solve a shopper's own factors, as ALS would."""
    embeddings: Codes
    """The direction of a product's factors, followed by its graph embedding."""
    links: SparseRows
    """A product's strongest links in each table, in row `LINK_TABLES * product + table`."""
    items: Floats
    """A column for each `Item` feature."""
    coldness: Floats
    """From 1 for a product that hardly anybody has chosen, to 0 once its own sales say enough."""
    clock: Clock
    lowest_rating: float
    highest_rating: float


class Exposure(NamedTuple):
    """See `training.exposure`."""

    handicaps: Floats
    """What a product's score loses for a heavy customer."""
    heavy_events: int
    """The length of a heavy customer's history, at least."""


NO_HANDICAPS = Exposure(np.zeros(0, np.float32), 0)


@dataclass(frozen=True)
class Tables:
    arrays: Arrays
    viewed: SparseRows
    """The NEXT links among views alone, which a long history of orders would otherwise drown."""
    gaps: Floats
    """The log of the usual days between a shopper's purchases of the product, and how many of one
    shopper's own gaps that estimate is worth."""
    shopper_counts: Floats
    kind_rows: dict[str, int]
    """By `Taxonomy.shelf_of`, a kind's row in `kind_partners`."""
    kind_partners: SparseRows
    """The best sellers of the kinds of product that share orders with a kind."""
    has_themes: bool = False
    """Whether a category holds things that complete each other, rather than one kind of thing."""
    exposure: Exposure = NO_HANDICAPS


@inlined
def squashed(value: np.float32) -> np.float32:
    """A sum of links as a feature: about ln(1 + 300x).

    It is read off the bits of the float, because the library's log does not vectorise.
    """
    bits = np.float32(np.float32(1) + np.float32(300) * value).view(np.int32)
    return np.float32(np.int32(bits - np.int32(127 << 23))) * np.float32(0.6931472 / (1 << 23))


@inlined
def fetch_links(links: SparseRows, first: int, count: int) -> None:
    """Ask memory for these links ahead of their use, so that the waits for many rows overlap."""
    for link in range(first, first + count + WIDTH - 1, WIDTH):
        prefetch(links.columns, link)
        prefetch(links.values, link)


def empty_tables() -> Tables:
    """The tables of a shop that has no model yet."""
    nothing = np.zeros(0, np.float32)
    no_rows = SparseRows(np.zeros(1, np.int32), np.zeros(0, np.int32), nothing)
    arrays = Arrays(
        factors=np.zeros((0, 0), np.float32),
        eigenvalues=nothing,
        regularization=0.0,
        alpha=0.0,
        embeddings=np.zeros((1, 0), np.int8),
        links=no_rows,
        items=np.zeros((1, len(Item)), np.float32),
        coldness=nothing,
        clock=np.zeros((0, 3), np.int64),
        lowest_rating=0.0,
        highest_rating=0.0,
    )
    return Tables(arrays, no_rows, UNKNOWN_GAP, np.zeros(1, np.float32), {}, no_rows)
