"""Reads a column of a large file: plain cells in SQL, and each distinct other cell in Python.

So the rules for a value are written once, and still cost little in a file of millions of rows.
"""

from collections.abc import Callable, Iterator
from itertools import starmap
from typing import Any

from app.domain.errors import Invalid
from app.files.events.workspace import Workspace
from app.files.findings import Ambiguous, Findings
from app.files.layout import MatchedColumns
from app.files.values.cells import NESTED


class Lookups:
    """Builds a table from each distinct cell to its value, and joins `cells` to that table."""

    def __init__(self, workspace: Workspace, columns: MatchedColumns, findings: Findings) -> None:
        self._workspace, self._columns, self._findings = workspace, columns, findings
        self.joins: list[str] = []
        self.faults: dict[str, None] = {}
        """For each column with a bad cell, the SQL of a row's fault or NULL."""

    def distinct(self, *names: str) -> Iterator[str]:
        for name in filter(self._columns.has, names):
            sql = f"SELECT {name} FROM cells GROUP BY ALL ORDER BY min(line)"
            yield from (cell for (cell,) in self._workspace.stream(sql))

    def any_row(self, condition: str) -> bool:
        return bool(self._workspace.run(f"SELECT 1 FROM cells WHERE {condition} LIMIT 1"))

    def read(
        self,
        name: str,
        kind: str,
        reader: Callable[[str], Any],
        *,
        cell: str | None = None,
        key: str | None = None,
        where: str = "true",
        label: str | None = None,
        remark: Callable[[str, Any], str | None] = lambda cell, value: None,
    ) -> str:
        """The SQL of a field's value by `reader` in the rows that meet `where`, and else NULL.

        `cell` is the SQL of the field's text. `key` is the SQL of a text to read in its place,
        which several cells share. A second reading of one field needs its own `label`.
        """
        if cell is None and name not in self._columns.places:
            return f"NULL::{kind}"
        cell = cell or f"cells.{name}"
        key, table, header = key or cell, f"{label or name}_lookup", self._columns.header(name)
        distinct = f"""
            SELECT {key}, arg_min({cell}, line), min(line) AS first, count(*)
            FROM cells WHERE {where} GROUP BY 1 ORDER BY first
        """

        def look_up(shared: str, text: str, line: int, count: int) -> tuple[str, Any, str | None]:
            try:
                value = reader(shared)
            except Invalid as error:
                self.faults[f"{table}.fault"] = None
                message = "is an object, not a value" if text.startswith(NESTED) else error.message
                return shared, None, f"{header}: {message.replace(shared, text)}"
            except Ambiguous as error:
                raise Ambiguous(f"line {line}: {header}: {error}".replace(shared, text)) from None
            if note := remark(shared, value):
                self._findings.note(note, line, count)
            return shared, value, None

        kinds = {"key": "VARCHAR", "value": kind, "fault": "VARCHAR"}
        rows = starmap(look_up, self._workspace.stream(distinct))
        if not self._workspace.fill(table, kinds, rows):
            return f"NULL::{kind}"
        self.joins.append(f"LEFT JOIN {table} ON {table}.key = CASE WHEN {where} THEN {key} END")
        return f"{table}.value"
