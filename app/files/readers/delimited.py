"""CSV and its relatives, the mysql client's output among them."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO

from app.domain.errors import Problem
from app.files.readers.lines import reopened
from app.files.readers.table import (
    MOST_TITLE_ROWS,
    FileTable,
    NumberedRows,
    PlainText,
    header_score,
    is_padded,
)

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
_LONGEST_CELL = 10_000_000
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_MYSQL_ESCAPED = re.compile(r"(?:[^\\]|\\[\\tn])*")
_MYSQL_ESCAPES = {r"\\": "\\", r"\t": "\t", r"\n": "\n"}


def delimited_table(file: IO[str], known: Collection[str], names: Sequence[str]) -> FileTable:
    """`names` stands in for the header of a file that has none."""
    csv.field_size_limit(_LONGEST_CELL)  # Product descriptions outgrow the default.
    head = list(islice(_lines(file, 0), MOST_TITLE_ROWS)) or [""]
    splits = {
        (top, separator): next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        for top, line in enumerate(head)
        for separator in _SEPARATORS
        if not line.startswith("sep=")  # Excel's hint is not a row.
    } or {(0, ","): []}

    def header_fit(at: tuple[int, str]) -> tuple[object, ...]:
        row = splits[at]
        score = (len(row) == len(names), any(row)) if names else header_score(row, known)
        return score, -at[0], len(row)

    top, separator = max(splits, key=header_fit)
    is_spaced = head[top].count(separator + " ") >= max(len(splits[top, separator]) - 1, 1)
    header = names or next(csv.reader([head[top]], delimiter=separator, skipinitialspace=is_spaced))
    # A stray quote must be an error, or its cell would swallow the next rows. But a strict reader
    # also refuses padding after a quoted cell.
    is_strict = not is_padded(header)
    skipped = top if names else top + 1
    last_line, is_ended, has_backslash = _survey(file)

    # The mysql client never quotes, so each line of its output is one row, whatever its quotes.
    is_tabbed = separator == "\t" and "\r" not in head[top] and not is_spaced
    if is_tabbed and len({line.count("\t") for line in _lines(file, top)}) == 1:
        read = partial(_unquoted_rows, file, skipped)
        is_plain = not has_backslash
    else:
        read = partial(_quoted_rows, file, skipped, separator, is_spaced, is_strict)
        is_plain = not is_spaced
        as_php = partial(read, from_php=True)
        if has_backslash and _misfits(as_php(), len(header)) < _misfits(read(), len(header)):
            read, is_plain = as_php, False
    plain = PlainText(file, separator, skipped + 1, last_line)
    return FileTable(
        f"text separated by {_SEPARATORS[separator]}",
        header,
        read,
        usual_mark=None if separator == ";" else ".",
        plain=plain if is_plain and is_strict else None,
        titles=[splits.get((at, separator), []) for at in range(top)],
        unended_line=None if is_ended else last_line,
    )


def _lines(file: IO[str], skipped: int) -> Iterator[str]:
    return islice(reopened(file), skipped, None)


def _survey(file: IO[str]) -> tuple[int, bool, bool]:
    """The last filled line, whether a line break ends it, and whether a backslash may escape."""
    file.seek(0)
    ends, last_line, has_backslash = 0, 0, False
    while block := file.read(1 << 20):
        if filled := block.rstrip("\r\n"):
            last_line = ends + filled.count("\n") + 1
        ends += block.count("\n")
        has_backslash |= '\\"' in block or ("\\" in block and "\t" in block)
    return last_line, ends >= last_line, has_backslash


def _quoted_rows(
    file: IO[str],
    skipped: int,
    separator: str,
    is_spaced: bool,
    is_strict: bool,
    from_php: bool = False,
) -> NumberedRows:
    lines: Iterable[str] = _lines(file, skipped)
    if from_php:  # PHP's fputcsv does not double a quote that follows a backslash.
        lines = (line.replace('\\"', '""') for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced, strict=is_strict)
    while True:
        line = skipped + reader.line_num + 1
        try:
            yield line, next(reader)
        except StopIteration:
            return
        except csv.Error:
            if skipped + reader.line_num > line:
                raise Problem(f"line {line}: a quote is opened and not closed") from None
            yield line, 'has a stray quote; inside a quoted cell, write " as ""'


def _misfits(rows: NumberedRows, width: int) -> float:
    """How many rows do not fit the header."""
    try:
        return sum(isinstance(row, str) or len(row) not in (0, width) for _, row in rows)
    except Problem:
        return float("inf")


def _unquoted_rows(file: IO[str], skipped: int) -> NumberedRows:
    for line, text in enumerate(_lines(file, skipped), skipped + 1):
        cells = text.rstrip("\r\n").split("\t")
        yield line, list(map(_unescaped, cells)) if '"' in text or "\\" in text else cells


def _unescaped(cell: str) -> str:
    if quoted := _QUOTED.fullmatch(cell):
        return quoted[1].replace('""', '"')
    if _MYSQL_ESCAPED.fullmatch(cell):
        return re.sub(r"\\.", lambda escape: _MYSQL_ESCAPES[escape[0]], cell)
    return cell
