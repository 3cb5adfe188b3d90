"""Single values that belong to the whole store, by name."""

from enum import StrEnum

from sqlalchemy import bindparam, select

from app.store.database import Database, Session
from app.store.tables import tokens

_VALUE = select(tokens.c.value).where(tokens.c.name == bindparam("name"))


class Token(StrEnum):
    STORE_ID = "store_id"
    """Tells a shop's plugin that this is not the store that it sent its history to."""
    SESSION_KEY = "session_key"
    """Signs the dashboard's cookies."""
    CONNECTION = "connection"
    """Names the shop whose plugin may write. Unlike the others, a new store lacks it."""


def read_token(source: Database | Session, token: Token) -> str:
    ((value,),) = source.rows(_VALUE, name=token.value)
    return str(value)


def find_token(source: Database | Session, token: Token) -> str | None:
    return next((str(value) for (value,) in source.rows(_VALUE, name=token.value)), None)
