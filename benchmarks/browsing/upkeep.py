"""The work on a store that has no command of its own. Running this module expires every view."""

import secrets
import time

from sqlalchemy import MetaData

from app.cli.stores import open_store
from app.domain.events import KEPT_DAYS, KINDS, Kind
from app.domain.values import DAY
from app.settings import read_settings
from app.store.database import Database, parse_url
from app.store.migrate import migrate
from app.store.tables import write_lock
from app.store.writes.expiry import expire_events

ROWS_AT_ONCE = 100_000


def fill_first_schema(url, log):
    """Store the log's events and users as schema 0001 held them."""
    with Database(parse_url(url)) as database:
        migrate(database, "0001")
        (found := MetaData()).reflect(database.engine)
        database.run(found.tables["head"].update().values(seq=1))
        expires = int(time.time()) + KEPT_DAYS * DAY
        for part in log.parts():
            ids = sorted(secrets.token_hex(16) for _ in range(len(part)))
            kinds = [int(KINDS[name]) for name in part.type]
            events = {
                "id": ids,
                "user_id": part.user_id.tolist(),
                "product_id": part.product_id.astype(str).tolist(),
                "kind": kinds,
                "quantity": [1.0 if kind == Kind.PURCHASE else None for kind in kinds],
                "at": part.timestamp.tolist(),
                "expires": [None if kind == Kind.PURCHASE else expires for kind in kinds],
            }
            _insert(database, found.tables["events"], events)
            users = part.groupby("user_id").timestamp.agg(events="size", active_at="max")
            _insert(database, found.tables["users"], users.reset_index(names="id").to_dict("list"))


def _insert(database, table, columns):
    for start in range(0, len(columns["id"]), ROWS_AT_ONCE):
        page = {name: cells[start : start + ROWS_AT_ONCE] for name, cells in columns.items()}
        with database.transaction() as session:
            session.insert(table, page)


def expire_everything():
    with open_store(read_settings()) as database:
        database.run(write_lock.update().values(age=write_lock.c.age + 2 * KEPT_DAYS * DAY))
        assert sum(expire_events(database))


if __name__ == "__main__":
    expire_everything()
