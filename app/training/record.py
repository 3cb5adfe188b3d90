"""What is kept of each training, for the status call and the dashboard."""

from typing import Any

import msgspec

from app.store.models import Published
from app.training.options import Step


class TrainingRecord(msgspec.Struct):
    """Every field has a default, so that the records of any version can be read."""

    format: str = ""
    options: str = ""
    events: int = 0
    users: int = 0
    products: int = 0
    steps: list[Step] = msgspec.field(default_factory=list)
    """Those that report a loss."""
    blend: dict[str, Any] = msgspec.field(default_factory=dict)
    """The blend's own report: settings, validation figures, reliance and gate."""


def record_of(published: Published) -> TrainingRecord:
    return msgspec.json.decode(published.report, type=TrainingRecord)
