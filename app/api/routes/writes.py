"""What every write answers."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from app.domain.records import Record
from app.runtime.service import Service

ONE_ACCEPTED = {"accepted": 1}
"""The example answer of a call that writes one record."""


class Accepted(TypedDict):
    """The write is committed. It ignores user 0, and old data that would undo a deletion."""

    accepted: int
    ignored: NotRequired[int]


async def accept(service: Service, records: Sequence[Record]) -> Accepted:
    return tally(len(records), len(await service.writer.write(records)))


def tally(given: int, ignored: int) -> Accepted:
    return {"accepted": given - ignored, "ignored": ignored} if ignored else {"accepted": given}
