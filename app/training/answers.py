"""The held-out events that each list learns from, as queries with their right answers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Floats, Ints, Mask
from app.engine.jit import kernel
from app.engine.sparse import SparseRows, best_first
from app.model.event_weights import CART, PURCHASE, VIEW, excludes
from app.model.history import COLUMNS, KIND, NONE, PRODUCT, UNDATED, History
from app.model.pipeline import Answers, Pipeline
from app.model.related import CLEARLY_ALIKE
from app.model.reorder import SAME_TRIP
from app.model.request import Query
from app.training.splits import Split
from app.training.tables.content import Content
from app.training.tables.cooccurrence import in_sequence
from app.training.tables.orders import in_most_orders, in_orders
from app.training.timeline import runs

NO_PRODUCTS = np.zeros(0, np.int32)
NO_HISTORY = History(np.zeros((0, COLUMNS), np.int64))
_MOST_QUERIES_EACH = 10
_FIRST_STEP_SHARE = 0.15
"""About the largest share of queries with no history, since those are all the same query."""
_ON_A_PAGE_SHARE = 0.1
_STEPS_AHEAD = 3
_MOST_CONTEXT = 3
_TRIPS_AHEAD, _TRIP_DISCOUNT = 4, 0.7
_PARTNERS, _FEWEST_PAGES = 10, 30


class Example(NamedTuple):
    """What a list would have been asked at one moment, and what it should have held."""

    subject: int
    """The shopper, or for a list about a product, that product."""
    query: Query
    targets: Ints
    gains: Floats
    ignored_kind: int = NONE
    """Variety puts this kind last, so its products are neither right nor wrong answers."""


def examples_of(
    pipeline: Pipeline, split: Split, content: Content, seed: int, discount: float = 0.3
) -> Iterator[Example]:
    """The most informative come first. A later step counts `discount` times as much as the last."""
    rng = np.random.default_rng(seed)
    match pipeline.answers:
        case Answers.NEXT_STEPS | Answers.REST_OF_ORDER:
            return _next_steps(pipeline, split, rng, discount)
        case Answers.REORDERS:
            return _reorders(split, rng)
        case Answers.ALTERNATIVES:
            return _pages(_alternatives(split, content), split, rng)
        case Answers.COMPLEMENTS:
            taxonomy = content.catalogue.taxonomy
            mislead = taxonomy.has_broad_kinds or content.has_themes
            kinds = np.where(taxonomy.is_guessed | mislead, NONE, taxonomy.kinds)
            pages = _pages(_complements(split, kinds), split, rng)
            return (each._replace(ignored_kind=kinds.item(each.subject)) for each in pages)


def _alternatives(split: Split, content: Content) -> Callable[[int], tuple[Ints, Floats]]:
    """The pages that visitors opened next or, in a shop with no views, what was bought next.

    A next purchase is as often a complement, so it counts only if the catalogue shows the two
    products to be alike, and then by how alike they are.
    """
    viewed = _taken_next(split, np.isin(split.whole.kinds, (VIEW, CART)))
    if np.count_nonzero(viewed.lengths) >= _FEWEST_PAGES:
        return partial(_shares, viewed)
    bought = _taken_next(split, True)

    def answers(product: int) -> tuple[Ints, Floats]:
        targets, gains = _shares(bought, product)
        index = content.catalogue.content
        if not len(targets) or not len(index.vectors.row(product)[0]):
            return targets, gains
        similarities = index.around(product).similarities[targets]
        is_alike = similarities > CLEARLY_ALIKE
        return targets[is_alike], (gains * similarities**3)[is_alike]

    return answers


def _complements(split: Split, kinds: Ints) -> Callable[[int], tuple[Ints, Floats]]:
    """The partners of other kinds in orders or, in a shop with no baskets, in sequence."""
    if split.whole.has_baskets:
        lines = split.whole.part(split.held_out & (split.whole.kinds == PURCHASE))
        counts = in_orders(lines, np.full(lines.product_count, _PARTNERS))
        partners = counts.beyond_chance(~in_most_orders(lines))
    else:
        partners = _taken_next(split, True)
    own, other = kinds[partners.row_numbers], kinds[partners.columns]
    values = partners.values * ((own != other) | (own == NONE))
    return partial(_shares, best_first(partners.row_numbers, partners.columns, values, len(kinds)))


def _shares(partners: SparseRows, product: int) -> tuple[Ints, Floats]:
    targets, values = partners.row(product)
    return targets, values / values.sum()


def _pages(
    answers: Callable[[int], tuple[Ints, Floats]], split: Split, rng: np.random.Generator
) -> Iterator[Example]:
    """Each product is one query, so that the long tail counts as much as the best sellers."""
    for product in rng.permutation(np.flatnonzero(split.known)).tolist():
        targets, gains = answers(product)
        if (is_known := split.known[targets]).any():
            query = Query(NO_HISTORY, NO_PRODUCTS, np.array([product], np.int32))
            yield Example(product, query, targets[is_known], gains[is_known])


def _taken_next(split: Split, among: Mask | bool) -> SparseRows:
    """For each product, the held-out events that lie closest to its own."""
    whole = split.whole
    rows = (
        among & (whole.sample_weights > 0) & np.isin(whole.shoppers, whole.shoppers[split.held_out])
    )
    return in_sequence(whole, rows, np.full(whole.product_count, _PARTNERS), split.held_out)


def _next_steps(
    pipeline: Pipeline, split: Split, rng: np.random.Generator, discount: float
) -> Iterator[Example]:
    """A query for the start of each held-out step, whose targets are that step and the next few."""
    timeline, known, is_basket = split.whole, split.known, pipeline.answers is Answers.REST_OF_ORDER
    products, step, shopper = timeline.products, timeline.by_step, timeline.by_shopper
    begins = _query_rows(split, is_basket, rng)
    page_sizes = rng.integers(1, _MOST_CONTEXT + 1, len(begins))
    on_a_page = (rng.random(len(begins)) < _ON_A_PAGE_SHARE) | is_basket
    discounts = np.float32(discount) ** np.arange(_STEPS_AHEAD, dtype=np.float32)
    for begin, size, is_on_a_page in zip(map(int, begins), page_sizes, on_a_page, strict=True):
        first, last = shopper.starts[shopper.numbers[begin] :][:2].tolist()
        next_steps = step.starts[step.numbers[begin] :][: _STEPS_AHEAD + 1].tolist()
        step_end, targets_end = next_steps[1], min(next_steps[-1], last)
        history, page = timeline.history(begin if is_basket else first, begin), NO_PRODUCTS
        if is_on_a_page and step_end - begin > 1:
            page = rng.permutation(products[begin:step_end])[: min(size, step_end - begin - 1)]
            targets_end = step_end
        elif is_basket:
            # A shop without baskets still has products that go together: those taken in a row.
            before = slice(max(first, begin - size), begin)
            page = products[before][timeline.event_weights[before] > 0]
        page = page[known[page]]
        if is_basket and not len(page):
            continue
        if is_basket and begin == first and rng.random() < 0.5:
            # This is a first-time shopper whose order is coming in line by line.
            history = timeline.history(begin, begin + len(page))
            history[:, PRODUCT], page = page, NO_PRODUCTS
        coming = slice(begin, targets_end)
        steps_ahead = step.numbers[coming] - step.numbers[begin]
        gains = timeline.sample_weights[coming] * discounts.take(steps_ahead)
        query = Query(history, history[:, PRODUCT].astype(np.int32), page)
        listable = _listable(history, page, pipeline.allows_repeats, known, products[coming], gains)
        if len(targets := products[coming][listable]):
            subject = int(timeline.shoppers[begin])
            yield Example(subject, query, targets, gains[listable])


def _query_rows(split: Split, is_basket: bool, rng: np.random.Generator) -> Ints:
    """The first rows of the steps to ask about: every shopper's first step, then their second."""
    timeline = split.whole
    begins, sizes = timeline.by_step.starts[:-1], np.diff(timeline.by_step.starts)
    wanted = split.held_out[begins] & (timeline.sample_weights[begins] > 0.01)
    baskets = wanted & (sizes > 1)
    of_baskets = is_basket and baskets.sum() >= np.clip(wanted.sum() / 10, 1, 200)
    begins = begins[baskets if of_baskets else wanted]
    turns = runs(timeline.shoppers[begins]).places
    # An order says more than a view, so it goes before the views of a few turns earlier.
    priority = turns + rng.random(len(begins)) + 4 * (1 - timeline.sample_weights[begins])
    kept = np.ones(len(begins), bool)
    if not of_baskets:
        first_steps = np.flatnonzero(begins == timeline.by_shopper.first[begins])
        kept[rng.permutation(first_steps)[int(_FIRST_STEP_SHARE * len(begins)) :]] = False
    order = np.flatnonzero(kept)
    order = order[np.lexsort((priority[order], timeline.shoppers[begins[order]]))]
    order = order[runs(timeline.shoppers[begins[order]]).places < _MOST_QUERIES_EACH]
    return begins[order[np.argsort(priority[order])]]


