"""Fit the ranking model: tune when that is due, then fit the signals on everything."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.domain.products import Product
from app.engine.arrays import Floats, Ints
from app.engine.threads import over_ranges, serial_blas
from app.model import signals as s
from app.model.blend import Blend, BlendReport, FactorSettings, Tuning, Validation
from app.model.clock import days_ago
from app.model.history import NONE
from app.model.ranking import rank_with
from app.model.reasons import Reason
from app.model.signals import Purpose, Scorer, Signals
from app.training.log import Log
from app.training.metrics import TOP, descending, ndcg, plain_list
from app.training.options import Options, Progress, Step
from app.training.preferences import fit_factors, interests_of
from app.training.questions import latest, questions_of
from app.training.scorers import Lesson, Weights, learn_weights, scorer_of, trending_weights
from app.training.signals import HALF_LIVES, fit_signals, gaps_of, sales_of, shoppers_of
from app.training.tables import Descriptions, describe
from app.training.timeline import Timeline, timeline_of

_FAMILY_NAMES = {
    Reason.SIMILAR_SHOPPERS: "Shoppers with the same taste",
    Reason.BOUGHT_NEXT: "What is bought next",
    Reason.BOUGHT_TOGETHER: "What is bought together",
    Reason.SIMILAR: "Products that the same shoppers take",
    Reason.ALIKE: "Likeness in the catalogue",
    Reason.SEEN: "The shopper's views and cart",
    Reason.TRENDING: "Trends",
    Reason.BEST_SELLER: "Best sellers",
}


def fit_blend(
    log: Log,
    products: Sequence[Product],
    options: Options,
    progress: Progress,
    previous: Blend | None = None,
    previous_numbers: Ints | None = None,
) -> Blend:
    """`previous_numbers` has each product's number in `previous`, or NONE."""
    with serial_blas():
        timeline, descriptions = timeline_of(log, options.seed), describe(products)
        tuning = Tuning(
            len(timeline),
            int(timeline.times.max()),
            np.flatnonzero(np.bincount(timeline.kinds)).tolist(),
            int(np.count_nonzero(np.diff(descriptions.words.starts))),
            repr(
                (
                    options.factors,
                    options.regularization,
                    options.alpha,
                    options.iterations,
                    options.seed,
                )
            ),
        )
        if previous is None or previous_numbers is None or _due(previous.tuning, tuning, timeline):
            progress(Step("Tuning the blend"))
            report, weights, start = _tune(timeline, descriptions, options)
        else:
            report, tuning = previous.report, previous.tuning
            weights = [(scorer.cheap, scorer.fine) for scorer in previous.scorers]
            start = previous.embeddings[previous_numbers] * (previous_numbers != NONE)[:, None]
        progress(Step("Preference factors"))
        interests = interests_of(timeline)
        settings = report.settings
        if start is not None and options.iterations is None:
            settings = replace(settings, iterations=4)
        factors = fit_factors(interests, settings, options.seed, start, progress)
        progress(Step("Product tables"))
        signals = fit_signals(timeline, interests, descriptions, factors, settings)
        scorers = tuple(scorer_of(signals, each) for each in weights)
        report = replace(report, reliance=_reliance(timeline, signals, scorers[Purpose.NEW]))
        trend = sales_of(timeline, HALF_LIVES[1])
        return Blend(
            signals, scorers, shoppers_of(interests), trend, gaps_of(timeline), report, tuning
        )


def _due(then: Tuning, now: Tuning, timeline: Timeline) -> bool:
    return (
        (then.options, then.kinds) != (now.options, now.kinds)
        or not 0.75 * then.events <= now.events <= 1.25 * then.events
        or not 0.75 * then.described <= now.described <= 1.25 * then.described
        or (now.latest > then.latest and days_ago(timeline.clock, then.latest) > 7)
    )


