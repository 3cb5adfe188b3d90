"""Any file as a header and numbered rows of text."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, NamedTuple
from unicodedata import normalize

from app.files.findings import Findings
from app.files.values.cells import NULLS
from app.files.values.numbers import as_number

MOST_TITLE_ROWS = 50
TOTALS = ("Total", "TOTAL", "Totals", "Total:", "Subtotal", "Grand total", "Grand Total")
DECORATION = r"\s*#\s.*|[-=_+*:|\s]*"
"""A cell that is empty, a comment or part of a ruled line."""

_IS_DECORATION = re.compile(DECORATION).fullmatch
_IS_SUM = re.compile(r"[-\d.,\s]*").fullmatch

NumberedRows = Iterator[tuple[int, list[str] | str]]
"""Each row's first line, and its cells or else why it has none."""


class PlainText(NamedTuple):
    """Delimited text with nothing to trim or unescape, which DuckDB may be able to read whole."""

    file: IO[str]
    separator: str
    first_line: int
    last_line: int


@dataclass(frozen=True)
class FileTable:
    form: str
    """The format, in words."""
    header: Sequence[str]
    read: Callable[[], NumberedRows]
    """Reads what follows the header, each time anew."""
    usual_mark: str | None = "."
    """The decimal mark to assume where no number shows it."""
    remark: str | None = None
    """A choice in reading it that the user should look at."""
    plain: PlainText | None = None
    titles: Sequence[list[str]] = ()
    """The rows above the header."""
    open_line: int | None = None
    """The last line, if no line break ends it."""
    _filled: dict[int, bool] = field(default_factory=dict, init=False)

    def rows(self, findings: Findings) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold data, each at least as wide as the header."""
        header, named = list(self.header), self._named
        # Spaces around a header show a file laid out for the eye. Elsewhere they are part of an id.
        is_padded = any(name != name.strip() for name in header)
        for line, row in self.read():
            if isinstance(row, str):
                findings.refuse(line, row)
            elif row == header:
                findings.note("left out as a repeat of the header", line)
            elif all(map(_IS_DECORATION, row)) or _is_comment(row, named):
                if any(map(str.isalnum, "".join(row))):
                    findings.note("left out as a comment", line)
            elif row[0] in TOTALS and _is_total(row, named):
                findings.note("left out as a total", line)
            elif not named <= len(row) <= len(header) and self._is_broken(line, row):
                findings.refuse(line, f"has the wrong number of cells: {len(row)}, not {named}")
            else:
                if len(row) < named:
                    findings.note("shorter than the header, so the last cells are empty", line)
                row += [""] * (len(header) - len(row))
                yield line, [cell.strip() for cell in row] if is_padded else row

    def cells(self, place: int) -> Iterator[str]:
        """One whole column, read from the file anew."""
        return (row[place] for _, row in self.rows(Findings()))

    def is_filled(self, place: int) -> bool:
        if place not in self._filled:
            self._filled[place] = not NULLS.issuperset(self.cells(place))
        return self._filled[place]

    def distinct(self, place: int) -> set[str]:
        """A column's different cells. It holds every column in memory, so it is for catalogues."""
        return set(self._tallies[place])

    def is_unique(self, place: int) -> bool:
        return all(n == 1 for cell, n in self._tallies[place].items() if cell not in NULLS)

    @cached_property
    def _tallies(self) -> list[Counter[str]]:
        rows = [row for _, row in self.rows(Findings())]
        return [Counter(row[at] for row in rows) for at in range(len(self.header))]

    @cached_property
    def _named(self) -> int:
        return max((at for at, name in enumerate(self.header, 1) if name.strip()), default=0)

    @cached_property
    def _widths(self) -> Counter[int]:
        return Counter(len(row) for _, row in self.read() if row and isinstance(row, list))

    def _is_broken(self, line: int, row: list[str]) -> bool:
        """Many programs leave out a row's last cells where they are empty, or add an empty one."""
        width, widths = len(row), self._widths
        if width > self._named:
            # A row wider than the rest has an unquoted separator, even if its last cell is empty.
            is_filled = bool("".join(row[len(self.header) :]).strip())
            return is_filled or 2 * widths[width] <= widths.total()
        is_alone = widths[width] == 1
        # An unquoted line break makes two rows, which together have one cell too many.
        is_fragment = widths[width] == widths[self._named + 1 - width] and widths[self._named]
        if 2 * width <= self._named:
            return bool(is_alone or is_fragment or (width == 1 and self._named > 2))
        return is_alone and line == self.open_line


def header_key(header: str) -> str:
    """Headers match whatever their case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", header).casefold().replace("#", "number"))


def header_score(row: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    """The header is the first row with the most known names, since titles may stand above it.

    A row of data may hold a known word too, such as `visible`, and is told by its numbers.
    """
    names = len({key for key in map(header_key, row) if key in known})
    is_data = names and names <= sum(as_number(cell) is not None for cell in row if len(cell) < 40)
    return 0 if is_data else names, min(sum(bool(cell.strip()) for cell in row), 2)


def _is_comment(row: list[str], width: int) -> bool:
    return len(row) < width and row[0].startswith("# ")


def _is_total(row: list[str], width: int) -> bool:
    return sum(bool(cell.strip()) for cell in row) < width and all(map(_IS_SUM, row[1:]))
