"""How a model that never saw the shop's latest orders does on them, beside plain lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from app.domain.products import Product
from app.engine.arrays import Doubles, Ints, Mask
from app.model.event_weights import RATED
from app.model.history import History, Numbers
from app.model.lists import PIPELINES
from app.model.ratings import predict_ratings
from app.model.report import METHOD_TITLES
from app.training.answers import Example, examples_of
from app.training.learner import Fold, lists_by_method
from app.training.log import Log
from app.training.metrics import hit, ndcg, recall
from app.training.options import Options, Progress, Step
from app.training.ranker import fit_ranker
from app.training.ratings import fit_ratings
from app.training.splits import Split, split_latest
from app.training.tables.content import describe
from app.training.timeline import timeline_of

_MOST_QUERIES = 5_000
_FEWEST_SHOPPERS = 30
"""With fewer, the margins themselves cannot be trusted."""


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float | None
    """Half of the 95% interval. One shopper alone gives none."""


@dataclass(frozen=True)
class Figures:
    ndcg: Estimate
    recall: Estimate
    hit_rate: Estimate
    coverage: float
    """The share of the products that were in anyone's top ten."""


@dataclass(frozen=True)
class ListResult:
    questions: int
    shoppers: int
    methods: dict[str, Figures]
    lead: Estimate
    """The model's NDCG less that of the better plain list, query by query."""
    rival: str
    """That plain list."""


@dataclass(frozen=True)
class RatingResult:
    ratings: int
    rmse: Estimate
    rmse_of_mean: Estimate
    """Of predicting the shop's mean rating for everything."""


@dataclass(frozen=True)
class Evaluation:
    summary: str
    training_events: int
    test_events: int
    lists: dict[str, ListResult]
    """By the names of `LIST_TITLES`, where there was something to ask."""
    ratings: RatingResult | None


def evaluate(
    log: Log, products: Sequence[Product], options: Options, progress: Progress
) -> Evaluation:
    """Train, tuning included, on all but the latest steps, and then ask about those."""
    seed = options.seed
    split = split_latest(timeline_of(log, seed), seed, _MOST_QUERIES) if len(log) else None
    if split is None:
        return Evaluation(_summary({}), len(log), 0, {}, None)
    past = split.past
    ranker = fit_ranker(past, products, options, progress)
    progress(Step("Asking about the latest orders"))
    lists, content = {}, describe(products)
    for name, pipeline in PIPELINES.items():
        asked = list(islice(examples_of(pipeline, split, content, seed, discount=0), _MOST_QUERIES))
        # Views and middling ratings are a shopper's answers only where there is little else.
        firm = [each for each in asked if pipeline.is_about_a_product or each.gains.max() > 0.75]
        if examples := firm if len(firm) >= _FEWEST_SHOPPERS else asked:
            fold = Fold(ranker.tables, content.catalogue, split.known, examples)
            by_method = lists_by_method(pipeline, fold, ranker.scorers[name].weights)
            lists[name] = list_result(examples, by_method, split.known)
    ratings = _rate(split, options, progress)
    return Evaluation(_summary(lists), len(past), int(split.held_out.sum()), lists, ratings)


def list_result(examples: list[Example], lists: dict[str, list[Ints]], known: Mask) -> ListResult:
    """`lists` holds the model's top ten for each example, and then its baselines'."""
    figures = np.zeros((len(lists), 3, len(examples)))
    shown = np.zeros((len(lists), len(known)), bool)
    for method, tops in enumerate(lists.values()):
        for n, (top, example) in enumerate(zip(tops, examples, strict=True)):
            figures[method, :, n] = [metric(top, example) for metric in (ndcg, recall, hit)]
            shown[method, top] = True
    shoppers = np.array([example.subject for example in examples], np.int32)
    methods = {}
    for name, rows, seen in zip(lists, figures, shown, strict=True):
        gain, found, hits = (_mean(row, shoppers) for row in rows)
        methods[name] = Figures(gain, found, hits, float(seen[known].mean()))
    rival = 1 + int(figures[1:, 0].mean(axis=1).argmax())
    lead = _mean(figures[0, 0] - figures[rival, 0], shoppers)
    return ListResult(len(examples), len(np.unique(shoppers)), methods, lead, list(lists)[rival])


def _rate(split: Split, options: Options, progress: Progress) -> RatingResult | None:
    timeline = split.whole
    rows = np.flatnonzero(split.held_out & (timeline.kinds == RATED))
    if not len(rows) or (model := fit_ratings(split.past, options, progress)) is None:
        return None
    raters, starts = timeline.by_shopper.numbers[rows], timeline.by_shopper.starts
    predicted = []
    for own in np.split(rows, np.flatnonzero(np.diff(raters)) + 1):
        first = starts[timeline.by_shopper.numbers[own[0]]]
        history = timeline.history(first, own[0])[~split.held_out[first : own[0]]]
        predicted.append(predict_ratings(model, History(history), Numbers(timeline.products[own])))

    def rmse(guesses: Doubles | float) -> Estimate:
        square = _mean((timeline.ratings[rows].astype(np.float64) - guesses) ** 2, raters)
        root = square.value**0.5
        return Estimate(root, square.margin and square.margin / (2 * root))

    return RatingResult(len(rows), rmse(np.concatenate(predicted)), rmse(model.mean))


def _mean(values: Doubles, shoppers: Ints) -> Estimate:
    """One shopper's values are not independent, so the margin is from each shopper's sum."""
    mean = float(values.mean())
    sums = np.bincount(np.unique(shoppers, return_inverse=True)[1], values - mean)
    if len(sums) < 2:
        return Estimate(mean, None)
    return Estimate(mean, float(1.96 * sums.std(ddof=1) * len(sums) ** 0.5 / len(values)))


def _summary(lists: dict[str, ListResult]) -> str:
    personal = (each for name, each in lists.items() if not PIPELINES[name].is_about_a_product)
    result = next((each for each in personal if each.shoppers >= _FEWEST_SHOPPERS), None)
    if result is None:
        return "There are too few recent orders to tell how good the recommendations are."
    lead = result.lead
    if abs(lead.value) <= (lead.margin or 0):
        verdict = "too close to tell apart"
    else:
        verdict = f"so the model is clearly {'better' if lead.value > 0 else 'worse'}"
    model, rival = (result.methods[name].hit_rate.value for name in ("model", result.rival))
    plain = METHOD_TITLES[result.rival]
    return (
        f"Ten recommendations held something that the shopper chose next {model:.0%} of the time, "
        f"against {rival:.0%} for the plain list “{plain}”, {verdict}."
    )
