"""All that differs between SQLite, PostgreSQL and MySQL."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import batched, chain
from typing import Any, ClassVar

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Insert,
    Table,
    Text,
    bindparam,
    cast,
    func,
    literal_column,
    select,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement
lazy from sqlalchemy.dialects import mysql, postgresql, sqlite

from app.store.codecs import as_json

LOCK_SECONDS = 30
"""How long a writer waits for its turn."""
CONNECT_SECONDS = 5
ROWS_PER_STATEMENT = 50
Row = Sequence[Any]
Upsert = tuple[Insert, Iterable[Row]]
"""A statement, and the parameters for each time that it is run."""


class Dialect:
    driver: ClassVar[str]
    connect_args: ClassVar[dict[str, Any]]
    on_connect: ClassVar[tuple[str, ...]]
    among: ClassVar[str]
    """Tests a column against a list. The list is one parameter, so any length has the same SQL."""
    array_of_numbers: ClassVar[str]
    array_of_texts: ClassVar[str]
    """Both aggregate a column that has no NULLs into the text of a JSON array."""
    clock: ClassVar[str]
    schema_lock: ClassVar[str]
    """Lets one process migrate at a time, until its connection closes. It has a place for
    the prefix of the store's tables."""
    try_lock: ClassVar[str]
    """Takes a server's lock of some number until the connection closes, and says if it did."""
    stay_connected: ClassVar[str]
    """Keeps a server from closing an idle connection."""
    impatient: ClassVar[tuple[str, ...]] = ()
    """Has a connection wait only a second for a locked table."""
    begin: ClassVar[str] = "BEGIN"
    begin_snapshot: ClassVar[tuple[str, ...]]
    """Begins a transaction that sees one moment of the database and holds up no writer."""
    connection_limit: ClassVar[str]
    """Asks how many connections this user may have. NULL and 0 mean any number."""

    def keys(self, values: list[str | int]) -> object:
        """The parameter of `among`."""
        return as_json(values)

    def upserts(self, table: Table, rows: Sequence[Row], add: bool) -> Iterator[Upsert]:
        """The quickest way to send these rows. The statements are cached, so each compiles once."""
        raise NotImplementedError

    def execute_many(self, cursor: Any, sql: str, parameters: Iterable[Row]) -> None:
        cursor.executemany(sql, parameters)


def _updates(table: Table, incoming: Any, add: bool) -> dict[str, Any]:
    """A table whose columns are all in its key still needs something to set."""
    return {
        column.name: column + incoming[column.name] if add else incoming[column.name]
        for column in table.c
        if not column.primary_key
    } or {column.name: column for column in table.c}


def _on_conflict(insert: Any, table: Table, add: bool) -> Insert:
    updates = _updates(table, insert.excluded, add)
    return insert.on_conflict_do_update(table.primary_key, set_=updates)  # type: ignore[no-any-return]


class Sqlite(Dialect):
    driver = "sqlite+pysqlite"
    connect_args: ClassVar = {"timeout": LOCK_SECONDS, "check_same_thread": False}
    on_connect = (
        "PRAGMA synchronous = FULL",
        "PRAGMA secure_delete = ON",
        "PRAGMA cache_size = -16000",
        "PRAGMA wal_autocheckpoint = 8000",
        "PRAGMA journal_size_limit = 67108864",
    )
    among = "{} IN (SELECT value FROM json_each({}))"
    array_of_numbers = array_of_texts = "json_group_array({})"
    clock = "CAST(strftime('%s', 'now') AS INTEGER)"
    schema_lock = "BEGIN IMMEDIATE"
    begin = "BEGIN IMMEDIATE"
    begin_snapshot = ("BEGIN",)
    connection_limit = "SELECT NULL"

    def upserts(self, table: Table, rows: Sequence[Row], add: bool) -> Iterator[Upsert]:
        """With a statement for each row, an import takes a third longer."""
        grouped = len(rows) - len(rows) % ROWS_PER_STATEMENT
        if grouped:
            cells = chain.from_iterable(rows[:grouped])
            groups = batched(cells, len(table.c) * ROWS_PER_STATEMENT, strict=True)
            yield _sqlite_upsert(table, add, ROWS_PER_STATEMENT), groups
        yield _sqlite_upsert(table, add, 1), rows[grouped:]


