"""Connections, and statements run on them.

SQLAlchemy builds each statement once and owns the pool. The driver runs the statement directly,
because per-row and per-call work in between would cost more than most queries do.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import lru_cache, partial
from itertools import starmap
from pathlib import Path
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import (
    URL,
    ClauseElement,
    Column,
    Connection,
    Dialect,
    Engine,
    MetaData,
    PoolProxiedConnection,
    Table,
)
from sqlalchemy.exc import DBAPIError

from app.store.database.dialects import DIALECTS, LOCK_SECONDS, Row, among
from app.store.database.failures import explain
from app.store.database.pool import check_out, open_engine
from app.store.database.sqlite_file import SqliteFile

SCRUB_WAIT_MILLISECONDS = 250
_USED_BYTES = (
    "SELECT (page_count - freelist_count) * page_size"
    " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
Keys = Iterable[str | int]
Compiled = tuple[str, list[tuple[str, Any]]]
"""The SQL, and the name and default value of each of its parameters, in order."""


def compile_statement(dialect: Dialect, statement: ClauseElement) -> Compiled:
    compiled: Any = statement.compile(dialect=dialect)
    return str(compiled), [(name, compiled.binds[name].value) for name in compiled.positiontup]


class Database:
    """Every failure leaves as a `StoreError`, and an outage as its subclass `Unavailable`."""

    is_hosted = False
    """Whether this is the store of a hosted shop, and not the installation's main one."""
    compiled: Callable[[ClauseElement], Compiled]

    def __init__(self, url: URL, *on_connect: str) -> None:
        self.dialect = DIALECTS[url.get_backend_name()]
        self.is_local = url.get_backend_name() == "sqlite"
        self.engine = open_engine(url, on_connect)
        self._file = SqliteFile(Path(str(url.database))) if self.is_local else None
        self._driver_error = self.engine.dialect.loaded_dbapi.Error
        self.compiled = lru_cache(maxsize=512)(partial(compile_statement, self.engine.dialect))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    def rest(self) -> None:
        """Closes the idle connections of a hosted shop's file. Any other store keeps its own."""

    def check_file(self) -> None:
        """Raises `Unavailable` if the database is a file that has been deleted or replaced."""
        if self._file:
            self._file.check()

    def file_lock(self) -> AbstractContextManager[None]:
        """Whatever writes outside `transaction` must hold this."""
        return self._file.lock() if self._file else nullcontext()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A connection for reading. Each statement sees what was committed before it began."""
        self.check_file()
        connection = check_out(self.engine)
        try:
            yield Session(self, connection.cursor())
        except self._driver_error as error:
            self._discard(connection)
            raise explain(error, self.engine.url) from None
        except KeyboardInterrupt, SystemExit:
            # A signal may have cut a statement short, and the next would read its answer.
            self._discard(connection)
            raise
        finally:
            connection.close()

    def _discard(self, connection: PoolProxiedConnection) -> None:
        # SQLite puts off closing, and so keeps its lock, while a traceback still holds the cursor.
        if self.is_local:
            with suppress(self._driver_error):
                connection.rollback()
        connection.invalidate()

    @contextmanager
    def transaction(self) -> Iterator[Session]:
        with self.file_lock(), self.session() as session:
            session.cursor.execute(self.dialect.begin)
            try:
                yield session
            except self._driver_error, KeyboardInterrupt, SystemExit:
                raise  # the connection is discarded, which rolls back
            except BaseException:
                session.cursor.execute("ROLLBACK")
                raise
            self._commit(session)
        self.check_file()

    def _commit(self, session: Session) -> None:
        session.cursor.execute("COMMIT")

    def _naming_engine(self) -> Engine:
        """The engine whose statements name this store's tables."""
        return self.engine

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        """A SQLAlchemy connection, for work that is not done on every request."""
        self.check_file()
        try:
            # First, since a dialect learns about its server from the first connection.
            pooled = check_out(self.engine)
            with Connection(self._naming_engine(), pooled) as connection:
                yield connection
        except DBAPIError as error:
            raise explain(error.orig or error, self.engine.url) from None

    def scrub(self) -> None:
        """Drops old copies of deleted rows from SQLite's log, unless a long read needs them."""
        if self._file:
            with self.file_lock(), self.session() as session:
                session.cursor.execute(f"PRAGMA busy_timeout = {SCRUB_WAIT_MILLISECONDS}")
                session.cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
                session.cursor.execute(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")

    def rewrite_file(self, most_bytes: float) -> bool:
        """Rebuilds SQLite's file unless it holds over `most_bytes`. Returns whether it did."""
        with self.file_lock(), self.session() as session:
            ((size,),) = session.cursor.execute(_USED_BYTES).fetchall()
            if size <= most_bytes:
                session.cursor.execute("VACUUM")
            return bool(size <= most_bytes)

    def rows(self, statement: ClauseElement, **values: Any) -> Sequence[Row]:
        with self.session() as session:
            return session.rows(statement, **values)

    def load[Named](
        self, row_type: Callable[..., Named], statement: ClauseElement, **values: Any
    ) -> list[Named]:
        with self.session() as session:
            return session.load(row_type, statement, **values)

    def run(self, statement: ClauseElement, **values: Any) -> int:
        with self.transaction() as session:
            return session.run(statement, **values)


@lru_cache(maxsize=64)
def _some_columns(table: Table, names: tuple[str, ...]) -> Table:
    columns = [table.c[name] for name in names]
    copies = (Column(c.name, c.type, primary_key=c.primary_key) for c in columns)
    return Table(table.name, MetaData(), *copies)


@lru_cache
def _select_by(column: Column[Any]) -> ClauseElement:
    return column.table.select().where(among(column))


@lru_cache
def _delete_by(column: Column[Any]) -> ClauseElement:
    return column.table.delete().where(among(column))


class Session:
    """Runs statements that are module constants, so that each is compiled once."""

    def __init__(self, database: Database, cursor: Any) -> None:
        self.database = database
        self.cursor = cursor

    def run(self, statement: ClauseElement, keys: Keys | None = None, **values: Any) -> int:
        """Returns the number of rows matched. `keys` fills an `among`."""
        if keys is not None:
            values["keys"] = self.database.dialect.keys(list(keys))
        sql, parameters = self.database.compiled(statement)
        self.cursor.execute(sql, [values.get(name, fixed) for name, fixed in parameters])
        return self.cursor.rowcount  # type: ignore[no-any-return]

    def rows(self, statement: ClauseElement, **values: Any) -> Sequence[Row]:
        self.run(statement, **values)
        return self.cursor.fetchall()  # type: ignore[no-any-return]

    def load[Named](
        self, row_type: Callable[..., Named], statement: ClauseElement, **values: Any
    ) -> list[Named]:
        return list(starmap(row_type, self.rows(statement, **values)))

    def find[Named](
        self, row_type: Callable[..., Named], column: Column[Any], keys: Keys
    ) -> list[Named]:
        """The whole rows in which `column` holds one of the keys."""
        return self.load(row_type, _select_by(column), keys=keys)

    def delete(self, column: Column[Any], keys: Keys) -> int:
        """Deletes the rows in which `column` holds one of the keys, and returns their number."""
        return self.run(_delete_by(column), keys)

    def save(self, table: Table, rows: Iterable[Struct], *, add: bool = False) -> None:
        self.upsert(table, list(map(astuple, rows)), add=add)

    def insert(self, table: Table, columns: Mapping[str, Sequence[Any]]) -> None:
        """Rows given by column. Naming only the columns that hold something saves much time."""
        self.upsert(_some_columns(table, tuple(columns)), list(zip(*columns.values(), strict=True)))

    def upsert(self, table: Table, rows: Sequence[Row], *, add: bool = False) -> None:
        """Insert whole rows. A row whose key is there replaces it or, with `add`, is added on."""
        if rows:
            dialect = self.database.dialect
            for statement, parameters in dialect.upserts(table, rows, add):
                sql, _ = self.database.compiled(statement)
                dialect.execute_many(self.cursor, sql, parameters)
