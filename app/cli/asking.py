"""Asking before data is lost."""

import typer

from app.domain.errors import Problem
from app.store.database import Database
from app.store.reads.figures import count_events_and_users


def confirm(question: str, action: str) -> None:
    try:
        typer.confirm(question, abort=True)
    except typer.Abort:
        raise Problem(f"nothing was changed; --yes {action} without asking") from None


def contents(database: Database) -> str:
    events, users = count_events_and_users(database)
    return f"events: {events:,}; users: {users:,}"
