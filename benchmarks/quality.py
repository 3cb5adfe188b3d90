"""Measure NDCG@10 on later events with default settings, and print Markdown rows.

    python -m benchmarks.quality [FOLDER] [--peers | --ablation | --young] [--only NAME]

FOLDER holds NAME.events.csv.gz files with their NAME.products.csv.gz. Without one, a generated
shop is used.
"""

import argparse
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd

from app.domain.events import KINDS, Kind, Scale
from app.domain.products import Product
from app.engine.threads import serial_blas
from app.model.history import NONE, PRODUCT
from app.model.lists import ANY, BASKET, NEW, PIPELINES
from app.model.personal.candidates import scorer_of
from app.model.personal.features import FIRST_USER, Feature
from app.model.personal.ranking import pipeline_for, score
from app.model.pipeline import rank
from app.model.request import Query
from app.training import learner
from app.training.answers import NO_HISTORY, NO_PRODUCTS
from app.training.log import Log
from app.training.options import Options
from app.training.ranker import fit_ranker
from app.training.tables.content import describe
from app.training.timeline import timeline_of
from app.training.tuning import folds_of
from benchmarks.quality_peers import Peers
from benchmarks.quality_tasks import (
    has_dated_orders,
    next_products,
    rest_of_order,
    tasks,
    young_shop,
)
from benchmarks.shops import shops


def named(*prefixes):
    return [name for name in NEW.rows if name.startswith(prefixes)]


ABLATIONS = {
    "nothing": (),
    "hidden layer": None,
    "sales": named("SURGE", "TREND", "SEASON", "SHOPPER_COUNT"),
    "factors": named("FACTOR_"),
    "graph embeddings": named("GRAPH_"),
    "next": named("NEXT_"),
    "together": named("TOGETHER_"),
    "catalogue": named("CONTENT_"),
    "own purchases": named("BOUGHT"),
    "other item features": named("REPEAT_RATE", "AGE", "MEAN_RATING"),
    "user features": list(Feature.__members__)[FIRST_USER:],
}
NOT_ABLATED = "again", "first order", "500 customers"
DRAWS = {40: 40, 400: 12, 4_000: 4}
"""How many young shops are drawn of each number of orders."""


class Trained:
    """The ranker, fitted on a task's past and asked in process."""

    def __init__(self, task, seed):
        self.past, self.options = task.past, Options(seed=seed)
        # The order of a file's rows would tell what a live shop does not.
        events = task.past.sample(frac=1, random_state=0)
        if "order_id" in events:
            events = events.drop_duplicates(["order_id", "product_id"])
        users, self.user_ids = pd.factorize(events.user_id)
        products, self.ids = pd.factorize(events.product_id)
        orders = pd.factorize(events.order_id)[0] if "order_id" in events else NONE
        columns = [
            users,
            products,
            events.type.map(KINDS),
            events.get("rating", 0),
            events.timestamp,
            orders,
        ]
        types = np.int32, np.int32, np.int8, np.float32, np.int64, np.int32
        arrays = [np.full(len(events), *each) for each in zip(columns, types, strict=True)]
        log = Log(*arrays, len(self.user_ids), len(self.ids), Scale())
        self.products, self.timeline = _products(self.ids, task.catalogue), timeline_of(log, seed)
        self.ranker = fit_ranker(self.timeline, self.products, self.options, lambda step: None)
        self.content = describe(self.products)

    def ndcg(self, task, ranker=None):
        return task.ndcg(self._list(ranker or self.ranker, task.kind, ask) for ask in task.asks)

    def _list(self, ranker, kind, ask):
        history, page = NO_HISTORY, NO_PRODUCTS
        if ask.user is not None:
            user = self.user_ids.get_loc(ask.user)
            history = self.timeline.history(*self.timeline.by_shopper.starts[user : user + 2])
        elif kind == "basket":
            page = np.flatnonzero(self.ids.isin(ask.lines)).astype(np.int32)
        else:
            rest = Kind.PURCHASE, 0, ranker.tuned_on.latest, NONE
            history = np.array([(line, *rest) for line in self.ids.get_indexer(ask.lines)])
        pipeline = pipeline_for(ranker, history, len(page) > 0, kind == "any")
        pipeline = PIPELINES["again"] if kind == "again" else pipeline
        query = Query(history, history[:, PRODUCT].astype(np.int32), page, ranker.tuned_on.latest)
        scorer = ranker.scorers[pipeline.name]
        ranking = rank(pipeline, scorer, ranker.tables, self.content.catalogue, query)
        if not ask.shelf:
            return self.ids[ranking.slots[:10]]
        shelf = self.ids.get_indexer(ask.shelf).astype(np.int32)
        return self.ids[shelf[np.argsort(-score(ranking, shelf))]]

    def without_each(self):
        """Rankers whose weights were learnt again with one part of ABLATIONS missing."""
        with serial_blas():
            folds, _ = folds_of(self.timeline, self.content, self.ranker.settings)
        for names in ABLATIONS.values():
            changed = {"_MOST_EXTRA_MEMBERS": 0} | ({"_HIDDEN_UNITS": 0} if names is None else {})
            with patch.multiple(learner, **changed), serial_blas():
                scorers = {
                    each.name: self._scorer(each, names or (), folds[each.name])
                    for each in (NEW, ANY, BASKET)
                }
            yield replace(self.ranker, scorers=scorers)

    def _scorer(self, pipeline, without, folds):
        defaults = pipeline.defaults | dict.fromkeys(without, 0)
        blind = replace(pipeline, defaults=defaults, fixed=(*pipeline.fixed, *without))
        weights, _ = learner.learn(blind, folds, self.options.seed)
        return scorer_of(pipeline, self.ranker.tables, weights)


