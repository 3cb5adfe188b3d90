"""A report's days, and the days that it is compared with."""

from calendar import monthrange
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo

from app.dashboard.wording import calendar_day
from app.domain.errors import Invalid
from app.domain.values import shown, start_of

FIRST_DAY = date(2000, 1, 1)
"""An earlier year is a slip of the hand."""


@dataclass(frozen=True)
class Period:
    """Whole days of the shop's calendar."""

    first: date
    last: date

    @property
    def is_month(self) -> bool:
        return self == month_of(self.first)

    @property
    def name(self) -> str:
        if self.is_month:
            return f"{self.first:%B %Y}"
        first, last = calendar_day(self.first), calendar_day(self.last)
        return last if first == last else f"{first.removesuffix(last[-5:])} to {last}"

    def seconds(self, zone: tzinfo) -> tuple[int, int]:
        return start_of(self.first, zone), start_of(self.last + timedelta(1), zone) - 1

    def until(self, today: date) -> Period:
        return Period(self.first, min(self.last, today))

    def before(self, today: date) -> Period:
        """Whole months follow as many whole months, and other days as many days.

        Months that are not over are compared with the same part of the earlier ones.
        """
        if self.first.day == 1 and self.last == month_of(self.last).last:
            months = _month_number(self.last) - _month_number(self.first) + 1
            first = month_of(self.first, -months).first
            if self.last <= today:
                return Period(first, self.first - timedelta(1))
            last = month_of(today, -months).last
            return Period(first, last.replace(day=min(today.day, last.day)))
        length = min(self.last, today) - self.first + timedelta(1)
        return Period(self.first - length, self.first - timedelta(1))


def month_of(day: date, later: int = 0) -> Period:
    """The day's month, or so many months later."""
    year, past = divmod(_month_number(day) + later, 12)
    return Period(date(year, past + 1, 1), date(year, past + 1, monthrange(year, past + 1)[1]))


def months_between(first: date, last: date) -> list[Period]:
    """Newest first."""
    count = _month_number(last) - _month_number(max(first, FIRST_DAY)) + 1
    return [month_of(last, -earlier) for earlier in range(count)]


def parse_period(month: str, first: str, last: str, today: date) -> Period:
    """By default, the last whole month."""
    if first or last:
        period = Period(_parse_day(first, "first day"), _parse_day(last, "last day"))
    elif month:
        period = _parse_month(month)
    else:
        period = month_of(today, -1)
    if period.first > period.last:
        raise Invalid("the first day is after the last")
    if period.first > today:
        raise Invalid(f"{period.name} has not begun")
    if period.first < FIRST_DAY or period.last.year > today.year + 1:
        raise Invalid(f"the year must be from {FIRST_DAY.year} to {today.year + 1}")
    return period


def _parse_day(text: str, which: str) -> date:
    with suppress(ValueError):
        return date.fromisoformat(text.strip())
    raise Invalid(f"the {which} must be a date such as 2026-03-31, and is {shown(text)}")


def _parse_month(text: str) -> Period:
    with suppress(ValueError):
        return month_of(date.strptime(text.strip(), "%Y-%m"))
    raise Invalid(f"the month must be written like 2026-03, and is {shown(text)}")


def _month_number(day: date) -> int:
    return 12 * day.year + day.month - 1
