"""A stored training as the pages show it. Any version may have written its report, so a part
that is missing or has another shape is left out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from app.dashboard.charts import Lines, lines
from app.store.trainings import Loss

ENOUGH_CASES = 30
_PURPOSES = {
    "new": "Something new to them",
    "any": "Next order, with repeats",
    "basket": "Completing a cart",
}
_LISTS = {"blend": "The model", "trending": "Trending", "best_sellers": "Best sellers"}


@dataclass(frozen=True)
class Comparison:
    purpose: str
    cases: int
    scores: dict[str, float]
    """The model's first."""
    times_best_sellers: float | None
    """None where there are too few cases to tell."""


def comparisons(report: dict[str, Any]) -> list[Comparison]:
    found, validation = [], _mapping(report.get("validation"))
    for name, purpose in _PURPOSES.items():
        figures = numbers(validation.get(name))
        if "blend" in figures:
            cases, best_sellers = int(figures.get("questions", 0)), figures.get("best_sellers")
            times = figures["blend"] / best_sellers if best_sellers else None
            scores = {label: figures[key] for key, label in _LISTS.items() if key in figures}
            found.append(
                Comparison(purpose, cases, scores, None if cases < ENOUGH_CASES else times)
            )
    return found


def numbers(part: object) -> dict[str, float]:
    return {name: each for name, each in _mapping(part).items() if isinstance(each, int | float)}


def loss_curves(losses: list[Loss]) -> dict[str, Lines]:
    """By stage."""
    stages: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for loss in losses:
        for name, value in ("training", loss.training), ("validation", loss.validation):
            if value is not None and loss.iteration is not None:
                stages[loss.stage][name][loss.iteration] = value
    return {stage: lines(series) for stage, series in stages.items()}


def _mapping(part: object) -> dict[str, Any]:
    return part if isinstance(part, dict) else {}
