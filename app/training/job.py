"""What a training is given, and what the scheduler and its trainers tell each other."""

from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL

from app.domain.events import Scale
from app.store.database import Database
from app.store.shops import HostedShop
from app.training.options import Options

ABANDONED = "the last training stopped before it finished, most likely for want of memory"
HUNG = "the last training made no progress for a long time, and was ended to let other shops train"


@dataclass(frozen=True)
class Job:
    database: Database
    options: Options
    scale: Scale
    model_dir: Path


class Plan(NamedTuple):
    """One shop's settings for training."""

    options: Options
    scale: Scale
    model_dir: Path
    interval: float


class Due(NamedTuple):
    """The grounds for a training, which the trainer checks once more."""

    version: int | None
    """The newest model. If there is another by now, some other worker was quicker."""
    unless_format: str | None = None
    """Nothing is due if this, the newest model's format, is the one that the trainer writes."""


class Order(NamedTuple):
    url: URL
    """The main store's."""
    shop: HostedShop | None
    plan: Plan
    due: Due
    token: str
    """For the lease, so that the scheduler can end the lease of a trainer that died."""


class Sign(Enum):
    """That a training is still under way."""

    PROGRESS = auto()
    COMPILING = auto()


class Outcome(NamedTuple):
    has_failed: bool
    format: str
    """Of the models that the trainer writes. Working it out takes NumPy and Numba."""


def named(shop: HostedShop | None) -> dict[str, object]:
    """For a log line."""
    return {"shop": shop.name} if shop else {}
