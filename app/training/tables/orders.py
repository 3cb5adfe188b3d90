"""Which products share orders more often than chance explains."""

from dataclasses import dataclass

import numpy as np

from app.engine.arrays import Floats, Longs, Mask
from app.engine.cooccurrence import Entries, met_by_two, neighbours, within
from app.engine.sparse import SparseRows, best_first
from app.training.timeline import Timeline

_SHRINKAGE = 2
"""Added to every product's count, so that two rare products that co-occur once say little."""
_REACH = 128
_NEARLY_ALL = 0.75


@dataclass(frozen=True)
class OrderCounts:
    """For each product's best partners, the weighted count of shared orders, and that by chance."""

    pairs: SparseRows
    expected: Floats
    norms: Floats
    """The square root of each product's own count."""

    def beyond_chance(self, is_target: Mask) -> SparseRows:
        return self.cosines((self.pairs.values - self.expected) * is_target[self.pairs.columns])

    def cosines(self, counts: Floats) -> SparseRows:
        """Of `counts`, one for each pair. Only positive ones stay."""
        rows = self.pairs.row_numbers
        values = counts / (self.norms[rows] * self.norms[self.pairs.columns])
        return best_first(rows, self.pairs.columns, values, len(self.norms))


def in_orders(lines: Timeline, longest: Longs) -> OrderCounts:
    """A pair counts less in a large order, and less each time that one customer repeats it."""
    by_order, products = lines.by_step, lines.products
    weights: Floats = lines.event_weights * (by_order.sizes * lines.repeats) ** np.float32(-0.25)
    first, last = within(by_order.first, by_order.last, _REACH)
    norms: Floats = np.sqrt(lines.per_product(weights * weights) + np.float32(_SHRINKAGE))
    same_step = np.ones(1, np.float32)
    entries = Entries(
        products, weights, weights / norms[products], first, last, lines.steps, same_step
    )
    found = neighbours(entries, longest)
    # By chance, two products would meet in proportion to how many other lines each one meets.
    running = np.append(0, np.cumsum(weights, dtype=np.float64))
    company = lines.per_product(weights * (running[last] - running[first] - weights))
    total = max(float(company.sum()), 1e-9)
    expected = company[found.row_numbers] * company[found.columns] / total
    pairs = found._replace(values=found.values * norms[found.columns])
    return OrderCounts(pairs, expected, norms)


def of_two_customers(lines: Timeline, pairs: SparseRows) -> Mask:
    """For each pair of products, whether at least two customers have had both in one order."""
    first, last = within(lines.by_step.first, lines.by_step.last, _REACH)
    return met_by_two(lines.products, lines.shoppers, first, last, pairs)


def in_most_orders(lines: Timeline) -> Mask:
    """Marks a product such as a carrier bag, which goes with nothing in particular."""
    counts = np.bincount(lines.products, minlength=lines.product_count)
    is_common = counts > _NEARLY_ALL * len(lines.by_step.starts)
    # In a shop of two or three products, each may well be in most orders.
    found: Mask = is_common & (counts > 2 * np.median(counts))
    return found
