"""The two forms of a hosted shop's store: a SQLite file, and a set of tables on a server."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from sqlalchemy import ClauseElement, Engine

from app.domain.errors import Unavailable
from app.store.database.connection import Compiled, Database, Session, compile_statement
from app.store.database.pool import new_share
from app.store.database.prefixes import prefixing
from app.store.database.urls import sqlite_url

SMALL_CACHE = "PRAGMA cache_size = -2000"
_ANY_PREFIX = "any_shops_prefix_"


class HostedDatabase(Database):
    is_hosted = True
    main: Database
    on_close: ExitStack | None = None
    """For whoever opened the main store only to reach this one."""

    def close(self) -> None:
        self.rest()
        if self.on_close:
            self.on_close.close()


class HostedFile(HostedDatabase):
    """Each commit changes the time of the lock file, which is far cheaper to poll than SQLite."""

    def __init__(self, main: Database, path: Path) -> None:
        super().__init__(sqlite_url(path), SMALL_CACHE)
        self.main = main
        self.compiled = main.compiled

    def rest(self) -> None:
        self.engine.pool.dispose()

    def _commit(self, session: Session) -> None:
        super()._commit(session)
        assert self._file
        self._file.mark()


class HostedTables(HostedDatabase):
    """Uses the main store's pool. Each commit includes `mark`, which updates one of its rows."""

    def __init__(self, main: Database, prefix: str, mark: Callable[[Session], int]) -> None:
        self.main, self._prefix, self._mark = main, prefix, mark
        self.dialect, self.engine, self.is_local = main.dialect, main.engine, False
        self._file, self._driver_error = None, main._driver_error
        self._compiled_for_any = _compiler_for_any_shop(main.engine)
        self.compiled = self._compile
        self._share = new_share(main.engine)

    @contextmanager
    def session(self) -> Iterator[Session]:
        with self._share, super().session() as session:
            yield session

    def _compile(self, statement: ClauseElement) -> Compiled:
        """All shops share one compilation, so a shop costs no memory and no warming up."""
        sql, parameters = self._compiled_for_any(statement)
        return sql.replace(_ANY_PREFIX, self._prefix), parameters

    def _naming_engine(self) -> Engine:
        dialect = prefixing(self.engine.dialect, self._prefix)
        return Engine(self.engine.pool, dialect, self.engine.url)

    def _commit(self, session: Session) -> None:
        if not self._mark(Session(self.main, session.cursor)):
            session.cursor.execute("ROLLBACK")
            raise Unavailable("this shop has been removed")
        super()._commit(session)


@lru_cache(maxsize=4)
def _compiler_for_any_shop(engine: Engine) -> Callable[[Any], Compiled]:
    dialect = prefixing(engine.dialect, _ANY_PREFIX)
    return lru_cache(maxsize=512)(lambda statement: compile_statement(dialect, statement))