@lru_cache
def _sqlite_upsert(table: Table, add: bool, rows: int) -> Insert:
    values: list[dict[str, Any]] = [
        {column.name: bindparam(f"{column.name}_{n}") for column in table.c} for n in range(rows)
    ]
    # A failure undoes the whole transaction, so SQLite need not keep a way to undo a statement.
    return _on_conflict(sqlite.insert(table).values(values).prefix_with("OR FAIL"), table, add)


class Postgres(Dialect):
    driver = "postgresql+psycopg"
    connect_args: ClassVar = {
        "connect_timeout": CONNECT_SECONDS,
        "client_encoding": "utf8",
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": LOCK_SECONDS * 1000,
    }
    on_connect = (
        "SET default_transaction_isolation = 'read committed'",
        f"SET lock_timeout = '{LOCK_SECONDS}s'",
        # A frozen host must not keep every other writer waiting.
        f"SET idle_in_transaction_session_timeout = '{2 * LOCK_SECONDS}s'",
        # A plan prepared while a table was tiny would go on scanning it as an import fills it.
        "SET enable_seqscan = off",
        # Until a new table has statistics, each page of a scan would read and sort all the rest.
        "SET enable_bitmapscan = off",
        "SET jit = off",
        # A commit must be on disk before we acknowledge it. Only `off` does not promise that.
        "SELECT set_config('synchronous_commit', 'on', false)"
        " WHERE current_setting('synchronous_commit') = 'off'",
        # Limits that suit a shop's pages would cut a backup or a migration short.
        "SELECT set_config(name, '0', false) FROM pg_settings"
        " WHERE name IN ('statement_timeout', 'transaction_timeout')",
        # Below 1, numbers are rounded on their way to us.
        "SET extra_float_digits = 3",
    )
    among = "{} = ANY(ARRAY(SELECT json_array_elements_text({}::json){}))"
    array_of_numbers = array_of_texts = "array_to_json(array_agg({}))::text"
    clock = "CAST(floor(extract(epoch FROM clock_timestamp())) AS BIGINT)"
    schema_lock = "SELECT pg_advisory_lock(hashtext('alsobought{}'))"
    try_lock = "SELECT pg_try_advisory_lock({})"
    stay_connected = (
        "SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'"
    )
    impatient = ("SET lock_timeout = '1s'",)
    begin_snapshot = ("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",)
    connection_limit = (
        "SELECT LEAST(NULLIF(rolconnlimit, -1), NULLIF(datconnlimit, -1))"
        " FROM pg_roles, pg_database"
        " WHERE rolname = session_user AND datname = current_database()"
    )

    def upserts(self, table: Table, rows: Sequence[Row], add: bool) -> Iterator[Upsert]:
        """All rows travel as one JSON parameter, which is many times faster than a row each."""
        yield _postgres_upsert(table, add), [(as_json(rows),)]

    def execute_many(self, cursor: Any, sql: str, parameters: Iterable[Row]) -> None:
        """psycopg's `executemany` would open and close a pipeline for a single statement."""
        for each in parameters:
            cursor.execute(sql, each)


@lru_cache
def _postgres_upsert(table: Table, add: bool) -> Insert:
    document = cast(bindparam("rows", type_=Text), postgresql.JSONB)
    given = func.jsonb_array_elements(document).alias("r")
    cells = (cast(literal_column(f"r ->> {n}"), c.type) for n, c in enumerate(table.c))
    rows = select(*cells).select_from(given)
    return _on_conflict(postgresql.insert(table).from_select(table.c.keys(), rows), table, add)


