"""One reading of each kind of value, however PHP or a file spells it."""

import hashlib
import math
import re
import reprlib
import time
from datetime import date, datetime, tzinfo
from enum import IntEnum
from typing import Any

from app.domain.errors import Invalid

QUARTER_HOUR = 900
"""Figures are summed by this, because every time zone's days begin at a multiple of it."""
HOUR = 3_600
DAY = 86_400
LAST_TIME = 2**40
NOBODY = "0"
"""The user id that shops give to every visitor who is not logged in."""
GUEST_PREFIX = "guest-"
LONGEST_ID = 190
LARGEST_NUMBER = 1e12
_YEAR_ZERO = -62_000_000_000
_TRUTHS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False, "": False}


class Labelled(IntEnum):
    """An enum that is stored as a number, and that users know by its name in lower case."""

    @property
    def label(self) -> str:
        return self.name.lower()


def shown(value: object) -> str:
    """A value as an error message quotes it, cut short if it is long."""
    return reprlib.repr(value)


def as_list(value: Any) -> list[Any]:
    """One value, a list, or the object that PHP makes of a list with gaps."""
    value = without_gaps(value)
    return value if isinstance(value, list) else [value]


def without_gaps(value: Any) -> Any:
    """PHP writes a list with gaps as an object with numbers for keys. This makes it a list."""
    if isinstance(value, dict) and all(map(str.isdigit, value)):
        return list(value.values())
    return value


def parse_text(value: object, longest: int) -> str:
    if isinstance(value, str):
        text = value
    elif isinstance(value, int | float) and not isinstance(value, bool):
        text = str(value).removesuffix(".0")
    else:
        raise Invalid(f"{shown(value)} is not text")
    if len(text) > longest:
        raise Invalid(f"is {len(text):,} characters long, and the limit is {longest:,}")
    if "\0" in text:
        raise Invalid("holds a NUL character, which databases cannot store")
    return text


def parse_id(value: object) -> str:
    """Ids are opaque: nothing is trimmed or folded, and the number 42 is "42"."""
    if text := parse_text(value, LONGEST_ID):
        return text
    raise Invalid("is empty")


def parse_number(value: object) -> float:
    try:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError
        number = float(value)
    except ValueError, OverflowError:
        raise Invalid(f"{shown(value)} is not a number") from None
    if not math.isfinite(number) or abs(number) > LARGEST_NUMBER:
        raise Invalid(f"{shown(value)} is out of range")
    return number


def parse_amount(value: object) -> float:
    """A quantity, a price or a boost."""
    number = parse_number(value)
    if number < 0:
        raise Invalid(f"{shown(value)} is negative; give 0 or more")
    return number


def parse_bool(value: object) -> bool:
    truth = _TRUTHS.get(str(value).strip().lower())
    if truth is None:
        raise Invalid(f"{shown(value)} is not true, false, 1 or 0")
    return truth


def parse_moment(value: object, zone: tzinfo) -> int | None:
    """Unix seconds, or None for the ways in which PHP and MySQL say "no date"."""
    if isinstance(value, dict) and "date" in value:
        raise Invalid("is a PHP DateTime object; send $date->format('c') instead")
    if isinstance(value, str):
        value = value.strip()
        if value.startswith(("0000-00-00", "-001-11-30", "-0001-11-30")):
            return None
    if value is None or value is False or value == "":
        return None
    try:
        seconds = _seconds(value, zone)
    except ValueError, TypeError, OverflowError:
        raise Invalid(
            f"{shown(value)} is not a time; write 2026-03-01T14:00:00Z, "
            "2026-03-01 14:00:00 or Unix seconds"
        ) from None
    if seconds == 0 or seconds < _YEAR_ZERO:
        return None
    if seconds < 0:
        raise Invalid(f"{shown(value)} is before 1970")
    return seconds


def parse_bound(value: object, zone: tzinfo, time_of_day: str = "00:00:00") -> int | None:
    """One end of a period. Eight digits are a date, since as seconds they would be before 1974."""
    is_date = re.fullmatch(r"\d{4}-?\d\d-?\d\d", str(value))
    return parse_moment(f"{value} {time_of_day}" if is_date else value, zone)


def parse_time(value: object, zone: tzinfo) -> int | None:
    """When something happened, which is never far in the future."""
    seconds = parse_moment(value, zone)
    if seconds is not None and seconds > time.time() + DAY:
        raise Invalid(
            f"{shown(value)} is over a day ahead; check the clock, and give seconds "
            "rather than milliseconds"
        )
    return seconds


def _seconds(value: object, zone: tzinfo) -> int:
    if isinstance(value, bool):
        raise TypeError
    if isinstance(value, str) and not value.lstrip("-").replace(".", "", 1).isdigit():
        value = datetime.fromisoformat(value.upper())
    if isinstance(value, datetime):
        return int((value if value.tzinfo else value.replace(tzinfo=zone)).timestamp())
    return int(float(value))  # type: ignore[arg-type]


def believable(stored: int, now: int) -> int:
    """A stored time that is far ahead came from a wrong clock. It is read as a day ago, or it would
    outrank every new record until that time."""
    return stored if stored <= now + 2 * DAY else now - DAY


def quarter_of(seconds: int) -> int:
    """The start of its quarter of an hour."""
    return seconds - seconds % QUARTER_HOUR


def start_of(day: date, zone: tzinfo) -> int:
    return int(datetime(day.year, day.month, day.day, tzinfo=zone).timestamp())


def as_rfc3339(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def guest_id(email: object) -> str:
    """The user that an e-mail address stands for. The address itself is never kept or quoted."""
    address = email.strip().lower() if isinstance(email, str) else ""
    if "@" not in address:
        raise Invalid("is not an e-mail address")
    return GUEST_PREFIX + hashlib.sha256(address.encode()).hexdigest()[:32]
