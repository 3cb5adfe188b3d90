"""The names of the months, in the languages that shops use, from Babel's locale data."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import product

from babel.dates import get_month_names

from app.domain.values import shown
from app.files.findings import Ambiguous

_LANGUAGES = (
    "bg ca cs da de de_AT el es et fi fr he hr hu id it lt lv nb nl pl pt ro ru sk sl sr sr_Latn "
    "sv tr uk"
)
_WORDS = re.compile(r"[^\W\d_]+").findall


@cache
def _months(language: str) -> dict[str, int]:
    return {
        max(_WORDS(name.casefold()), key=len): number
        for width, context in product(("wide", "abbreviated"), ("format", "stand-alone"))
        for number, name in get_month_names(width, context, language).items()  # type: ignore[arg-type]
        if _WORDS(name)
    }


def _month_in(text: str, language: str) -> int | None:
    """The last month in the text, since a weekday comes first, and `mar.` is also Tuesday."""
    months = _months(language)
    return next((months[w] for w in reversed(_WORDS(text.casefold())) if w in months), None)


class MonthReader:
    """`listopad` is November in Poland and October in Croatia, so the column's language decides."""

    def __init__(self, all_cells: Callable[[], Iterable[str]]) -> None:
        self._all_cells = all_cells

    def read(self, day: str) -> int | None:
        day = re.sub(r"^\D+(?=\d+\W*[^\W\d]{3})", "", day)  # A weekday may be spelled like a month.
        if month := _month_in(day, "en") or _month_in(day, "en_GB"):
            return month
        found = {name: _month_in(day, name) for name in _LANGUAGES.split()}
        months = set(filter(None, found.values()))
        if len(months) > 1:
            months = set(filter(None, map(found.get, self._likeliest_languages)))
            if len(months) != 1:
                raise Ambiguous(
                    f"{shown(day)} is another month in each of two languages; "
                    "save the dates as 2026-03-01"
                )
        return next(iter(months), None)

    @cached_property
    def _likeliest_languages(self) -> list[str]:
        words = {word for cell in self._all_cells() for word in _WORDS(cell.casefold())}
        known = {name: len(words & _months(name).keys()) for name in _LANGUAGES.split()}
        return [name for name, count in known.items() if count == max(known.values())]
