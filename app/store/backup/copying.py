"""Copying a shop, which is a backup and a restore with no file between them."""

from collections.abc import Mapping
from pathlib import Path

from sqlalchemy import select

from app.store.backup.file import snapshot
from app.store.backup.restore import replace_store
from app.store.backup.settings import WEBHOOK_SECRET
from app.store.database import Database
from app.store.database.urls import sqlite_url
from app.store.migrate import migrate
from app.store.shops import replace_settings
from app.store.tables import api_keys, tokens


def copy_store(
    source: Database, target: Database, settings: Mapping[str, str], data_dir: Path
) -> None:
    """Fills a new store with one moment of `source`, less all that opens or identifies it."""
    with snapshot(source, data_dir) as path, Database(sqlite_url(path)) as copy:
        migrate(copy)
        with copy.transaction() as session:
            session.run(api_keys.delete())
            session.run(tokens.delete())
            session.upsert(tokens, target.rows(select(tokens)))
            replace_settings(session, {k: v for k, v in settings.items() if k != WEBHOOK_SECRET})
        replace_store(target, copy)
