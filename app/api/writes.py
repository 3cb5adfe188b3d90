"""What every write answers."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from app.api.calls import Context
from app.domain.records import Record

ONE = {"accepted": 1}


class Accepted(TypedDict):
    """The write is committed, whole."""

    accepted: int


async def accept(context: Context, records: Sequence[Record], count: int = 1) -> Accepted:
    await context.service.writer.write(records)
    return {"accepted": count}
