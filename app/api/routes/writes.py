"""What every write answers."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict

from app.domain.records import Record
from app.domain.users import Address
from app.runtime.service import Service

ONE_ACCEPTED = {"accepted": 1}
"""The example answer of a call that writes one record."""


class Accepted(TypedDict):
    """The write is committed. It ignores user 0, and old data that would undo a deletion."""

    accepted: int
    ignored: NotRequired[int]


async def accept(service: Service, records: Sequence[Record]) -> Accepted:
    """An address comes along with an order, and is not counted apart from it."""
    given = sum(not isinstance(record, Address) for record in records)
    return tally(given, len(await service.writer.write(records)))


def tally(given: int, ignored: int) -> Accepted:
    return {"accepted": given - ignored, "ignored": ignored} if ignored else {"accepted": given}