def _tune(
    timeline: Timeline, descriptions: Descriptions, options: Options
) -> tuple[BlendReport, list[Weights], Floats | None]:
    seed = options.seed
    settings = FactorSettings(
        options.factors or 64,
        (30.0 if len(timeline) > 2000 else 2.0)
        if options.regularization is None
        else options.regularization,
        6.0 if options.alpha is None else options.alpha,
        options.iterations or 8,
    )
    windows = []
    whole = timeline
    for _ in range(int(np.clip(1_300_000 // len(timeline), 1, 5))):
        later = latest(whole, seed)
        if not later.any() or later.all():
            break
        past = whole.part(~later)
        windows.append((whole, later, past))
        whole = past
    lessons: list[list[Lesson]] = [[] for _ in Purpose]
    start = None
    # Oldest first, so that a warm start never carries a later window into an earlier one.
    for age, (whole, later, past) in reversed(list(enumerate(windows))):
        interests = interests_of(past)
        factors = fit_factors(
            interests, settings if start is None else replace(settings, iterations=4), seed, start
        )
        start = factors.products
        signals = fit_signals(past, interests, descriptions, factors, settings)
        shares = 0.6 ** np.arange(len(windows))
        for purpose in Purpose:
            most = int(12000 * shares[age] / shares.sum())
            lessons[purpose].append(
                (signals, list(questions_of(whole, later, purpose, most, seed)))
            )

    def teach(purpose: Purpose) -> tuple[Weights, np.ndarray]:
        parts = [
            [
                (signals, [q for q in questions if (q.shopper % 8 == 7) == held])
                for signals, questions in lessons[purpose]
            ]
            for held in (False, True)
        ]
        weights = learn_weights(parts[0], purpose, seed)
        return weights, _check(parts[1], weights, purpose)

    weights, validation, gated = [], {}, []
    taught = over_ranges(lambda purpose, _: teach(Purpose(purpose)), [(p, p + 1) for p in range(3)])
    for purpose, (learnt, figures) in zip(Purpose, taught, strict=True):
        if len(figures):
            validation[purpose.name.lower()] = Validation(
                len(figures), *figures.mean(axis=0).tolist()
            )
        lead = figures[:, 0] - figures[:, 1]
        if len(lead) >= 30 and lead.mean() < -2.5 * lead.std() / np.sqrt(len(lead)):
            learnt = trending_weights()
            gated.append(purpose.name.lower())
        weights.append(learnt)
    gate = (
        f"On the latest orders the blend did clearly worse than the trending list, which is served in its place for: {', '.join(gated)}."
        if gated
        else None
    )
    return BlendReport(settings, validation, {}, gate), weights, start


def _check(lessons: Sequence[Lesson], weights: Weights, purpose: Purpose) -> np.ndarray:
    """For each question, the NDCG of the blend, the trending list and the best sellers."""
    repeats, figures = purpose is Purpose.ANY, []
    for signals, questions in lessons:
        scorer = scorer_of(signals, weights)
        orders = [descending(signals.facts[:, row - s.FACTS]) for row in (s.SALES + 1, s.SHOPPERS)]
        for question in questions:
            lists = [
                rank_with(signals, scorer, question.history, question.context, repeats).products
            ]
            lists += [plain_list(order, question, repeats) for order in orders]
            figures.append([ndcg(listed, question) for listed in lists])
    return np.array(figures).reshape(-1, 3)


def _reliance(timeline: Timeline, signals: Signals, scorer: Scorer) -> dict[str, float]:
    starts = timeline.by_shopper.starts
    counts: Counter[int] = Counter()
    for shopper in np.argsort(timeline.days[starts[1:] - 1])[:200]:
        history = timeline.history(starts[shopper], starts[shopper + 1])
        ranking = rank_with(signals, scorer, history, np.zeros(0, np.int32), False)
        counts.update(ranking.explain(ranking.products[:TOP])[0].tolist())
    return {
        _FAMILY_NAMES[Reason(code)]: count / counts.total() for code, count in counts.most_common()
    }
