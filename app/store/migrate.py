"""Bring a database to the schema that this version needs."""

import logging
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table
lazy from alembic import command
lazy from alembic.config import Config

from app.domain.errors import Problem, StoreError
from app.store.database import Database
from app.store.database.dialects import Dialect
from app.store.database.prefixes import stored_name
from app.store.scrubbing import rewrite_after_erasures
from app.store.tables import metadata

SCHEMA = "0003"
"""The newest migration. Knowing it spares every command the loading of Alembic."""
VERSION_TABLE = "alembic_version"

log = logging.getLogger(__name__)


def migrate(database: Database, target: str = SCHEMA) -> bool:
    """Returns whether anything had to change. Safe to run from several processes at once."""
    if database.is_local:
        _use_write_ahead_log(database)
    with database.connection() as connection:
        if stored_schema(connection) == target:
            return False
        with database.file_lock():
            lock_schema(database.dialect, connection)
            if not database.is_local:
                connection.exec_driver_sql("BEGIN")
            _upgrade(connection, target)
            connection.exec_driver_sql("COMMIT")
    if target == SCHEMA:
        try:
            rewrite_after_erasures(database)
        except StoreError as error:
            # The rewrite stays due, so a full disk need not stop the service.
            log.warning("the old tables are still in the file", extra={"error": str(error)})
    return True


def lock_schema(dialect: Dialect, connection: Connection) -> None:
    """The lock goes with the connection, which therefore does not return to the pool."""
    connection.detach()
    connection.exec_driver_sql(dialect.schema_lock.format(stored_name(connection, "")))


def _use_write_ahead_log(database: Database) -> None:
    """In this mode, which stays with the file, readers and the writer never wait for each other."""
    with database.connection() as connection:
        if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
            with database.file_lock():
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").scalar()


def stored_schema(connection: Connection) -> str | None:
    """The last migration that was applied, or None for an empty database."""
    inspector = inspect(connection)
    if not inspector.has_table(stored_name(connection, VERSION_TABLE)):
        # A hosted shop's tables have names that no other program would choose.
        present = [] if stored_name(connection, "") else inspector.get_table_names()
        # Another process may have begun the first migration just now.
        if VERSION_TABLE in present:
            return None
        # The first migration takes up tables that a crash left, and must never take a shop's own.
        if taken := sorted(metadata.tables.keys() & present):
            raise Problem(
                f"this database has another program's tables ({', '.join(taken)}); create an "
                "empty database for alsobought and name it in ALSOBOUGHT_DATABASE_URL"
            )
        return None
    version = connection.scalar(select(column("version_num")).select_from(table(VERSION_TABLE)))
    if version is not None and version > SCHEMA:
        raise Problem(
            f"the database has schema {version}, and this version of alsobought knows only up "
            f"to {SCHEMA}; run a newer alsobought, or restore the backup from before the upgrade"
        )
    return None if version is None else str(version)


def _upgrade(connection: Connection, target: str) -> None:
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, target)


def alembic_config() -> Config:
    # The wheel carries the migrations inside the package; a checkout has them beside it.
    package = Path(__file__).parents[1]
    folder = next(f for f in (package / "migrations", package.parent / "migrations") if f.is_dir())
    config = Config()
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config
