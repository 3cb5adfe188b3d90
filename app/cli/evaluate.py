"""`alsobought evaluate`."""

import msgspec
from rich import box
from rich.console import Console
from rich.table import Table

from app.cli.stores import open_store
from app.model.lists import PIPELINES
from app.model.report import LIST_TITLES, METHOD_TITLES
from app.settings import Settings
from app.training.dataset import load
from app.training.evaluation import Estimate, Evaluation, ListResult, evaluate


def run(settings: Settings, as_json: bool) -> None:
    with Console(stderr=True).status("Reading events") as status:
        with open_store(settings) as database:
            log, data = load(database, settings.scale)
        result = evaluate(
            log, data.products, settings.training, lambda step: status.update(step.stage)
        )
    if as_json:
        print(msgspec.json.format(msgspec.json.encode(result)).decode())
    else:
        _show(result)


def _show(result: Evaluation) -> None:
    console = Console(highlight=False, markup=False)
    if result.test_events:
        print(
            f"Trained on {result.training_events:,} events and tested on the latest "
            f"{result.test_events:,}. ± is a 95% margin.\n"
        )
    for name, figures in result.lists.items():
        console.print(_table(name, figures))
    if ratings := result.ratings:
        print(
            f"RMSE on {ratings.ratings:,} ratings: {_cell(ratings.rmse)}, "
            f"against {_cell(ratings.rmse_of_mean)} for the shop's mean rating.\n"
        )
    print(result.summary)


def _table(name: str, result: ListResult) -> Table:
    asked = f"questions from {result.shoppers:,} shoppers"
    if PIPELINES[name].is_about_a_product:
        asked = "products' pages"
    table = Table(
        *("", "NDCG@10", "Recall@10", "Hit rate", "Coverage"),
        title=f"{LIST_TITLES[name]}: {result.questions:,} {asked}",
        title_justify="left",
        box=box.SIMPLE_HEAD,
    )
    for method, figures in result.methods.items():
        cells = map(_cell, (figures.ndcg, figures.recall, figures.hit_rate))
        table.add_row(METHOD_TITLES[method], *cells, f"{figures.coverage:.1%}")
    return table


def _cell(estimate: Estimate) -> str:
    margin = "" if estimate.margin is None else f" ± {estimate.margin:.3f}"
    return f"{estimate.value:.3f}{margin}"
