"""What a shop may fix about training. None leaves the choice to the data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

RatingSolver = Literal["bayes", "als", "gd", "adam"]


@dataclass(frozen=True)
class Options:
    factors: int | None = None
    regularization: float | None = None
    alpha: float | None = None
    iterations: int | None = None
    seed: int = 0
    rating_solver: RatingSolver = "bayes"
    rating_learning_rate: float | None = None
    rating_min_count: int | None = None


@dataclass(frozen=True)
class Step:
    """One line of progress: a stage begins, or one of its iterations has ended."""

    stage: str
    iteration: int | None = None
    training_loss: float | None = None
    validation_loss: float | None = None


Progress = Callable[[Step], None]
