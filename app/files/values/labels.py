"""Categories, tags and pictures as other programs write several of them into one cell."""

import ast
import csv
import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress

from app.domain.errors import Invalid
from app.domain.values import shown, without_gaps
from app.files.values.cells import NESTED, STRUCTURED

_IS_STRUCTURED = re.compile(f"{NESTED}|{STRUCTURED}").match
_PHP_ENTRY = r'i:\d+;s:\d+:"([^"]*)";'
_NAMES = ("src", "url", "name", "title", "label")


def structured_labels(cell: str, are_links: bool = False) -> list[str] | None:
    """The labels in a list or an object, or None if the cell is plain text."""
    if not _IS_STRUCTURED(cell):
        return None
    text = cell.removeprefix(NESTED)
    value = without_gaps(_parsed(text))
    if isinstance(value, str):
        return None
    keys = _NAMES[:2] if are_links else _NAMES[2:]
    labels = [
        next((each[key] for key in keys if key in each), each) if isinstance(each, dict) else each
        for each in (value if isinstance(value, list) else [value])
    ]
    if value is None or any(isinstance(label, list | dict) for label in labels):
        raise Invalid(f"{shown(text)} is structured text that gives no names")
    return [str(label) for label in labels if label is not None]


def separator_of(column: Iterable[str], are_tags: bool) -> str:
    """A category's name may hold a comma, so commas separate only if a part also stands alone."""
    cells = set(map(html.unescape, column)) - {""}
    for mark in "|;":
        if any(mark in cell for cell in cells):
            return mark
    parts = {part.strip() for cell in cells if "," in cell for part in cell.split(",")}
    are_addresses = all(cell.startswith("/") for cell in cells)
    return "," if are_tags or are_addresses or parts & cells else "|"


def _parsed(text: str) -> object:
    """Text that only begins like a structure, as `["Classic"] mugs` does, stays as it is."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if text.startswith("a:"):
        is_list = re.fullmatch(rf"a:\d+:\{{(?:{_PHP_ENTRY})*\}}", text)
        return re.findall(_PHP_ENTRY, text) if is_list else None
    if re.fullmatch(r"\{[^{}:]*\}", text):
        return next(csv.reader([text[1:-1].replace("\n", " ")], escapechar="\\"), [])
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(text)))
    return None if text.endswith(("]", "}")) else text
