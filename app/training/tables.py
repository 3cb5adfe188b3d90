"""The sparse tables that link a product to others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.domain.products import Product
from app.engine.arrays import Floats, Ints, Longs
from app.engine.neighbours import Entries, Table, neighbours
from app.model.signals import TABLES, WORD_SLOTS
from app.model.terms import terms
from app.training.timeline import Timeline, runs

_MOST_WORDS = 16
_ONE = np.ones(1, np.float32)


@dataclass(frozen=True)
class Descriptions:
    """What the catalogue says, which is the same for any part of the log."""

    words: Table
    alike: Table
    prices: Floats
    """The log of each price over the shop's median, and 0 if it is unknown."""


def describe(products: Sequence[Product]) -> Descriptions:
    prices = np.array([product.price or 0 for product in products], np.float64)
    if (priced := prices > 0).any():
        prices[priced] = np.log(prices[priced] / np.median(prices[priced])).clip(-5, 5)

    vocabulary: dict[str, int] = {}
    found = [[vocabulary.setdefault(t, len(vocabulary)) for t in terms(p)] for p in products]
    owners = np.repeat(np.arange(len(products), dtype=np.int32), [len(each) for each in found])
    words = np.array([word for each in found for word in each], np.int32)
    counts = np.bincount(words)
    rarity = np.log((len(products) + 1) / counts[words]).astype(np.float32)
    # A word that only one product has links nothing. Of too many words, the rarest are kept.
    order = np.lexsort((-rarity, owners))
    order = order[counts[words[order]] > 1]
    order = order[np.arange(len(order)) - runs(owners[order]).first < _MOST_WORDS]
    owners, words, values = owners[order], words[order], rarity[order]
    values /= np.sqrt(np.bincount(owners, values**2))[owners]
    slots = (np.argsort(np.argsort(-counts, kind="stable")) % WORD_SLOTS).astype(np.int32)
    starts = np.searchsorted(owners, np.arange(len(products) + 1))

    # Among the many products that share a common word, each meets those nearest in price.
    order = np.lexsort((prices[owners], words))
    by_word = runs(words[order])
    first, last = _within(by_word.first, by_word.last, 64)
    flat = np.zeros(len(order), np.int32)
    entries = Entries(owners[order], values[order], values[order], first, last, flat, _ONE)
    alike = neighbours(entries, len(products), 40)
    sources = np.repeat(np.arange(len(products)), np.diff(alike.starts))
    alike.values[:] = (
        0.1 * alike.values**2 * np.exp(-3 * np.abs(prices[sources] - prices[alike.numbers]))
    )
    order = np.lexsort((-alike.values, sources))
    alike = Table(alike.starts, alike.numbers[order], alike.values[order])
    return Descriptions(Table(starts, slots[words], values), alike, prices.astype(np.float32))


def links_of(timeline: Timeline, alike: Table) -> Table:
    """The tables in the order of their signals, with each product's rows next to each other."""
    liked = (
        timeline.part(timeline.say > 0.001) if timeline.say.min(initial=1) <= 0.001 else timeline
    )
    step, shopper = liked.by_step, liked.by_shopper
    sizes = step.sizes
    say = timeline.say[timeline.say > 0.001]

    def fresh(half):
        return (
            0.03 + np.exp2(-np.minimum(liked.days - liked.days.min(initial=1e9), 2000) / half)
        ).astype(np.float32)

    far = 5
    gaps = np.arange(-far, far + 1)
    by_gap = (np.where(gaps > 0, 1, 0.5) * (gaps != 0) / np.maximum(np.abs(gaps), 1) ** 1).astype(
        np.float32
    )
    first = np.maximum(step.starts[np.maximum(step.numbers - far, 0)], shopper.first)
    last = np.minimum(
        step.starts[np.minimum(step.numbers + far + 1, len(step.starts) - 1)], shopper.last
    )
    following = _table(
        liked, say * sizes**-0.5, fresh(200), _within(first, last, 48), step.numbers, by_gap, 0.2
    )
    flat = np.zeros(len(liked), np.int32)
    together = _table(
        liked, say * sizes**-0.2, fresh(40), _within(step.first, step.last, 64), flat, _ONE, 0.2
    )
    peers = _table(
        liked,
        say * shopper.sizes**-0.25,
        fresh(1e4),
        _within(shopper.first, shopper.last, 40),
        flat,
        _ONE,
        0.5,
    )
    return _interleaved([following, together, alike, peers])


def _within(first: Ints, last: Ints, reach: int) -> tuple[Ints, Ints]:
    """Narrow each entry's range to `reach` either side, so a huge order does not cost n²."""
    places = np.arange(len(first), dtype=np.int32)
    return np.maximum(first, places - reach), np.minimum(last, places + reach + 1)


def _table(
    timeline: Timeline,
    weights: Floats,
    fresh: Floats,
    ranges: tuple[Ints, Ints],
    steps: Ints,
    by_gap: Floats,
    pop: float,
) -> Table:
    """Co-occurrences over count^0.8 of the source and count^0.2 of the target."""
    products = timeline.products
    counts = (np.bincount(products, weights * fresh, timeline.product_count) + 2).astype(np.float32)
    gives, takes = (
        weights * fresh * (counts ** (pop - 1))[products],
        weights * (counts**-pop)[products],
    )
    entries = Entries(products, gives, takes, *ranges, steps, by_gap)
    return neighbours(entries, timeline.product_count, 100)


def _interleaved(tables: list[Table]) -> Table:
    lengths = np.column_stack([np.diff(table.starts) for table in tables])
    starts: Longs = np.append(0, np.cumsum(lengths))
    numbers, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
    for column, table in enumerate(tables):
        places = np.repeat(starts[column:-1:TABLES] - table.starts[:-1], lengths[:, column])
        places += np.arange(len(places))
        numbers[places], values[places] = table.numbers, table.values
    return Table(starts, numbers, values)