def _products(ids, catalogue):
    rows = [] if catalogue is None else catalogue.to_dict("records")
    found = {row["product_id"]: {k: v for k, v in row.items() if pd.notna(v)} for row in rows}
    entries = (found.get(product_id, {}) for product_id in ids)
    return [
        Product(
            product_id,
            title=entry.get("title"),
            categories=tuple(filter(None, entry.get("categories", "").split("|"))),
            price=entry.get("price"),
        )
        for product_id, entry in zip(ids, entries, strict=True)
    ]


def row(*cells):
    shown = (f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def compare(name, events, catalogue, arguments):
    trained = None
    for task in tasks(events, catalogue, arguments.earlier):
        if not task.asks or (arguments.ablation and task.kind in NOT_ABLATED):
            continue
        if trained is None or trained.past is not task.past:
            trained = Trained(task, arguments.seed)
            variants = list(trained.without_each()) if arguments.ablation else []
        if variants:
            row(name, task.kind, *(trained.ndcg(task, ranker) for ranker in variants))
            continue
        peers = Peers(task)
        figures = peers.best(
            peers.plain, *((peers.factors, peers.neighbours) if arguments.peers else ())
        )
        others = ", ".join(f"{peer} {figure:.4f}" for peer, figure in figures.items())
        row(name, task.kind, len(task.asks), trained.ndcg(task), others)


def young(name, events, catalogue, arguments):
    """Small cuts of one shop. Each question counts once, whichever draw it came from."""
    for orders, draws in DRAWS.items():
        totals = {kind: np.zeros(3) for kind in ("new", "any", "basket")}
        for draw in range(draws):
            shop, trained = young_shop(events, catalogue, orders, draw), None
            for kind, total in totals.items():
                task = (rest_of_order if kind == "basket" else next_products)(kind, *shop)
                if task.asks:
                    trained, peers = trained or Trained(task, arguments.seed), Peers(task)
                    figures = 1, trained.ndcg(task), peers.ndcg(peers.lately(10).sum(axis=0).A1)
                    total += len(task.asks) * np.array(figures)
        for kind, (questions, *sums) in totals.items():
            row(name, orders, kind, int(questions), *(each / questions for each in sums))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--only", metavar="NAME", help="one shop of the folder")
    parser.add_argument("--earlier", type=int, default=0, help="drop this many last days")
    parser.add_argument("--seed", type=int, default=0)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--peers", action="store_true", help="also tune ALS, kNN and EASE (slow)")
    mode.add_argument("--ablation", action="store_true", help="leave out each part in turn")
    mode.add_argument("--young", action="store_true", help="shops of 40, 400 and 4,000 orders")
    arguments = parser.parse_args()
    if arguments.young:
        row("shop", "orders", "task", "questions", "ranker", "trending")
    else:
        row(
            "shop",
            "task",
            *(ABLATIONS if arguments.ablation else ("questions", "ranker", "others")),
        )
    for name, events, catalogue in shops(arguments.folder):
        if arguments.only not in (None, name):
            continue
        if not arguments.young:
            compare(name, events, catalogue, arguments)
        elif has_dated_orders(events):
            young(name, events, catalogue, arguments)


if __name__ == "__main__":
    main()
