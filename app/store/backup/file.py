"""Writing a backup file, and opening one again."""

import gzip
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import MetaData, inspect

from app.domain.errors import Problem, StoreError, Unavailable
from app.scratch import scratch_folder
from app.store.backup.settings import note_hosted, settings_in
from app.store.backup.tables import copy_rows
from app.store.database import Database
from app.store.database.urls import sqlite_url
from app.store.migrate import migrate, stored_schema
from app.store.tables import metadata

COMPRESSION = 1
"""Higher levels take several times as long, and save little more."""


@dataclass(frozen=True)
class Backup:
    """A checked backup at the newest schema, in a scratch database that may be changed."""

    database: Database
    made_at: int | None
    settings: dict[str, str] | None
    """Those of the hosted shop that it was taken from. None if it is a main shop's."""


def write_backup(database: Database, data_dir: Path, output: BinaryIO) -> None:
    """Saves one moment of the database. It holds up no writer, and does not migrate."""
    with (
        snapshot(database, data_dir) as path,
        path.open("rb") as plain,
        gzip.GzipFile("", "wb", COMPRESSION, output) as packed,
    ):
        shutil.copyfileobj(plain, packed)


@contextmanager
def snapshot(database: Database, data_dir: Path) -> Iterator[Path]:
    """A scratch SQLite file with all that a backup holds."""
    with scratch_folder(data_dir) as folder:
        path = folder / "store.db"
        with Database(sqlite_url(path)) as copy:
            _copy_snapshot(database, copy)
        yield path


def _copy_snapshot(database: Database, copy: Database) -> None:
    with database.connection() as source:
        # Closing the connection ends the snapshot, so it must not return to the pool.
        source.detach()
        for sql in database.dialect.begin_snapshot:
            source.exec_driver_sql(sql)
        if (schema := stored_schema(source)) is None:
            raise Problem("the database is empty, so there is nothing to back up")
        migrate(copy, schema)
        # The source may be older than this version, so the code's own tables would not do.
        found = MetaData()
        with copy.connection() as connection:
            found.reflect(connection)
            # A journal would only double the writing, since a copy that fails is thrown away.
            connection.exec_driver_sql("PRAGMA journal_mode = OFF").scalar()
        with copy.transaction() as target:
            copy_rows(found.tables.values(), source, target)
            if database.is_hosted:
                note_hosted(target)


@contextmanager
def open_backup(file: BinaryIO, data_dir: Path) -> Iterator[Backup]:
    """Reads and checks the whole file before it yields."""
    with scratch_folder(data_dir) as folder:
        path = folder / "store.db"
        try:
            with gzip.GzipFile(fileobj=file, mode="rb") as packed, path.open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise _not_a_backup(str(error)) from None
        if not _upgrade_if_whole(path):
            raise _not_a_backup("it does not hold a whole store")
        with Database(sqlite_url(path)) as database:
            with database.session() as session:
                settings = settings_in(session)
            yield Backup(database, packed.mtime or None, settings)


def _upgrade_if_whole(path: Path) -> bool:
    try:
        with Database(sqlite_url(path)) as database:
            with database.connection() as connection:
                is_sound = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
                if not is_sound or stored_schema(connection) is None:
                    return False
            migrate(database)
            with database.connection() as connection:
                return metadata.tables.keys() <= set(inspect(connection).get_table_names())
    except Unavailable:
        raise  # a full disk is not the file's fault
    except StoreError:
        return False


def _not_a_backup(reason: str) -> Problem:
    return Problem(
        f"this file is damaged, or `alsobought backup` did not write it ({reason}); "
        "nothing was changed"
    )
