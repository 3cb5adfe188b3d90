"""The links from each product to others, and the graph embeddings that follow from them."""

import numpy as np

from app.engine.arrays import Codes, Floats, Ints, Longs, Mask
from app.engine.cooccurrence import Entries, neighbours
from app.engine.jit import kernel
from app.engine.sparse import SparseRows
from app.model.event_weights import CART, PURCHASE, VIEW
from app.model.tables import CONTENT_LINKS, LINK_TABLES, NEXT_LINKS, TOGETHER_LINKS
from app.training.tables.ease import windowed_ease
from app.training.tables.orders import in_most_orders, in_orders
from app.training.timeline import Timeline, runs, sample_weights_of, sums_by

_FARTHEST_STEP = 8
_WINDOW = 64
"""An event co-occurs with at most so many events on either side."""
_BACKWARDS = 0.5
"""The weight of a link to an earlier product."""
MOST_LINKS, _FULLY_LINKED = 100, 6_000
"""Products beyond so many best sellers keep fewer links, which bounds the model's size."""
_MOST_VIEWED = 24
_GRAPH_WIDTH = 32
_GRAPH_WEIGHTS = {NEXT_LINKS: 1, TOGETHER_LINKS: 1, CONTENT_LINKS: 0.5}


def links_of(timeline: Timeline, content_links: SparseRows) -> SparseRows:
    """All link tables as one, with each product's rows next to each other."""
    # Views of a product that lead up to its purchase, or to a reload, are one event.
    is_repeated = (np.diff(timeline.products) == 0) & (np.diff(timeline.shoppers) == 0)
    is_lead_up = np.append(is_repeated, False)[: len(timeline)] & (timeline.kinds != PURCHASE)
    kept = (timeline.sample_weights > 0.001) & ~is_lead_up
    sales = np.bincount(timeline.products[kept], minlength=timeline.product_count)
    ranks = np.argsort(np.argsort(-sales, kind="stable"))
    lengths = (MOST_LINKS * np.minimum(_FULLY_LINKED / (ranks + 1), 1) ** 0.5 + 0.5).astype(int)
    lines = timeline.part(kept & (timeline.kinds == PURCHASE))
    is_target = ~in_most_orders(lines)
    if timeline.has_baskets:
        together = in_orders(lines, lengths).beyond_chance(is_target)
    else:
        together = windowed_ease(timeline, ranks)
    following = in_sequence(timeline, kept, lengths, is_target[timeline.products])
    tables = {NEXT_LINKS: following, TOGETHER_LINKS: together, CONTENT_LINKS: content_links}
    return _interleaved([tables[number] for number in range(LINK_TABLES)])


def viewed_links_of(timeline: Timeline) -> SparseRows:
    """Empty in a shop that has only browsing, where they would repeat the NEXT links."""
    is_browsing = np.isin(timeline.kinds, (VIEW, CART))
    rows = is_browsing & (timeline.sample_weights > 0.001) & ~is_browsing.all()
    return in_sequence(timeline, rows, np.full(timeline.product_count, _MOST_VIEWED))


def in_sequence(
    timeline: Timeline,
    rows: Mask,
    longest: Longs,
    is_target: Mask | None = None,
    is_forward: bool = False,
) -> SparseRows:
    """How often two products lie in nearby steps of one shopper, discounted for popularity.

    Only the `rows` count. They are not made a timeline of their own, which would take much memory.
    """
    products = timeline.products[rows]
    as_source, as_target = _discounted(timeline, rows, products)
    if is_target is not None:
        as_target *= is_target[rows]
    first, last, steps = _windows(timeline.steps[rows], timeline.shoppers[rows])
    gaps = np.arange(-_FARTHEST_STEP, _FARTHEST_STEP + 1)
    by_gap = np.where(gaps < 0, 0 if is_forward else _BACKWARDS, gaps > 0) / np.maximum(
        abs(gaps), 1
    )
    entries = Entries(products, as_source, as_target, first, last, steps, by_gap.astype(np.float32))
    return neighbours(entries, longest)


def _discounted(timeline: Timeline, rows: Mask, products: Ints) -> tuple[Floats, Floats]:
    """Weights over the product's count: to the power of 0.8 as a source, and 0.2 as a target."""
    event_weights = timeline.event_weights[rows]
    weights = sample_weights_of(timeline.kinds[rows], event_weights, runs(timeline.shoppers[rows]))
    # A view shows nearly as well as a purchase which products belong together.
    weights *= event_weights ** np.float32(-0.75)
    counts = sums_by(products, weights, timeline.product_count) + 2
    return weights * (counts**-0.8)[products], weights * (counts**-0.2)[products]


@kernel
def _windows(steps: Ints, shoppers: Ints) -> tuple[Ints, Ints, Ints]:
    """The range of events near each, and `steps`, which are renumbered in place to leave no gap."""
    number, previous = 0, -1
    for n in range(len(steps)):
        number += steps[n] != previous
        steps[n], previous = number, steps[n]
    first, last, begin, end = np.empty_like(steps), np.empty_like(steps), 0, 0
    for n in range(len(steps)):
        begin = max(begin, n - _WINDOW)
        while shoppers[begin] != shoppers[n] or steps[n] - steps[begin] > _FARTHEST_STEP:
            begin += 1
        while end < min(len(steps), n + _WINDOW + 1):
            if shoppers[end] != shoppers[n] or steps[end] - steps[n] > _FARTHEST_STEP:
                break
            end += 1
        first[n], last[n] = begin, end
    return first, last, steps


def table_of_each(lengths: Ints) -> Codes:
    """Each link's table, given the lengths of the interleaved rows."""
    return np.repeat(np.resize(np.arange(LINK_TABLES, dtype=np.int8), len(lengths)), lengths)


def _interleaved(tables: list[SparseRows]) -> SparseRows:
    lengths = np.column_stack([table.lengths for table in tables]).ravel()
    table_of_entry = table_of_each(lengths)
    columns, values = np.empty(lengths.sum(), np.int32), np.empty(lengths.sum(), np.float32)
    for number, table in enumerate(tables):
        entries = table_of_entry == number
        columns[entries], values[entries] = table.columns, table.values
    return SparseRows.from_lengths(lengths, columns, values)


def graph_embeddings(links: SparseRows, directions: Floats) -> Floats:
    """Place products so that those with the same links lie close.

    This is two rounds of power iteration on the normalised links, from the factors' directions.
    It places a rarely bought product by its neighbours, where its own factors are mostly noise.
    """
    count = len(directions)
    by_table = np.array([_GRAPH_WEIGHTS[number] for number in range(LINK_TABLES)], np.float32)
    weights = np.sqrt(links.values) * np.repeat(np.tile(by_table, count), links.lengths)
    graph = SparseRows(links.starts[::LINK_TABLES].copy(), links.columns, weights).to_csr(count)
    roots = np.sqrt(graph @ np.ones((count, 1), np.float32) + np.float32(1e-3))
    # Every connected graph has this leading eigenvector, so it tells nothing and is taken out.
    trivial = roots / np.linalg.norm(roots)
    vectors: Floats = directions[:, :_GRAPH_WIDTH] * roots
    vectors -= trivial * (trivial.T @ vectors)
    for _ in range(2):
        values, basis = np.linalg.eigh(vectors.T @ vectors)
        vectors = vectors @ (basis / np.sqrt(np.maximum(values, 1e-5 * values[-1] + 1e-12)))
        vectors = graph @ (vectors / roots) / roots
        vectors -= trivial * (trivial.T @ vectors)
    return vectors
