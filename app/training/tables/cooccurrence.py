"""The links from each product to others, and the graph embeddings that follow from them."""

import numpy as np

from app.engine.arrays import Floats, Longs, Mask
from app.engine.cooccurrence import Entries, neighbours, within
from app.engine.sparse import SparseRows
from app.model.event_weights import CART, PURCHASE, VIEW
from app.model.tables import CONTENT_LINKS, LINK_TABLES, NEXT_LINKS, TOGETHER_LINKS
from app.training.tables.ease import windowed_ease
from app.training.tables.orders import in_most_orders, in_orders
from app.training.timeline import Timeline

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
    liked = timeline if kept.all() else timeline.part(kept)
    sales = np.bincount(liked.products, minlength=liked.product_count)
    ranks = np.argsort(np.argsort(-sales, kind="stable"))
    lengths = (MOST_LINKS * np.minimum(_FULLY_LINKED / (ranks + 1), 1) ** 0.5 + 0.5).astype(int)
    lines = liked.part(liked.kinds == PURCHASE)
    is_target = ~in_most_orders(lines)
    if timeline.has_baskets:
        together = in_orders(lines, lengths).beyond_chance(is_target)
    else:
        together = windowed_ease(timeline, ranks)
    following = in_sequence(liked, lengths, is_target[liked.products])
    tables = {NEXT_LINKS: following, TOGETHER_LINKS: together, CONTENT_LINKS: content_links}
    return _interleaved([tables[number] for number in range(LINK_TABLES)])


def viewed_links_of(timeline: Timeline) -> SparseRows:
    """Empty in a shop that has only browsing, where they would repeat the NEXT links."""
    is_browsing = np.isin(timeline.kinds, (VIEW, CART))
    browsing = timeline.part(is_browsing & (timeline.sample_weights > 0.001) & ~is_browsing.all())
    return in_sequence(browsing, np.full(timeline.product_count, _MOST_VIEWED))


def in_sequence(
    events: Timeline, longest: Longs, is_target: Mask | bool = True, is_forward: bool = False
) -> SparseRows:
    """How often two products lie in nearby steps of one shopper, discounted for popularity.

    The divisor is the source's count to the power of 0.8 times the target's to that of 0.2.
    """
    products, step, shopper = events.products, events.by_step, events.by_shopper
    # A view shows nearly as well as a purchase which products belong together.
    weights = events.sample_weights * events.event_weights ** np.float32(-0.75)
    counts = events.per_product(weights) + 2
    as_source = weights * (counts**-0.8)[products]
    as_target = weights * (counts**-0.2)[products] * is_target

    first = step.starts.take(step.numbers - _FARTHEST_STEP, mode="clip")
    last = step.starts.take(step.numbers + _FARTHEST_STEP + 1, mode="clip")
    window = within(np.maximum(first, shopper.first), np.minimum(last, shopper.last), _WINDOW)
    gaps = np.arange(-_FARTHEST_STEP, _FARTHEST_STEP + 1)
    by_gap = np.where(gaps < 0, 0 if is_forward else _BACKWARDS, gaps > 0) / np.maximum(
        abs(gaps), 1
    )
    entries = Entries(
        products, as_source, as_target, *window, step.numbers, by_gap.astype(np.float32)
    )
    return neighbours(entries, longest)


def _interleaved(tables: list[SparseRows]) -> SparseRows:
    lengths = np.column_stack([table.lengths for table in tables]).ravel()
    table_of_entry = np.repeat(
        np.resize(np.arange(LINK_TABLES, dtype=np.int8), len(lengths)), lengths
    )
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
