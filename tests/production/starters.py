"""Runs in child processes, which wait for each other so that their migrations truly collide."""

from app.store.database import Database, parse_url
from app.store.migrate import migrate


def migrate_together(url, barrier):
    with Database(parse_url(url)) as database:
        barrier.wait()
        return migrate(database)
