"""The stages of every learned list: candidates, their named features, and a learned score."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from app.engine.arrays import Doubles, Floats, Ints
from app.engine.distinct import distinct
from app.engine.jit import kernel
from app.engine.mlp import Mlp, linear_mlp, predict
from app.engine.topk import best
from app.model.request import CatalogueView, PreRanker, Query, Request
from app.model.tables import Tables

CandidateSource = Callable[[Request], Ints]
"""Gives the slots of products that are worth scoring, each once."""


class FeatureGroup(NamedTuple):
    """Features that are computed together."""

    names: Iterable[str]
    compute: Callable[[Request, Ints], Floats]
    """Gives a row for each name and a column for each of the slots."""


class Answers(Enum):
    """The held-out events that a list learns to predict. `training.answers` finds them."""

    NEXT_STEPS = auto()
    """What a shopper took next."""
    REST_OF_ORDER = auto()
    """The other lines of an order, given a few."""
    REORDERS = auto()
    """What a shopper bought again in their next few orders."""
    ALTERNATIVES = auto()
    """Where other visitors went from a product's page."""
    COMPLEMENTS = auto()
    """What shares other customers' orders with a product."""


@dataclass(frozen=True)
class Pipeline:
    """One learned list. Weights are given by the feature's name, and are 0 for any other."""

    name: str
    title: str
    sources: tuple[CandidateSource, ...]
    features: tuple[FeatureGroup, ...]
    answers: Answers
    defaults: dict[str, float]
    """The weights that serve before any training, and that learning starts from."""
    baselines: dict[str, dict[str, float]]
    """The weights of plain lists. One that is clearly better on held-out events is served."""
    fixed: tuple[str, ...] = ()
    """The features that keep their default weights."""
    penalty: float = 3
    """How firmly learning holds the weights near the defaults."""
    allows_repeats: bool = True
    """Whether it may hold what the shopper has bought or rated."""
    has_pre_ranker: bool = False

    @property
    def is_about_a_product(self) -> bool:
        """Such a list is the same for every shopper."""
        return self.answers in (Answers.ALTERNATIVES, Answers.COMPLEMENTS)

    @cached_property
    def rows(self) -> dict[str, int]:
        """Each feature's row in the list's feature matrix."""
        names = [name for group in self.features for name in group.names]
        if len(set(names)) < len(names):
            raise ValueError(f"two features of {self.name} have the same name")
        return {name: row for row, name in enumerate(names)}

    def linear(self, by_name: dict[str, float]) -> Weights:
        weights = np.zeros(len(self.rows), np.float32)
        weights[[self.rows[name] for name in by_name]] = list(by_name.values())
        return Weights(weights, linear_mlp(weights))

    def candidates(self, request: Request) -> Ints:
        if len(self.sources) == 1:
            return np.ascontiguousarray(self.sources[0](request), np.int32)
        offered = np.concatenate([source(request) for source in self.sources], dtype=np.int32)
        return distinct(offered)[0]

    def feature_matrix(self, request: Request, slots: Ints) -> Floats:
        groups = [group.compute(request, slots) for group in self.features]
        matrix = np.empty((len(self.rows), len(slots)), np.float32)
        return np.concatenate(groups, out=matrix)


class Weights(NamedTuple):
    """What was learned for one list."""

    linear: Floats
    """The pre-ranker's, in a list that has one."""
    mlp: Mlp
    """Orders the candidates. It was fitted on candidates alone, so it cannot score the rest."""


class Scorer(NamedTuple):
    weights: Weights
    pre_ranker: PreRanker | None = None


class Ranking(Struct, frozen=True):
    slots: Ints
    """The candidates, best first."""
    scores: Floats
    """Log-odds, up to a constant."""
    pipeline: Pipeline
    request: Request
    features: Floats
    columns: Ints
    """The column of `features` that belongs to each of `slots`."""

    def feature(self, name: str) -> Floats:
        """Its value for each of `slots`."""
        values: Floats = self.features[self.pipeline.rows[name]].take(self.columns)
        return values

    @property
    def log_chances(self) -> Doubles:
        """The log of each candidate's chance of being the one that is chosen."""
        return _log_softmax(self.scores)


def rank(
    pipeline: Pipeline, scorer: Scorer, tables: Tables, catalogue: CatalogueView, query: Query
) -> Ranking:
    request = Request(query, catalogue, tables, scorer.pre_ranker, pipeline.allows_repeats)
    return ranked(pipeline, scorer.weights, request)


def ranked(pipeline: Pipeline, weights: Weights, request: Request) -> Ranking:
    slots = pipeline.candidates(request)
    features = pipeline.feature_matrix(request, slots)
    slots, scores, columns = _in_order(*weights.mlp, features, slots)
    return Ranking(slots, scores, pipeline, request, features, columns)


@kernel
def _in_order(
    linear: Floats, hidden: Floats, bias: Floats, output: Floats, features: Floats, slots: Ints
) -> tuple[Ints, Floats, Ints]:
    """The slots and their scores, best first, and the column that each came from."""
    scores = predict(Mlp(linear, hidden, bias, output), features)
    columns = best(scores, len(scores))
    ordered, falling = np.empty_like(slots), np.empty_like(scores)
    for n, column in enumerate(columns):
        ordered[n], falling[n] = slots[column], scores[column]
    return ordered, falling, columns


@kernel
def _log_softmax(falling: Floats) -> Doubles:
    logs, total = np.empty(len(falling)), 0.0
    for score in falling:
        total += np.exp(score - falling[0])
    for n in range(len(falling)):
        logs[n] = np.float64(falling[n]) - falling[0] - np.log(total)
    return logs
