"""What a database server must be like for the service to keep its promises.

Whatever a connection can set for itself is set in `dialects.py`. This module refuses the rest.
"""

import logging
from collections.abc import Iterable
from typing import Any

from sqlalchemy import Table, false, insert, select

from app.domain.errors import Problem
from app.store.database.connection import Database
from app.store.database.pool import connection_limit

FEWEST_CONNECTIONS = 5
SMALLEST_PACKET = 16 << 20
"""A body of 8 MB may become one statement, and quoting can double it."""
OLDEST_MYSQL = 8, 0, 17
"""The first with a collation that compares ids exactly."""

log = logging.getLogger(__name__)


def check_server(database: Database) -> None:
    if database.engine.name == "postgresql":
        _check_postgres(database)
    elif database.engine.name == "mysql":
        _check_mysql(database)
    limit = connection_limit(database.engine)
    if limit is not None and limit < FEWEST_CONNECTIONS:
        raise Problem(
            f"the database allows this user only {limit} connections; raise that limit to "
            f"{FEWEST_CONNECTIONS} or more"
        )


def check_rights(database: Database, tables: Iterable[Table]) -> None:
    """Tries each kind of write on no rows, so that a missing right shows now and not in a sale."""
    if database.is_local:
        return
    with database.connection() as connection:
        for table in tables:
            column = table.c[0]
            connection.execute(
                insert(table).from_select(list(table.c), select(table).where(false()))
            )
            connection.execute(table.update().where(false()).values({column: column}))
            connection.execute(table.delete().where(false()))


def _check_postgres(database: Database) -> None:
    encoding, fsync = _ask(database, "current_setting('server_encoding'), current_setting('fsync')")
    if encoding != "UTF8":
        raise Problem(
            f"the database's encoding is {encoding}, which cannot hold every id and title; create "
            "one with `CREATE DATABASE <name> OWNER <user> ENCODING 'UTF8' LOCALE 'C' TEMPLATE "
            "template0`, after `GRANT <user> TO CURRENT_USER` if you are no superuser, and move "
            "any data with `alsobought backup` and `alsobought restore`"
        )
    if fsync == "off":
        _warn_of_power_cuts("fsync = on")


def _check_mysql(database: Database) -> None:
    version, packet, flushing = _ask(
        database, "@@version, @@max_allowed_packet, @@innodb_flush_log_at_trx_commit"
    )
    if (
        "MariaDB" not in version
        and (database.engine.dialect.server_version_info or ()) < OLDEST_MYSQL
    ):
        raise Problem(f"MySQL {version} is too old; use MySQL 8.0.17 or newer, or MariaDB")
    if packet < SMALLEST_PACKET:
        raise Problem(
            f"the database's max_allowed_packet is {packet:,} bytes, which is too small for models "
            "and large writes; set max_allowed_packet = 16M in the server's configuration"
        )
    if flushing == 0:
        raise Problem(
            "the database would lose its last second of writes in a crash; set "
            "innodb_flush_log_at_trx_commit = 1 in the server's configuration"
        )
    if flushing == 2:
        _warn_of_power_cuts("innodb_flush_log_at_trx_commit = 1")


def _warn_of_power_cuts(remedy: str) -> None:
    """Such a server survives its own crash, and its owner has chosen to trust the machine."""
    log.warning(
        "the database server does not flush commits to disk, so a power cut can lose them; "
        "set %s in its configuration",
        remedy,
    )


def _ask(database: Database, expressions: str) -> Any:
    with database.connection() as connection:
        return connection.exec_driver_sql(f"SELECT {expressions}").one()
