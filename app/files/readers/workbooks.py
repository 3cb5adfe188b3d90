"""Excel's workbooks, each sheet as a table."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO, Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from app.domain.errors import Problem
from app.files.readers.table import MOST_TITLE_ROWS, FileTable, header_score

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EXACT_BELOW = 1e15
"""A spreadsheet keeps fifteen digits of a number."""


def sheet_tables(file: IO[bytes], known: Collection[str], names: Sequence[str]) -> list[FileTable]:
    """The visible sheets that name a known column, or else the first that holds anything."""
    try:
        book = CalamineWorkbook.from_filelike(file)
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise Problem(f"is not a readable workbook ({error}); unpack it if it is a zip") from None
    tables = []
    for sheet in (sheet for sheet in sheets if sheet.height):
        head = list(islice(_rows(sheet, 0), MOST_TITLE_ROWS))
        top, header = (0, names) if names else max(head, key=lambda r: header_score(r[1], known))
        titles = [row for line, row in head if line < top]
        read = partial(_rows, sheet, top)
        tables.append(FileTable(f"sheet {sheet.name!r}", header, read, titles=titles))
    if not tables:
        raise Problem("is an empty workbook")
    return [table for table in tables if header_score(table.header, known)[0]] or tables[:1]


def _rows(sheet: CalamineSheet, skipped: int) -> Iterator[tuple[int, list[str]]]:
    rows: Iterator[Any] = islice(sheet.iter_rows(preserve_errors=True), skipped, None)
    for line, row in enumerate(rows, skipped + 1):
        yield line, list(map(_cell, row))


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.5E}" if abs(value) >= _EXACT_BELOW else f"{value:.15g}"
    return str(getattr(value, "value", value))
