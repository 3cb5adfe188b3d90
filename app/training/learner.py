"""The one learner: a sampled softmax over a list's candidates, checked beside its plain lists."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.engine.arrays import Floats, Ints, Mask
from app.engine.jit import kernel
from app.engine.mlp import PADDING, Batch, Mlp, ensemble, fit_mlp
from app.model.history import NONE
from app.model.personal.candidates import PRE_RANKED, scorer_of
from app.model.pipeline import Pipeline, Weights, ranked
from app.model.report import Check
from app.model.request import CatalogueView, Request
from app.model.tables import Tables
from app.training.answers import Example
from app.training.metrics import TOP, check_of, ndcg

_HIDDEN_UNITS = 32
_SAMPLED = 112
"""How many products stand for the candidates, or for the whole catalogue, in one query."""
_RANDOM_NEGATIVES = 32
_FEWEST_QUERIES = 30
_FEWEST_STEPS, _MOST_STEPS = 250, 1_200
_PRE_RANKER_QUERIES = 2_000
_VALIDATED = 8
"""One subject in this many is kept out of fitting, to check the weights on."""
_FEW_SUBJECTS, _MOST_EXTRA_MEMBERS = 2_500, 2
"""One perceptron is erratic, so it is averaged with another, or with two if subjects are few."""


class Fold(NamedTuple):
    """The examples of one split, with tables that were fitted without them."""

    tables: Tables
    catalogue: CatalogueView
    known: Mask
    examples: list[Example]

    def judged(self, example: Example) -> Mask:
        """The products that count for or against a list."""
        if example.ignored_kind == NONE:
            return self.known
        judged: Mask = self.known & (self.catalogue.taxonomy.kinds[:-1] != example.ignored_kind)
        return judged


def learn(pipeline: Pipeline, folds: Sequence[Fold], seed: int) -> tuple[Weights, Check]:
    """The weights to serve, and how the learned ones did on the subjects that were kept out."""
    start = pipeline.linear(pipeline.defaults)
    if pipeline.has_pre_ranker:
        training = [
            f._replace(examples=[e for e in f.examples if e.subject % _VALIDATED]) for f in folds
        ]
        start = _fit_pre_ranker(pipeline, training, seed)
    batch = batch_of(pipeline, folds, start, seed)
    members = [_fit(pipeline, batch, batch.users % _VALIDATED != 0, start, seed)]
    check = _validate(pipeline, folds, Weights(start.linear, members[0]))
    if check.gated_to:
        return pipeline.linear(pipeline.baselines[check.gated_to]), check
    extra = min(1 + (len(np.unique(batch.users)) < _FEW_SUBJECTS), _MOST_EXTRA_MEMBERS)
    everyone = np.ones(len(batch), bool)
    members += [_fit(pipeline, batch, everyone, start, seed + 1 + n) for n in range(extra)]
    return Weights(start.linear, ensemble(members)), check


def _fit_pre_ranker(pipeline: Pipeline, folds: Sequence[Fold], seed: int) -> Weights:
    """Linear weights for a softmax over the whole catalogue."""
    defaults = pipeline.linear(pipeline.defaults)
    stride = sum(len(fold.examples) for fold in folds) // _PRE_RANKER_QUERIES + 1
    thinned = [fold._replace(examples=fold.examples[::stride]) for fold in folds]
    batch = batch_of(pipeline, thinned, defaults, seed, _RANDOM_NEGATIVES)
    batch.features[:, :, [row for name, row in pipeline.rows.items() if name not in PRE_RANKED]] = 0
    if len(batch) < _FEWEST_QUERIES:
        return defaults
    mlp = fit_mlp(
        batch, np.arange(len(batch)), defaults.linear, 0, _FEWEST_STEPS, pipeline.penalty, seed
    )
    return Weights(mlp.linear, mlp)


def _fit(pipeline: Pipeline, batch: Batch, among: Mask, start: Weights, seed: int) -> Mlp:
    queries = np.flatnonzero(among)
    if (size := batch.effective_size(queries)) < _FEWEST_QUERIES:
        return start.mlp
    steps = min(max(size // 4, _FEWEST_STEPS), _MOST_STEPS)
    return fit_mlp(batch, queries, start.linear, _HIDDEN_UNITS, steps, pipeline.penalty, seed)


def _validate(pipeline: Pipeline, folds: Sequence[Fold], weights: Weights) -> Check:
    ndcgs: dict[str, list[float]] = {method: [] for method in ("model", *pipeline.baselines)}
    for fold in folds:
        fold = fold._replace(examples=[e for e in fold.examples if e.subject % _VALIDATED == 0])
        for method, tops in lists_by_method(pipeline, fold, weights).items():
            ndcgs[method] += map(ndcg, tops, fold.examples, strict=True)
    return check_of(ndcgs)


def lists_by_method(pipeline: Pipeline, fold: Fold, weights: Weights) -> dict[str, list[Ints]]:
    """The top ten for each of the fold's examples: with `weights`, and with each baseline's."""
    tables, catalogue, _, examples = fold
    baselines = {name: pipeline.linear(each) for name, each in pipeline.baselines.items()}
    methods = {"model": weights} | baselines
    scorers = {method: scorer_of(pipeline, tables, each) for method, each in methods.items()}
    lists: dict[str, list[Ints]] = {method: [] for method in scorers}
    for example in examples:
        judged = fold.judged(example)
        request = Request(example.query, catalogue, tables, None, pipeline.allows_repeats)
        for method, scorer in scorers.items():
            request.pre_ranker = scorer.pre_ranker  # All else about the query is worked out once.
            slots = ranked(pipeline, scorer.weights, request).slots
            lists[method].append(slots[judged[slots]][:TOP])
    return lists


def batch_of(
    pipeline: Pipeline, folds: Sequence[Fold], weights: Weights, seed: int, negatives: int = 0
) -> Batch:
    """A sample of each query's candidates, and so many random `negatives` for all other products.

    Without negatives, a query none of whose targets is a candidate teaches nothing, and is dropped.
    """
    rng = np.random.default_rng(seed)
    shape = sum(len(fold.examples) for fold in folds), _SAMPLED
    features = np.zeros((*shape, len(pipeline.rows)), np.float32)
    labels, offsets = np.zeros(shape, np.float32), np.full(shape, PADDING, np.float32)
    subjects: list[int] = []
    # A feature that never varies keeps its default weight.
    is_learned = np.array([name not in pipeline.fixed for name in pipeline.rows])
    for fold in folds:
        tables, catalogue, known, examples = fold
        pre_ranker = scorer_of(pipeline, tables, weights).pre_ranker
        stock = np.flatnonzero(known).astype(np.int32)
        stands_for = len(stock) / negatives if negatives else 0.0
        draws = rng.choice(stock, (len(examples), negatives))
        for example, drawn in zip(examples, draws, strict=True):
            subject, query, targets, gains, _ = example
            request = Request(query, catalogue, tables, pre_ranker, pipeline.allows_repeats)
            if negatives:
                drawn = drawn[(drawn[:, None] != np.append(query.own, query.page)).all(axis=1)]
            row, candidates = len(subjects), pipeline.candidates(request)
            products = _sample(
                candidates,
                fold.judged(example),
                targets,
                gains,
                drawn,
                stands_for,
                labels[row],
                offsets[row],
            )
            if len(products):
                _transpose(pipeline.feature_matrix(request, products), is_learned, features[row])
                subjects.append(subject)
    count = len(subjects)
    return Batch(features[:count], labels[:count], offsets[:count], np.array(subjects, np.int64))


@kernel
def _transpose(matrix: Floats, is_wanted: Mask, into: Floats) -> None:
    for feature in range(len(matrix)):
        for n in range(matrix.shape[1] if is_wanted[feature] else 0):
            into[n, feature] = matrix[feature, n]


@kernel
def _sample(
    candidates: Ints,
    known: Mask,
    targets: Ints,
    gains: Floats,
    negatives: Ints,
    stands_for: float,
    labels: Floats,
    offsets: Floats,
) -> Ints:
    """The products that stand for one query. This fills in its row of `labels` and `offsets`."""
    is_candidate, is_target = 1, 2
    roles = np.zeros(len(known), np.uint16)
    for product in candidates:
        roles[product] = is_candidate
    total_gain, hits = 0.0, 0
    for n in range(len(targets)):
        total_gain += gains[n]
        if stands_for or roles[targets[n]]:
            roles[targets[n]] = is_target
            hits += 1
    products, count = np.empty(len(labels), np.int32), 0
    if not hits:
        return products[:0]

    # Targets fill a third of the row at most. Where there are more, every `stride`th is taken.
    stride, passed = max(hits / (len(labels) // 3), 1.0), 0.0
    for n in range(len(targets)):
        passed += roles[targets[n]] == is_target
        if passed >= stride:
            passed -= stride
            products[count], offsets[count] = targets[n], math.log(stride)
            # A large order counts for more than a small one, but not in proportion.
            labels[count] = gains[n] * stride / max(total_gain, 1.0) ** 0.7
            count += 1
    for product in negatives:
        if not roles[product]:
            products[count], offsets[count] = product, math.log(stands_for)
            count += 1
    # The best candidates are all kept, and the rest are thinned evenly to fill the row.
    top = (len(labels) - count) // 3
    thinning, passed = max((len(candidates) - top) / (len(labels) - count - top), 1.0), 0.0
    for n, product in enumerate(candidates):
        stride = 1.0 if n < top else thinning
        passed += roles[product] == is_candidate and known[product]
        if passed >= stride and count < len(labels):
            passed -= stride
            products[count], offsets[count] = product, math.log(stride)
            count += 1
    return products[:count]
