"""How each list did on held-out events, beside the plain lists that it must beat."""

from dataclasses import dataclass
from typing import Any

from app.model.lists import PIPELINES

LIST_TITLES = {name: pipeline.title for name, pipeline in PIPELINES.items()}
METHOD_TITLES = {
    "model": "The model",
    "trending": "Trending",
    "best_sellers": "Best sellers",
    "favourites": "Own favourites",
    "content": "The catalogue alone",
    "next": "What shoppers took next alone",
    "orders": "Shared orders alone",
}


@dataclass(frozen=True)
class Check:
    """One list's NDCG@10 on queries that its weights were not fitted on."""

    questions: int
    scores: dict[str, float]
    """By method: the model, and then its baselines."""
    gated_to: str | None
    """The baseline that is served in the model's place, if the model was clearly worse."""


def report_of(checks: dict[str, Check]) -> dict[str, Any]:
    """The checks as `/v1/status` and the dashboard read them."""
    gates = [
        f"On held-out events the model did clearly worse at “{LIST_TITLES[name]}” than the plain "
        f"list “{METHOD_TITLES[check.gated_to]}”, which is served in its place."
        for name, check in checks.items()
        if check.gated_to
    ]
    validation = {
        name: {"questions": check.questions, **check.scores}
        for name, check in checks.items()
        if check.questions
    }
    return {"validation": validation, "gate": " ".join(gates) or None}
