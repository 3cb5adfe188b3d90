"""API keys and what each may do."""

import hashlib
import secrets

from app.domain.values import HOUR, Labelled

SHORTEST_KEY = 16
SESSION_SECONDS = 12 * HOUR
"""How long a sign-in to the dashboard lasts."""


class Scope(Labelled):
    """Each scope may do all that the lower ones may."""

    READ = 1
    WRITE = 2
    ADMIN = 3
    OPERATOR = 4
    """Opens every shop of the installation. Only the main store holds such keys."""


def new_key() -> str:
    return "ab_" + secrets.token_hex(24)


def digest(key: bytes) -> str:
    """A fast hash is enough, since a key is 192 random bits and cannot be guessed from a list."""
    return hashlib.sha256(key).hexdigest()
