"""What is held on a shopper, and the ways to change who they are."""

import re

from msgspec import Struct

from app.domain.errors import Invalid
from app.domain.events import Event
from app.domain.values import GUEST_PREFIX, NOBODY, guest_id

is_email_hash = re.compile(GUEST_PREFIX + "[0-9a-f]{32}").fullmatch


def parse_email_hash(value: object) -> str:
    """An address as `guest_id` hashes it. A shop may hash it first, so that it never leaves."""
    return value if isinstance(value, str) and is_email_hash(value) else guest_id(value)


def guest_of(user_id: str) -> str | None:
    """The guest that an id also means, if it is an e-mail address."""
    return guest_id(user_id) if "@" in user_id else None


class Interests(Struct, frozen=True):
    """Categories or tags that the shopper chose. They replace the earlier choice."""

    user_id: str
    interests: tuple[str, ...]


class Address(Struct, frozen=True, gc=False):
    """A customer's e-mail address as of a time. It merges nobody, and only mailings read it."""

    user_id: str
    email_hash: str
    at: int | None = None


def address_of(
    user_id: str | None, email_hash: str | None, at: int | None = None
) -> Address | None:
    """None for a guest, whose id is the hash itself."""
    if not user_id or not email_hash or user_id == NOBODY or is_email_hash(user_id):
        return None
    return Address(user_id, email_hash, at)


class Merge(Struct, frozen=True):
    """From now on `source` means `target`."""

    source: str
    target: str

    def __post_init__(self) -> None:
        for field, user_id in ("from", self.source), ("into", self.target):
            if user_id == NOBODY:
                raise Invalid("is 0, which means nobody; give each guest an id of their own", field)


class Erasure(Struct, frozen=True):
    user_id: str


class User(Struct, frozen=True):
    """Everything held on a shopper, under the id that their merges lead to."""

    user_id: str
    interests: tuple[str, ...]
    events: list[Event]
    """Order lines included, undated ones first and then oldest first. Product ids are as sent."""

    @property
    def is_empty(self) -> bool:
        return not self.events and not self.interests
