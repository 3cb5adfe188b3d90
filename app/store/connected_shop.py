"""Which shop's plugin may write to this store.

A plugin replaces its token at every run, so a copy of the shop soon holds a stale one. The token
guards against accidents and is no secret: the key decides who may call at all.
"""

from typing import NamedTuple

from app.store.database import Database, Session
from app.store.tables import tokens
from app.store.tokens import Token, find_token
from app.store.writes.transaction import write_transaction

LONGEST_TOKEN = 64
LONGEST_ADDRESS = 120
"""The token and the address share one value of the `tokens` table."""


class ConnectedShop(NamedTuple):
    token: str | None = None
    address: str | None = None


def read_connected_shop(source: Database | Session) -> ConnectedShop:
    value = find_token(source, Token.CONNECTION)
    return ConnectedShop(*value.split(" ", 1)) if value else ConnectedShop()


def replace_connected_shop(
    database: Database, replaces: str | None, new: ConnectedShop
) -> ConnectedShop:
    """Stores `new` only if the present token is `replaces`, and returns the connected shop."""
    with write_transaction(database) as write:
        if (standing := read_connected_shop(write.session)).token != replaces:
            return standing
        write.session.upsert(tokens, [(Token.CONNECTION.value, f"{new.token} {new.address}")])
    return new