@kernel
def _listable(
    history: History, page: Ints, allow_repeats: bool, known: Mask, products: Ints, gains: Floats
) -> Mask:
    """Marks the first occurrence of each of the coming `products` that a list could hold.

    It also sets the history's unknown products to NONE, as serving does.
    """
    excluded = np.zeros(len(known), np.bool_)
    for product in page:
        excluded[product] = True
    for row in range(len(history)):
        product = history[row, PRODUCT]
        excluded[product] |= excludes(history[row, KIND], allow_repeats)
        if not known[product]:
            history[row, PRODUCT] = NONE
    listable = np.zeros(len(products), np.bool_)
    for n, product in enumerate(products):
        if gains[n] > 0 and known[product] and not excluded[product]:
            listable[n] = excluded[product] = True
    return listable


def _reorders(split: Split, rng: np.random.Generator) -> Iterator[Example]:
    """For held-out trips in random order: at some moment since the trip before, what is needed?"""
    is_kept = (split.whole.kinds == PURCHASE) & (split.whole.users != NONE)
    purchases = split.whole.part(is_kept)
    times, shopper = purchases.times, purchases.by_shopper
    begins = purchases.by_step.starts[:-1]
    is_later_trip = (times[begins] - times[begins - 1] > SAME_TRIP) | (times[begins] == UNDATED)
    begins = begins[is_later_trip & (shopper.places[begins] > 0)]
    asked = np.flatnonzero(split.held_out[is_kept][begins])
    asked = asked[runs(purchases.shoppers[begins[asked]]).places < _MOST_QUERIES_EACH]
    for trip in rng.permutation(asked):
        bounds = begins[trip : trip + 1 + _TRIPS_AHEAD].tolist()
        begin = bounds[0]
        first, last = shopper.starts[shopper.numbers[begin] :][:2].tolist()
        own = purchases.products[first:begin]
        soonest: dict[int, int] = {}
        for ahead, (start, end) in enumerate(islice(pairwise([*bounds, last]), _TRIPS_AHEAD)):
            coming = purchases.products[start : min(end, last)].tolist()
            soonest = dict.fromkeys(coming, ahead) | soonest
        if reordered := sorted(soonest.keys() & own.tolist()):
            targets = np.array(reordered, np.int32)
            gains = np.array([_TRIP_DISCOUNT ** soonest[each] for each in reordered], np.float32)
            now = int(rng.integers(times[begin - 1] or times[begin], times[begin], endpoint=True))
            query = Query(purchases.history(first, begin), own, NO_PRODUCTS, now)
            yield Example(int(purchases.shoppers[begin]), query, targets, gains)
