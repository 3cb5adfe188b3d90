"""API keys and what each may do."""

import hashlib
import secrets
from enum import Enum
from typing import NamedTuple

from app.domain.values import HOUR, parse_text

SHORTEST_KEY = 16
LONGEST_NAME = 200
SESSION_SECONDS = 12 * HOUR
"""How long a sign-in to the dashboard lasts."""


class Scope(Enum):
    """`READ` and `WRITE` are for a shop's programs, and the next two for its staff."""

    READ = "read"
    WRITE = "write"
    VIEWER = "viewer"
    MERCHANDISER = "merchandiser"
    ADMIN = "admin"
    OPERATOR = "operator"
    """Opens every shop of the installation. Only the main store holds such keys."""

    def covers(self, needed: Scope) -> bool:
        """Whether a key of this scope may do all that one of the `needed` scope may."""
        return self is needed or any(each.covers(needed) for each in _INCLUDED.get(self, ()))


_INCLUDED = {
    Scope.WRITE: [Scope.READ],
    Scope.MERCHANDISER: [Scope.VIEWER],
    Scope.ADMIN: [Scope.WRITE, Scope.MERCHANDISER],
    Scope.OPERATOR: [Scope.ADMIN],
}


class Holder(NamedTuple):
    """Whoever presents a key."""

    scope: Scope
    name: str
    """The key's name, or else its id."""
    key_id: str


def parse_key_name(text: str) -> str:
    return " ".join(parse_text(text, LONGEST_NAME).split())


def new_key() -> str:
    return "ab_" + secrets.token_hex(24)


def digest(key: bytes) -> str:
    """A fast hash is enough, since a key is 192 random bits and cannot be guessed from a list."""
    return hashlib.sha256(key).hexdigest()
