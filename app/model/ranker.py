"""The tables and weights of every learned list. It holds no users."""

from dataclasses import dataclass

from app.engine.arrays import Floats, Mask
from app.model.pipeline import Scorer
from app.model.reasons import TrueReasons
from app.model.report import Check
from app.model.tables import Tables


@dataclass(frozen=True)
class FactorSettings:
    factors: int
    regularization: float
    alpha: float
    iterations: int | None
    """None leaves it to the training, which needs fewer when it starts from earlier factors."""
    seed: int


@dataclass(frozen=True)
class TunedOn:
    """The shop as it was when the settings and weights were chosen."""

    events: int
    latest: int
    """The time of the latest event."""
    kinds: list[int]
    described: int
    """How many products had terms in the catalogue."""
    options: str


@dataclass(frozen=True)
class Ranker:
    tables: Tables
    scorers: dict[str, Scorer]
    checks: dict[str, Check]
    """Both by the name of a list in `lists.PIPELINES`."""
    reasons: TrueReasons
    trend: Floats
    """The trending list's score."""
    is_new: Mask
    """Products with a first few sales, which lists still place as they do unsold new ones."""
    settings: FactorSettings
    reliance: dict[str, float]
    """The share of recent shoppers' top tens that each reason accounts for."""
    tuned_on: TunedOn
