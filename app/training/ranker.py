"""Fit the ranker: learn each list's weights when that is due, then fit the tables on all events."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.domain.products import Product
from app.engine.arrays import Ints
from app.engine.threads import serial_blas
from app.model.clock import days_ago
from app.model.history import NONE
from app.model.lists import NEW, PIPELINES
from app.model.personal.candidates import scorer_of
from app.model.personal.ranking import explain
from app.model.pipeline import Scorer, rank
from app.model.ranker import Ranker, TunedOn
from app.model.reasons import Reason, TrueReasons
from app.model.tables import Tables
from app.training.exposure import exposure_of
from app.training.floods import without_floods
from app.training.metrics import TOP
from app.training.options import Options, Progress, Step
from app.training.tables.content import Content, describe
from app.training.tables.factors import settings_for
from app.training.tables.fit import fit_tables
from app.training.tables.items import new_products_of, trend_of
from app.training.tables.reasons import link_reasons_of, popular_reasons_of
from app.training.tables.themes import has_themes
from app.training.timeline import Timeline
from app.training.tuning import tune

_DRIFT = 0.25
"""Tuning is due when the log or the catalogue has changed in size by this share."""
_TUNING_DAYS = 7
_REASON_TITLES = {
    Reason.SIMILAR_SHOPPERS: "Shoppers with the same taste",
    Reason.BOUGHT_NEXT: "What is bought next",
    Reason.BOUGHT_TOGETHER: "What is bought together",
    Reason.SIMILAR: "Products that the same shoppers take",
    Reason.ALIKE: "Similar catalogue entries",
    Reason.BUY_AGAIN: "The shopper's own purchases",
    Reason.SEEN: "The shopper's views and cart",
    Reason.TRENDING: "Trends",
    Reason.BEST_SELLER: "Best sellers",
    Reason.POPULAR: "Other popular products",
}


def fit_ranker(
    timeline: Timeline,
    products: Sequence[Product],
    options: Options,
    progress: Progress,
    previous: Ranker | None = None,
    previous_numbers: Ints | None = None,
) -> Ranker:
    """`previous_numbers` has each product's number in `previous`, or NONE."""
    with serial_blas():
        timeline, content = without_floods(timeline, options.seed), describe(products)
        themes = has_themes(timeline, products, content.catalogue.taxonomy)
        content = replace(content, has_themes=themes)
        tuned_on = _shop_now(timeline, content, options)
        if (
            not previous
            or previous_numbers is None
            or _is_due(previous.tuned_on, tuned_on, timeline)
        ):
            progress(Step("Tuning the ranker"))
            settings = settings_for(timeline, options)
            weights, checks, start = tune(timeline, content, settings)
        else:
            tuned_on, settings, checks = previous.tuned_on, previous.settings, previous.checks
            weights = {name: each.weights for name, each in previous.scorers.items()}
            start = previous.tables.arrays.factors[previous_numbers]
            start[previous_numbers == NONE] = 0

        progress(Step("Product tables"))
        tables = fit_tables(timeline, content, settings, start, progress)
        links = link_reasons_of(timeline, tables.arrays.links)
        reasons = TrueReasons(links, popular_reasons_of(timeline))
        scorers = {name: scorer_of(PIPELINES[name], tables, each) for name, each in weights.items()}
        exposure = exposure_of(timeline, tables, scorers[NEW.name], content.catalogue)
        tables = replace(tables, exposure=exposure)
        return Ranker(
            tables=tables,
            scorers=scorers,
            checks=checks,
            reasons=reasons,
            trend=trend_of(timeline),
            is_new=new_products_of(timeline, tables.arrays.coldness),
            settings=settings,
            reliance=_reliance(timeline, content, tables, reasons, scorers[NEW.name]),
            tuned_on=tuned_on,
        )


def _shop_now(timeline: Timeline, content: Content, options: Options) -> TunedOn:
    fixed = options.factors, options.regularization, options.alpha, options.iterations, options.seed
    return TunedOn(
        events=len(timeline),
        latest=int(timeline.times.max()),
        kinds=np.flatnonzero(np.bincount(timeline.kinds)).tolist(),
        described=int(np.count_nonzero(content.catalogue.content.vectors.lengths)),
        options=repr((*fixed, timeline.scale)),
    )


def _is_due(then: TunedOn, now: TunedOn, timeline: Timeline) -> bool:
    return (
        (then.options, then.kinds) != (now.options, now.kinds)
        or abs(now.events - then.events) > _DRIFT * then.events
        or abs(now.described - then.described) > _DRIFT * then.described
        or (now.latest > then.latest and days_ago(timeline.clock, then.latest) > _TUNING_DAYS)
    )


def _reliance(
    timeline: Timeline, content: Content, tables: Tables, true: TrueReasons, scorer: Scorer
) -> dict[str, float]:
    """Each reason's share of the top tens of the 200 latest shoppers."""
    starts = timeline.by_shopper.starts
    counts: Counter[int] = Counter()
    for shopper in np.argsort(timeline.days[starts[1:] - 1])[:200]:
        ranking = rank(NEW, scorer, tables, content.catalogue, timeline.query_of(shopper))
        reasons, _ = explain(ranking, true, ranking.slots[:TOP])
        counts.update(reasons.tolist())
    return {_REASON_TITLES[Reason(code)]: n / counts.total() for code, n in counts.most_common()}
