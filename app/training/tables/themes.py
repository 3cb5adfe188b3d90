"""Whether a shop files its products by theme, as "Coffee" holds a kettle, a grinder and filters."""

from collections.abc import Sequence

import numpy as np

from app.domain.products import Product
from app.model.event_weights import PURCHASE
from app.model.history import NONE
from app.model.taxonomy.taxonomy import Taxonomy
from app.model.taxonomy.words import words
from app.training.tables.orders import in_most_orders, in_orders, of_two_customers
from app.training.timeline import Timeline

_FEWEST_PAIRS, _MOST_PAIRS = 20, 1_000
_LATEST_LINES = 200_000
_LEAST_SHARE = 0.4
"""Where categories are kinds, hardly any product is like that."""


def has_themes(timeline: Timeline, products: Sequence[Product], taxonomy: Taxonomy) -> bool:
    """Whether many products' closest partner is in their own category, yet is another thing."""
    if not timeline.has_baskets or taxonomy.has_broad_kinds:
        return False
    lines = timeline.part(np.flatnonzero(timeline.kinds == PURCHASE)[-_LATEST_LINES:])
    counts = in_orders(lines, np.full(lines.product_count, 4))
    closest = counts.beyond_chance(~in_most_orders(lines)).first_of_each_row(1)
    kinds = np.where(taxonomy.is_guessed, NONE, taxonomy.kinds)
    is_telling = of_two_customers(lines, closest) & (kinds[closest.row_numbers] != NONE)
    pairs = np.column_stack((closest.row_numbers, closest.columns))[is_telling]
    in_a_theme = [
        kinds[one] == kinds[other] and _differ(products[one].title, products[other].title)
        for one, other in pairs[:: len(pairs) // _MOST_PAIRS + 1].tolist()
    ]
    return len(pairs) >= _FEWEST_PAIRS and bool(np.mean(in_a_theme) > _LEAST_SHARE)


def _differ(one: str | None, other: str | None) -> bool:
    """Whether both titles have several words, and none in common."""
    first, second = ({w for w in words(title or "") if w.isalpha()} for title in (one, other))
    return min(len(first), len(second)) > 1 and first.isdisjoint(second)
