"""How text is spelled in a cell: what `export` writes and `import` undoes."""

import re
from collections.abc import Iterable

from app.domain.errors import Invalid
from app.domain.values import parse_id, shown

ABSENT = "\0"
"""Stands for a key that a JSON record does not have. No real value can hold it."""
NESTED = "\0\0"
"""Begins the JSON of an object inside a record. Only the reader of labels accepts it."""
NULLS = frozenset({"", "NULL", r"\N", "__EMPTY__VALUE__", ABSENT})
"""How databases and Magento write an empty cell."""
NOT_GIVEN = frozenset({"-", "--", "---", "–", "—", "N/A", "n/a", "#N/A"})
"""How reports write an empty cell. Each could be a product's id, so none is among the NULLS."""
STRUCTURED = r"""\[\s*(?:["'{]|\]\Z|\d[\d,\s]*\]\Z)|\{\s*(?:["']|[^{}:]*\}\Z)|a:\d+:\{"""
"""The start of a list or an object in JSON, Python, PostgreSQL or PHP's `serialize`."""
ATTRIBUTE = "attribute:"
"""Begins the header of a column that holds one of a product's attributes."""

_ROUNDED = r"\d(?:[.,]\d+)?E\+\d\d"
_POINT_ZERO = r"\d+\.0+"
WHOLE_NUMBER = r"\d+(\.0+)?"
_MARKS = "|".join(map(re.escape, sorted((NULLS | NOT_GIVEN) - {"", ABSENT})))
# What a spreadsheet would run as a formula, or `import` would take for something else.
_NEEDS_GUARD = re.compile(
    rf"'*(?:\s*[-=+@]|[\t\r]|{STRUCTURED}|(?:{_MARKS}|{_ROUNDED}|{_POINT_ZERO})\Z)"
).match
IS_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,11})(?:[.,]\d+)?(?:e-\d+)?").fullmatch
_IS_ROUNDED = re.compile(_ROUNDED).fullmatch
_IS_POINT_ZERO = re.compile(_POINT_ZERO).fullmatch


def guarded(text: str) -> str:
    """Text with an apostrophe in front, where it would otherwise not stay text."""
    return "'" + text if _NEEDS_GUARD(text) else text


def read_text(cell: str) -> str | None:
    if cell in NULLS:
        return None
    if cell.startswith(NESTED):
        raise Invalid("is an object, not a value")
    return cell[1:] if cell[0] == "'" and _NEEDS_GUARD(cell, 1) else cell


def read_id(cell: str) -> str | None:
    text = read_text(cell)
    if text is None:
        return None
    if "+" in cell and _IS_ROUNDED(cell):
        raise Invalid(
            f"{shown(cell)} is a long number that a spreadsheet has rounded; "
            "use the file as the shop wrote it"
        )
    return parse_id(text)


def are_whole_numbers(ids: Iterable[str]) -> bool:
    """Among such ids `17850.0` is 17850, as pandas writes a column of numbers with gaps."""
    return all(cell in NULLS or re.fullmatch(WHOLE_NUMBER, cell) for cell in ids)


def without_point(cell: str) -> str:
    return cell.partition(".")[0] if _IS_POINT_ZERO(cell) else cell


def joined(labels: Iterable[str]) -> str:
    return "|".join(label.replace("\\", r"\\").replace("|", r"\|") for label in labels)


def split(text: str, separator: str) -> list[str]:
    """The labels in a cell. A backslash makes a separator, or a backslash, part of the label."""
    if "\\" not in text:
        return text.split(separator)
    labels = re.findall(rf"(?:\\[\\{separator}]|[^{separator}])+", text)
    return [re.sub(rf"\\([\\{separator}])", r"\1", label) for label in labels]


def read_attribute(cell: str) -> str | list[str] | None:
    """A text, or several between bars. A number with an apostrophe in front is a text."""
    text = cell[1:] if cell[0] == "'" and IS_NUMBER(cell.lstrip("'")) else read_text(cell) or ""
    labels = [label for label in split(text, "|") if label]
    is_list = "|" in re.sub(r"\\.", "", text)
    return (labels if is_list else "".join(labels)) or None
