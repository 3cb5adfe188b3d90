"""Learn every list's weights from the shop's own held-out events.

The budgets count events and queries rather than seconds, so a seed gives one result.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Floats
from app.engine.threads import meanwhile, over_ranges
from app.model.lists import PIPELINES
from app.model.pipeline import Weights
from app.model.ranker import FactorSettings
from app.model.report import Check
from app.model.tables import Tables
from app.training.answers import examples_of
from app.training.learner import Fold, learn
from app.training.splits import Split, split_latest, split_shoppers
from app.training.tables.content import Content
from app.training.tables.fit import fit_tables
from app.training.timeline import Timeline

_FOLD_EVENTS = 1_700_000
"""How many events may be fitted for all folds together."""
_MOST_FOLDS = 8
_QUERIES, _PAGES = 14_000, 3_000


class Tuned(NamedTuple):
    weights: dict[str, Weights]
    checks: dict[str, Check]
    factors: Floats | None
    """The products' factors in the latest fold, for the final fit to start from."""


def tune(timeline: Timeline, content: Content, settings: FactorSettings) -> Tuned:
    folds, factors = folds_of(timeline, content, settings)
    names = list(PIPELINES)
    learned = over_ranges(
        lambda n, _: learn(PIPELINES[names[n]], folds[names[n]], settings.seed),
        [(n, n + 1) for n in range(len(names))],
    )
    weights, checks = (dict(zip(names, each, strict=True)) for each in zip(*learned, strict=True))
    return Tuned(weights, checks, factors)


def folds_of(
    timeline: Timeline, content: Content, settings: FactorSettings
) -> tuple[dict[str, list[Fold]], Floats | None]:
    """Each list's folds, and the factors of the latest.

    A list about a product learns from held-out shoppers, and any other from the latest steps.
    """
    folds: dict[str, list[Fold]] = {name: [] for name in PIPELINES}

    def add(split: Split, tables: Tables, is_about_a_product: bool, most: int) -> None:
        for name, pipeline in PIPELINES.items():
            if pipeline.is_about_a_product == is_about_a_product:
                examples = list(islice(examples_of(pipeline, split, content, settings.seed), most))
                folds[name].append(Fold(tables, content.catalogue, split.known, examples))

    def add_by_shoppers() -> None:
        if split := split_shoppers(timeline, settings.seed):
            add(split, fit_tables(split.past, content, settings), True, _PAGES)

    factors = None
    with meanwhile(add_by_shoppers):
        for split, most in _latest_splits(timeline, settings.seed):
            tables = fit_tables(split.past, content, settings, factors)
            add(split, tables, False, most)
            factors = tables.arrays.factors
    return folds, factors


def _latest_splits(timeline: Timeline, seed: int) -> Iterator[tuple[Split, int]]:
    """Splits by time, each with how many queries to take from it.

    Each is cut from the past of the next, so a small shop gets more queries. The oldest comes
    first, so that a warm start never leaks later events into an earlier fold.
    """
    splits: list[Split] = []
    count = min(max(_FOLD_EVENTS // len(timeline), 1), _MOST_FOLDS)
    for _ in range(count):
        if split := split_latest(splits[0].past if splits else timeline, seed, _QUERIES // count):
            splits.insert(0, split)
    # What a smaller log saves on fitting is spent on more queries.
    budget = _QUERIES * min(max(count / 2, 1), 1.75)
    shares = 1.25 ** np.arange(len(splits))
    return zip(splits, (budget * shares / shares.sum()).astype(int).tolist(), strict=True)
