"""A mailing's subscribers: a table with a user or e-mail column, or just one to a line."""

from collections.abc import Sequence
from typing import NamedTuple

from app.domain.errors import Invalid, Problem
from app.domain.values import NOBODY
from app.files.layout import Places, keys_of
from app.files.platforms.general import EVENTS
from app.files.readers.formats import open_tables
from app.files.readers.table import FileTable, header_key
from app.files.values.cells import NOT_GIVEN, are_whole_numbers, read_id, without_point


class Recipient(NamedTuple):
    """As the file writes them, which is what a mailing tool matches on. One of the two is given."""

    user_id: str | None
    email: str | None = None

    @property
    def name(self) -> str:
        return self.user_id or self.email or ""


_KEYS = {name: keys_of(EVENTS.headers[name]) for name in Recipient._fields}


def read_recipients(name: str) -> list[Recipient]:
    """Each once, in the file's order."""
    try:
        with open_tables(name, {key for keys in _KEYS.values() for key in keys}) as tables:
            places, rows = _columns_and_rows(tables[0])
        at = places.get("user_id")
        if at is not None and are_whole_numbers(row[at] for _, row in rows if at < len(row)):
            rows = [(line, list(map(without_point, row))) for line, row in rows]
        found = [_recipient(line, row, places) for line, row in rows]
    except Problem as problem:
        raise Problem(f"{name}: {problem}") from None
    distinct: dict[tuple[str | None, str], Recipient] = {}
    for each in filter(any, found):
        distinct.setdefault((each.user_id, (each.email or "").lower()), each)
    return list(distinct.values())


def _columns_and_rows(table: FileTable) -> tuple[Places, list[tuple[int, Sequence[str]]]]:
    rows: list[tuple[int, Sequence[str]]] = []
    for line, row in table.read():
        if isinstance(row, str):
            raise Problem(f"line {line}: {row}")
        if "".join(row).strip() and row != list(table.header):
            rows.append((line, row))
    keys = list(map(header_key, table.header))
    places = {
        name: keys.index(found[0])
        for name, wanted in _KEYS.items()
        if (found := [key for key in wanted if key in keys])
    }
    # Mailing tools head the addresses in many ways and languages, so they are also known by sight.
    if "email" not in places and rows and "@" not in "".join(table.header):
        for at in set(range(len(keys))) - set(places.values()):
            cells = [row[at] for _, row in rows if at < len(row) and row[at].strip()]
            is_header = len(keys) > 1 or "mail" in keys[at]
            if is_header and cells and all("@" in cell for cell in cells):
                places.setdefault("email", at)
    if places:
        return places, rows
    # The file has no header, and its first column holds ids or addresses.
    return {"user_id": 0}, [*enumerate([*table.titles, table.header], 1), *rows]


def _recipient(line: int, row: Sequence[str], places: Places) -> Recipient:
    try:
        cells = {name: read_id(row[at]) for name, at in places.items() if at < len(row)}
    except Invalid as error:
        raise Problem(f"line {line}: {error.message}") from None
    user_id, email = cells.get("user_id"), (cells.get("email") or "").strip()
    user_id = None if user_id == NOBODY or (email and user_id in NOT_GIVEN) else user_id
    if "@" in email:
        return Recipient(user_id, email)
    if email and email not in NOT_GIVEN and not user_id:
        raise Problem(f"line {line}: has no id, and its e-mail address lacks an @")
    return Recipient(None, user_id) if user_id and "@" in user_id else Recipient(user_id)
