"""DuckDB holds the rows of event files, so that they are checked and sorted beyond memory."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from itertools import batched, chain, starmap
from typing import Any

import duckdb
import msgspec

from app.files.findings import Findings
from app.files.readers.table import DECORATION, TOTALS, FileTable, PlainText
from app.files.values.cells import ABSENT, NULLS
from app.scratch import scratch_folder

LEAST_BYTES, BYTES_A_ROW = 500_000_000, 25
"""DuckDB's memory limit. Rows beyond it wait in the scratch folder, but sorting still takes some
memory for each row, so the limit grows for a file of over twenty million rows."""
_ROWS_AT_ONCE = 20_000
_MOST_DISTINCT = 2_000
IS_EMPTY = "{} IN (" + ", ".join(f"'{null}'" for null in sorted(NULLS - {ABSENT})) + ", chr(0))"


class Workspace:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._bytes = LEAST_BYTES
        self._names: dict[int, str] = {}

    def run(self, sql: str, *values: object) -> list[Any]:
        return _execute(self._connection, sql, values).fetchall()

    def one(self, sql: str, *values: object) -> Any:
        return self.run(sql, *values)[0][0]

    def note(self, findings: Findings, remark: str, rows: str) -> None:
        """Add a remark about the rows that the SQL `FROM ...` gives, if there are any."""
        [(line, count)] = self.run(f"SELECT min(line), count(*) {rows}")
        if count:
            findings.note(remark, line, count)

    def stream(self, sql: str) -> Iterator[Any]:
        """A result of any length, which other statements do not disturb."""
        cursor = _execute(self._connection.cursor(), sql, ())
        return chain.from_iterable(iter(partial(cursor.fetchmany, _ROWS_AT_ONCE), []))

    def records[T](self, kind: type[T], sql: str) -> Iterator[T]:
        """The rows of a result as records, whose fields its columns name."""
        texts = self.stream(f"SELECT to_json(record) FROM ({sql}) AS record")
        return starmap(msgspec.json.Decoder(kind).decode, texts)

    def fill(self, table: str, kinds: Mapping[str, str], rows: Iterator[Sequence[object]]) -> int:
        """Make a table of these rows. DuckDB takes a column far quicker as JSON than as a list."""
        self.run(f"CREATE OR REPLACE TABLE {table} ({', '.join(map(' '.join, kinds.items()))})")
        columns = ", ".join(f"""unnest(from_json(?, '["{kind}"]'))""" for kind in kinds.values())
        count = 0
        for page in batched(rows, _ROWS_AT_ONCE, strict=False):
            texts = (msgspec.json.encode(column).decode() for column in zip(*page, strict=True))
            count += self.one(f"INSERT INTO {table} SELECT {columns}", *texts)
        return count

    def load(self, table: FileTable, places: Mapping[str, int], findings: Findings) -> None:
        """Make the view `cells`: each row's line, and its text for each field.

        DuckDB itself reads a file that has one whole row on every line. In some other files it
        loses text without a word, so their rows are split in Python.
        """
        line, self._names = "line", {at: name for name, at in places.items()}
        if table.plain and self._read_whole(table.plain, table.header, places):
            line = f"rowid + {table.plain.first_line}"
        else:
            kinds = {"line": "BIGINT", **dict.fromkeys(places, "VARCHAR")}
            rows = (
                [at, *map(row.__getitem__, places.values())] for at, row in table.rows(findings)
            )
            self.fill("texts", kinds, rows)
        self.run(
            f"CREATE OR REPLACE VIEW cells AS SELECT {line} AS line, {', '.join(places)} FROM texts"
        )
        self._bytes = max(self._bytes, BYTES_A_ROW * self.one("SELECT count(*) FROM texts"))
        self.run(f"SET memory_limit = '{self._bytes}B'")

    def distinct(self, place: int) -> set[str]:
        """A column's different cells, or a sample if there are very many. The sample does not
        depend on the order of the rows, and prefers empty cells and e-mail addresses."""
        is_nobody = f"{IS_EMPTY.format('cell')} OR cell = '0'"
        found = self.run(f"""
            SELECT cell FROM (SELECT DISTINCT {self._names[place]} AS cell FROM texts)
            ORDER BY ({is_nobody}) DESC, contains(cell, '@') DESC, hash(cell) LIMIT {_MOST_DISTINCT}
        """)
        return {cell for (cell,) in found}

    def is_unique(self, place: int) -> bool:
        name = self._names[place]
        sql = f"SELECT count(*) = count(DISTINCT {name}) FROM texts"
        return bool(self.one(f"{sql} WHERE NOT {IS_EMPTY.format(name)}"))

    def _read_whole(
        self, text: PlainText, header: Sequence[str], places: Mapping[str, int]
    ) -> bool:
        """Makes the table `texts` with DuckDB's reader, and says whether each line gave a row."""
        names = [self._names.get(at, f"unused_{at}") for at in range(len(header))]
        needed = dict.fromkeys([names[0], *places, names[-1]])
        is_whole = " AND ".join(f"{name} IS NOT NULL" for name in needed)
        is_blank = " AND ".join(f"regexp_full_match({name}, '{DECORATION}')" for name in needed)
        text.file.seek(0)
        with suppress(duckdb.Error):
            rows = self.one(
                f"""
                CREATE OR REPLACE TABLE texts AS SELECT {", ".join(places)} FROM read_csv(
                    '/dev/fd/{text.file.fileno()}', delim = ?, skip = ?, columns = ?,
                    header = false, quote = '"', escape = '"', nullstr = chr(1),
                    null_padding = true, auto_detect = false
                )
                WHERE {is_whole} AND extra IS NULL
                AND NOT (list_contains(?, {names[0]}) OR {is_blank})
                """,
                text.separator,
                text.first_line - 1,
                dict.fromkeys([*names, "extra"], "VARCHAR"),
                [header[0], *TOTALS],
            )
            return bool(rows == text.last_line - text.first_line + 1)
        return False


def _execute(
    connection: duckdb.DuckDBPyConnection, sql: str, values: Sequence[object]
) -> duckdb.DuckDBPyConnection:
    """Runs in a thread, since DuckDB can delay a signal for minutes while a statement runs."""
    with ThreadPoolExecutor(1) as thread:
        statement = thread.submit(connection.execute, sql, values)
        try:
            return statement.result()
        finally:
            while wait([statement], timeout=0.01).not_done:
                connection.interrupt()


@contextmanager
def open_workspace() -> Iterator[Workspace]:
    with scratch_folder() as folder:
        settings: dict[str, Any] = {
            "memory_limit": f"{LEAST_BYTES}B",
            "temp_directory": str(folder),
            # Each thread needs memory of its own, and a shop's server has other work.
            "threads": 2,
            # By default DuckDB downloads an extension when a query could use one.
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            yield Workspace(connection)
