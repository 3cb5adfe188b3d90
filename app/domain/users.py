"""What is held on a shopper, and the ways to change who they are."""

from msgspec import Struct

from app.domain.events import Event


class Interests(Struct, frozen=True):
    """Categories or tags that the shopper chose. They replace the earlier choice."""

    user_id: str
    interests: tuple[str, ...]


class Merge(Struct, frozen=True):
    """From now on `source` means `target`."""

    source: str
    target: str


class Erasure(Struct, frozen=True):
    user_id: str


class User(Struct, frozen=True):
    """Everything held on a shopper, under the id that their merges lead to."""

    user_id: str
    interests: tuple[str, ...]
    events: list[Event]
    """Order lines included, undated ones first and then oldest first. Product ids are as sent."""
