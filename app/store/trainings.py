"""What is kept of each training, for the status call and the dashboard."""

from typing import Any

import msgspec

from app.store.models import Published


class Loss(msgspec.Struct, array_like=True):
    stage: str
    iteration: int | None
    training: float | None
    validation: float | None


class TrainingRecord(msgspec.Struct):
    """Every field has a default, so that the records of any version can be read."""

    format: str = ""
    options: str = ""
    events: int = 0
    users: int = 0
    products: int = 0
    losses: list[Loss] = msgspec.field(default_factory=list)
    report: dict[str, Any] = msgspec.field(default_factory=dict)
    """Settings, validation figures, reliance and gate."""


def record_of(published: Published) -> TrainingRecord:
    return msgspec.json.decode(published.report, type=TrainingRecord)