class Mysql(Dialect):
    driver = "mysql+pymysql"
    connect_args: ClassVar = {
        "connect_timeout": CONNECT_SECONDS,
        "read_timeout": 4 * LOCK_SECONDS,
        "write_timeout": LOCK_SECONDS,
        "charset": "utf8mb4",
    }
    on_connect = (
        # A shop's server may run in any mode, including those that cut values or change the syntax.
        "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'",
        # Otherwise a COMMIT may begin another transaction, or close the connection.
        "SET completion_type = 'NO_CHAIN'",
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
        # The second is for a locked table, for which a server would wait a day or more.
        f"SET innodb_lock_wait_timeout = {LOCK_SECONDS}, lock_wait_timeout = {LOCK_SECONDS}",
        # A shop's server may drop idle connections sooner than the pool renews them.
        # The second limit, which only MariaDB has, keeps a frozen host from holding the lock.
        f"SET wait_timeout = 600 /*M!100300 , idle_transaction_timeout = {2 * LOCK_SECONDS} */",
        # Limits that suit a shop's pages would cut a backup or a migration short.
        f"SET sql_safe_updates = 0, sql_big_selects = 1, sql_select_limit = {2**64 - 1}"
        " /*M!100100 , max_statement_time = 0 */ /*!80000 , max_execution_time = 0 */",
        "SET group_concat_max_len = 16000000",
    )
    among = "{} IN {}"
    # MariaDB has JSON_ARRAYAGG only from 10.5 on.
    array_of_numbers = "CONCAT('[', GROUP_CONCAT({}), ']')"
    array_of_texts = "CONCAT('[', GROUP_CONCAT(JSON_QUOTE({})), ']')"
    clock = "UNIX_TIMESTAMP()"
    schema_lock = "SELECT GET_LOCK(CONCAT('alsobought.{}', CRC32(DATABASE())), 3600)"
    try_lock = "SELECT GET_LOCK(CONCAT('alsobought.{}.', CRC32(DATABASE())), 0)"
    stay_connected = "SET wait_timeout = 604800"
    impatient = ("SET lock_wait_timeout = 1",)
    begin_snapshot = (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    )
    connection_limit = "SELECT @@max_user_connections"

    def keys(self, values: list[str | int]) -> object:
        return tuple(values) or (None,)

    def upserts(self, table: Table, rows: Sequence[Row], add: bool) -> Iterator[Upsert]:
        """PyMySQL joins the rows into long statements by itself."""
        yield _mysql_upsert(table, add), rows


@lru_cache
def _mysql_upsert(table: Table, add: bool) -> Insert:
    statement = mysql.insert(table)
    return statement.on_duplicate_key_update(_updates(table, statement.inserted, add))


DIALECTS: dict[str, Dialect] = {"sqlite": Sqlite(), "postgresql": Postgres(), "mysql": Mysql()}


class _Among(FunctionElement[bool]):
    """It has no Boolean type, to which SQLAlchemy would add `= 1` and so hide the index."""

    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: Any, **options: Any) -> str:
    parts = (compiler.process(part, **options) for part in element.clauses)
    # PostgreSQL reads every key as text. Only its `among` has a place for this cast.
    is_number = next(iter(element.clauses)).type.python_type is int
    return DIALECTS[compiler.dialect.name].among.format(*parts, "::bigint" if is_number else "")


def among(column: ColumnElement[Any]) -> ColumnElement[bool]:
    """`column` is one of the ids or numbers passed as the parameter `keys`."""
    return _Among(column, bindparam("keys", type_=Text))


class JsonArray(FunctionElement[str]):
    """All the values of a column as one text."""

    type = Text()
    inherit_cache = True


@compiles(JsonArray)
def _compile_array(element: JsonArray, compiler: Any, **options: Any) -> str:
    (column,), dialect = element.clauses, DIALECTS[compiler.dialect.name]
    form = dialect.array_of_texts if column.type.python_type is str else dialect.array_of_numbers
    return form.format(compiler.process(column, **options))


class DatabaseTime(FunctionElement[int]):
    """Unix seconds by the database's clock, the one clock that all hosts share."""

    type = BigInteger()
    inherit_cache = True


@compiles(DatabaseTime)
def _compile_clock(_: DatabaseTime, compiler: Any, **options: Any) -> str:
    return DIALECTS[compiler.dialect.name].clock
