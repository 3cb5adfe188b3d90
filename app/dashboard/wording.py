"""Numbers and times as a shop owner reads them."""

import time
from datetime import date, datetime, tzinfo
from decimal import ROUND_HALF_UP, Decimal, localcontext

lazy from babel.numbers import get_currency_precision

from app.domain.values import DAY, HOUR

_UNITS = (365 * DAY, "year"), (30 * DAY, "month"), (DAY, "day"), (HOUR, "hour"), (60, "minute")


def number(value: float, decimals: int = 0) -> str:
    return f"{value:,.{decimals}f}"


def money(amount: float, currency: str | None) -> str:
    """Rounded as on a bill, where half a cent is a cent."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(str(amount)):z,.{decimals(currency)}f} {currency or ''}".rstrip()


def decimals(currency: str | None) -> int:
    """Yen have none, and Kuwaiti dinars have three."""
    return get_currency_precision(currency) if currency else 2


def quantity(units: float) -> str:
    return number(units, 3).rstrip("0").rstrip(".")


def share(fraction: float) -> str:
    return f"{fraction:,.1%}"


def change(fraction: float) -> str:
    return f"{'+' if fraction > 0 else '−' if fraction < 0 else ''}{percent(abs(fraction))}"


def roughly(value: float) -> str:
    """Rounded to two significant digits."""
    return f"{float(f'{value:.2g}'):,.10g}"


def duration(days: int) -> str:
    if days < 14:
        return counted(days, "day")
    return counted(round(days / 7), "week") if days < 70 else counted(round(days / 30), "month")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:,.0%}"


def ordinal(rank: int) -> str:
    last = 0 if 11 <= rank % 100 <= 13 else rank % 10
    return f"{rank:,}" + {1: "st", 2: "nd", 3: "rd"}.get(last, "th")


def ago(at: int) -> str:
    seconds = int(time.time()) - at
    for length, unit in _UNITS:
        if seconds >= length:
            return f"{counted(seconds // length, unit)} ago"
    return "just now"


def day(at: int, zone: tzinfo) -> str:
    return calendar_day(datetime.fromtimestamp(at, zone))


def calendar_day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"


def moment(at: int, zone: tzinfo) -> str:
    return f"{day(at, zone)}, {datetime.fromtimestamp(at, zone):%H:%M}"
