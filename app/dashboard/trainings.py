"""A stored training as the pages show it. Any version may have written its report, so a part
that is missing or has another shape is left out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from app.dashboard.charts import LineChart, lines
from app.model.report import LIST_TITLES, METHOD_TITLES
from app.store.trainings import Loss

ENOUGH_CASES = 30


@dataclass(frozen=True)
class ListScores:
    purpose: str
    cases: int
    scores: dict[str, float]
    """NDCG@10 by the method's title, with the model first."""
    baseline: str
    """The strongest plain list."""
    times_baseline: float | None
    """None where there are too few cases to tell."""

    @property
    def best_score(self) -> float:
        return max(self.scores.values())


def comparisons(report: dict[str, Any]) -> list[ListScores]:
    found, validation = [], _mapping(report.get("validation"))
    for name, purpose in LIST_TITLES.items():
        figures = numbers(validation.get(name))
        scores = {title: figures[key] for key, title in METHOD_TITLES.items() if key in figures}
        if "model" in figures and len(scores) > 1:
            cases = int(figures.get("questions", 0))
            baseline = max(list(scores)[1:], key=scores.__getitem__)
            can_tell = cases >= ENOUGH_CASES and scores[baseline] > 0
            times = figures["model"] / scores[baseline] if can_tell else None
            found.append(ListScores(purpose, cases, scores, baseline.lower(), times))
    return found


def numbers(part: object) -> dict[str, float]:
    return {name: each for name, each in _mapping(part).items() if isinstance(each, int | float)}


def loss_curves(losses: list[Loss]) -> dict[str, LineChart]:
    """A chart for each stage of the training."""
    stages: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for loss in losses:
        for name, value in ("training", loss.training), ("validation", loss.validation):
            if value is not None and loss.iteration is not None:
                stages[loss.stage][name][loss.iteration] = value
    return {stage: lines(series) for stage, series in stages.items()}


def _mapping(part: object) -> dict[str, Any]:
    return part if isinstance(part, dict) else {}
