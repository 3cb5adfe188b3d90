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
"""Each row's first line number, with its cells or else the fault that kept it from being split."""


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
    """Reads the rows below the header, from the start at each call."""
    usual_mark: str | None = "."
    """The decimal mark to assume where no number shows it."""
    remark: str | None = None
    """A choice in reading it that the user should look at."""
    plain: PlainText | None = None
    titles: Sequence[list[str]] = ()
    """The rows above the header."""
    unended_line: int | None = None
    """The last line's number if no line break ends it, as in a file that was cut short."""
    _filled: dict[int, bool] = field(default_factory=dict, init=False)

    def rows(self, findings: Findings) -> Iterator[tuple[int, list[str]]]:
        """The rows that hold data, each at least as wide as the header."""
        header, width, strips = list(self.header), self._width, is_padded(self.header)
        for line, row in self.read():
            if isinstance(row, str):
                findings.refuse(line, row)
            elif row == header:
                findings.note("left out as a repeat of the header", line)
            elif all(map(_IS_DECORATION, row)) or (len(row) < width and row[0].startswith("# ")):
                if any(map(str.isalnum, "".join(row))):
                    findings.note("left out as a comment", line)
            elif row[0] in TOTALS and _is_total(row, width):
                findings.note("left out as a total", line)
            elif not width <= len(row) <= len(header) and self._is_broken(line, row):
                findings.refuse(line, f"has the wrong number of cells: {len(row)}, not {width}")
            else:
                if len(row) < width:
                    findings.note("shorter than the header, so the last cells are empty", line)
                row += [""] * (len(header) - len(row))
                yield line, [cell.strip() for cell in row] if strips else row

    def cells(self, place: int) -> Iterator[str]:
        """One whole column. Each call reads the file again."""
        return (row[place] for _, row in self.rows(Findings()))

    def pairs(self, place: int, other: int) -> Iterator[tuple[str, str]]:
        return ((row[place], row[other]) for _, row in self.rows(Findings()))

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
    def _width(self) -> int:
        """How many columns there are, up to the last that has a header."""
        return max((at for at, name in enumerate(self.header, 1) if name.strip()), default=0)

    @cached_property
    def _widths(self) -> Counter[int]:
        return Counter(len(row) for _, row in self.read() if row and isinstance(row, list))

    def _is_broken(self, line: int, row: list[str]) -> bool:
        """Whether a row of another width is damaged. Many programs merely leave out a row's last
        cells where they are empty, or add an empty one."""
        width, full, widths = len(row), self._width, self._widths
        if width > full:
            # A row wider than the rest has an unquoted separator, even if its last cell is empty.
            is_filled = bool("".join(row[len(self.header) :]).strip())
            return is_filled or 2 * widths[width] <= widths.total()
        is_alone = widths[width] == 1
        # An unquoted line break makes two rows, which together have one cell too many.
        is_fragment = widths[width] == widths[full + 1 - width] and widths[full]
        if 2 * width <= full:
            return bool(is_alone or is_fragment or (width == 1 and full > 2))
        return is_alone and line == self.unended_line


def is_padded(header: Sequence[str]) -> bool:
    """Spaces around a header show a file with aligned columns. Elsewhere they are part of an id."""
    return any(name != name.strip() for name in header)


def header_key(header: str) -> str:
    """Headers match whatever their case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", normalize("NFKC", header).casefold().replace("#", "number"))


def header_score(row: Sequence[str], known: Collection[str]) -> tuple[int, int]:
    """The header is the first row with the most known names, since titles may stand above it.

    A row of data may hold a known word too, such as `visible`, but it has as many numbers.
    """
    names = len({key for key in map(header_key, row) if key in known})
    is_data = names and names <= sum(as_number(cell) is not None for cell in row if len(cell) < 40)
    return 0 if is_data else names, min(sum(bool(cell.strip()) for cell in row), 2)


def _is_total(row: list[str], width: int) -> bool:
    return sum(bool(cell.strip()) for cell in row) < width and all(map(_IS_SUM, row[1:]))
