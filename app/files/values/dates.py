"""Dates as spreadsheets and shop exports write them, respelled for the domain's reader."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property, lru_cache

from app.domain.errors import Invalid, Problem
from app.domain.values import DAY, parse_moment, parse_time, shown, start_of
from app.files.findings import Ambiguous
from app.files.values.cells import NOT_GIVEN, NULLS, read_text
from app.files.values.months import MonthReader

DATE_ORDERS = ("dmy", "mdy")

_IS_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.+-]+Z?)?").fullmatch
_DAY_AND_CLOCK = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>.+?)"
    r"(?:(?:,? | at |t)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d)?)"
    r"(?:[.,]\d+)? ?(?:(?P<half>[ap])\.? ?m\.?|uhr|h)?"
    r" ?(?P<utc>z|utc|gmt)? ?(?P<offset>[-+]\d\d(?::?\d\d)?)?)?"
)
_YEAR_LAST = re.compile(r"(?<![-/.\d])(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b")
# A spreadsheet's count of days.
_SERIAL = re.compile(r"[3-7]\d{4}(?:[.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)
_COMPACT = re.compile(r"((?:19|20)\d\d[01]\d[0-3]\d)(\d{6})?")
_UNIX_WITH_FRACTION = re.compile(r"(\d{10})(?:\d{3}){1,3}")


def looks_like_date(cell: str) -> bool:
    """Whether a cell is a date of this century or so. A small number is not taken for one."""
    if len(cell) > 60 or not re.search(r"\d\d", cell):
        return False
    with suppress(Problem):
        # In a column with text, no number is a spreadsheet's day. The order of day and month does
        # not matter here, so any such date is replaced by a clear one.
        reader = DateReader(lambda: ["text"], UTC, None)
        seconds = reader.read_planned(_YEAR_LAST.sub("1.1.2020", cell))
        return 600_000_000 < (seconds or 0) < 2_200_000_000
    return False


class DateReader:
    """Reads one column of dates. Its other dates tell whether `01/02/2026` is in January."""

    def __init__(
        self, all_cells: Callable[[], Iterable[str]], zone: tzinfo, order: str | None
    ) -> None:
        self._all_cells = all_cells
        self._zone = zone
        self._given_order = order
        self._months = MonthReader(all_cells)

    def read(self, cell: str) -> int | None:
        return parse_time(self._standard(cell), self._zone)

    def read_planned(self, cell: str) -> int | None:
        """A time that may lie ahead."""
        return parse_moment(self._standard(cell), self._zone)

    def read_end(self, cell: str) -> int | None:
        """The first second after a period. A last day with no time of day counts whole."""
        text = self._standard(cell) or ""
        if re.fullmatch(r"[1-9]\d{3}-?\d\d-?\d\d(?:[T ]00[0:.]*)?", text):
            with suppress(ValueError, OverflowError):
                return start_of(datetime.fromisoformat(text).date() + timedelta(1), self._zone)
        return parse_moment(text, self._zone)

    def _standard(self, cell: str) -> str | None:
        text = None if cell in NOT_GIVEN else read_text(" ".join(cell.split()))
        return text and (self._respelled(text) or text)

    def _respelled(self, text: str) -> str | None:
        if _IS_ISO(text):
            return None
        if _SERIAL.fullmatch(text) and self._has_serials:
            seconds = round(float(text.replace(",", ".")) * DAY)
            return (_SERIAL_ZERO + timedelta(seconds=seconds)).isoformat()
        if match := _COMPACT.fullmatch(text):
            return f"{match[1]}T{match[2] or '00'}"
        if match := _UNIX_WITH_FRACTION.fullmatch(text):
            return match[1]
        match = None if text.isdigit() else _DAY_AND_CLOCK.fullmatch(text.lower())
        day = match and self._day(match["day"], text)
        if not match or not day:
            return None
        hour = int(match["hour"] or 0)
        if match["half"]:
            hour = hour % 12 + 12 * (match["half"] == "p")
        offset = match["offset"] or ("Z" if match["utc"] else "")
        return f"{day}T{hour:02}:{match['rest'] or '00'}{offset}"

    def _day(self, day: str, text: str) -> date | None:
        match = _YEAR_LAST.fullmatch(day)
        if match is None:
            return _first_fit(day, ("%Y %m %d",)) or self._named_day(day)
        first, mark, second, year = match.groups()
        order = self._given_order or ("dmy" if mark == "." else self._order)
        if order is None and int(first) != int(second):
            raise Ambiguous(
                f"{shown(text)} could have the day or the month first, and no other date in the "
                "file tells which; pass --date-order dmy or --date-order mdy"
            )
        form = ("%m %d " if order == "mdy" else "%d %m ") + ("%Y" if len(year) == 4 else "%y")
        found = _first_fit(f"{first} {second} {year}", (form,))
        if found is None:
            raise Invalid(f"{shown(text)} is not a date under --date-order {order or 'dmy'}")
        return found

    def _named_day(self, day: str) -> date | None:
        """`1. März 2026`, `March 1st, 2026` or `2026. márc. 1.`"""
        numbers = re.findall(r"\d+", day)
        if len(numbers) != 2 or not (month := self._months.read(day)):
            return None
        return _first_fit(f"{month} {' '.join(numbers)}", ("%m %d %Y", "%m %d %y", "%m %Y %d"))

    @cached_property
    def _has_serials(self) -> bool:
        """All cells must be such days, or a column that counts upwards would pass for dates."""
        return all(c in NULLS or c in NOT_GIVEN or _SERIAL.fullmatch(c) for c in self._all_cells())

    @cached_property
    def _order(self) -> str | None:
        for cell in self._all_cells():
            if match := _YEAR_LAST.search(cell):
                first, second = int(match[1]), int(match[3])
                if min(first, second) <= 12 < max(first, second):
                    return "dmy" if first > 12 else "mdy"
        return None


@lru_cache(10_000)
def _first_fit(day: str, forms: tuple[str, ...]) -> date | None:
    words = re.sub(r"[-/., 年月日]+", " ", day).strip()
    for form in forms:
        with suppress(ValueError):
            return datetime.strptime(words, form).date()
    return None
