"""Formats whose records name their own fields: JSON, and the XML of a product feed."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from xml.etree import ElementTree

import msgspec

from app.domain.errors import Problem
from app.domain.values import without_gaps
from app.files.readers.lines import reopened
from app.files.readers.table import FileTable, NumberedRows
from app.files.values.cells import ABSENT, ATTRIBUTE, NESTED, guarded, joined

NumberedRecords = Iterator[tuple[int, object]]


def json_table(file: IO[str], is_list: bool) -> FileTable:
    if is_list:
        try:
            file.seek(0)
            entries = list(map(_flattened, msgspec.json.decode(file.read())))
        except (msgspec.DecodeError, RecursionError) as error:
            raise Problem(f"is not a JSON list ({error})") from None
        return _table("a JSON list, whose lines are its entries", lambda: enumerate(entries, 1))
    return _table("JSON Lines", partial(_json_lines, file))


def feed_table(file: IO[bytes]) -> FileTable:
    """The items of an RSS feed, or the entries of an Atom feed."""
    items = []
    try:
        for _, element in ElementTree.iterparse(file):
            if _tag(element) in ("item", "entry"):
                items.append(_feed_item(element))
                element.clear()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise Problem(f"is not well-formed XML ({error})") from None
    if not items:
        raise Problem("is XML with no <item> or <entry>; give a Google Merchant feed, or CSV")
    return _table("an XML feed, whose lines are its items", lambda: enumerate(items, 1), "")


def _table(form: str, records: Callable[[], NumberedRecords], missing: str = ABSENT) -> FileTable:
    """The header is every key that any record has."""
    header: dict[str, object] = {}
    for _, record in records():
        if isinstance(record, dict):
            header |= record

    def read() -> NumberedRows:
        for line, record in records():
            if isinstance(record, dict):
                yield line, [_cell(record[key]) if key in record else missing for key in header]
            else:
                yield line, "is not one whole JSON object"

    return FileTable(form, list(header), read)


def _json_lines(file: IO[str]) -> NumberedRecords:
    for line, text in enumerate(reopened(file), 1):
        try:
            if not text.isspace():
                yield line, _flattened(msgspec.json.decode(text))
        except msgspec.DecodeError, RecursionError:
            yield line, None


def _flattened(record: object) -> object:
    """A product's attributes become columns. PHP writes an empty object as `[]`."""
    if isinstance(record, dict) and isinstance(record.get("attributes") or {}, dict):
        attributes = record.pop("attributes", None) or {}
        record.update({ATTRIBUTE + name: value for name, value in attributes.items()})
    return record


def _cell(value: object) -> str:
    value = without_gaps(value)
    if isinstance(value, list) and not any(isinstance(each, list | dict) for each in value):
        value = joined(str(each) for each in value if each is not None)
    if isinstance(value, list | dict):
        return NESTED + msgspec.json.encode(value).decode()
    if isinstance(value, str):
        return guarded(value)
    return "NULL" if value is None else str(value).removesuffix(".0")


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]


def _feed_item(item: ElementTree.Element) -> dict[str, object]:
    """As in a text feed, colons join the parts of a field and commas join its repeats."""
    fields: dict[str, list[str]] = {}
    # Google's own elements come first, and hide those of RSS or Atom that have the same name.
    googles = {_tag(child) for child in item if "base.google.com" in child.tag}
    for child in item:
        if "base.google.com" in child.tag or _tag(child) not in googles:
            parts = [(part.text or "").strip() for part in child]
            text = ":".join(parts) or (child.text or "").strip() or child.get("href", "")
            fields.setdefault(_tag(child), []).append(text)
    return {name: ",".join(dict.fromkeys(texts)) for name, texts in fields.items()}
