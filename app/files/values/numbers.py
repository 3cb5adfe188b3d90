"""Prices, quantities and ratings as shops in any country write them."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from unicodedata import normalize

from app.domain.errors import Invalid
from app.domain.values import shown
from app.files.findings import Ambiguous
from app.files.values.cells import read_text

_CURRENCY = r"(?i:[A-Z]{0,2}[$£¥€₠-₿]|[A-Z]{3}|kr\.?|zł|Kč|Ft)?"
_AMOUNT = re.compile(rf"\s*{_CURRENCY}\s*([-−]?[\d.,](?:[\d.,'’\s]*\d)?)\s*{_CURRENCY}\s*")
_WITH_MARK = {
    mark: re.compile(rf"-?(?:\d*|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{3}})+)(?:[{mark}]\d+)?")
    for mark, other in (".,", ",.")
}


@lru_cache(50_000)
def _readings(cell: str) -> dict[str, str]:
    """The plain spelling of a number under each decimal mark that it could be written with."""
    # Accountants write a negative number as (6) or 6-.
    match = _AMOUNT.fullmatch(re.sub(r"^\((.+)\)$|^(.+)-$", r"-\1\2", normalize("NFKC", cell)))
    text = match[1].replace("−", "-") if match else "none"
    return {
        mark: re.sub(rf"[^-\d{mark}]", "", text).replace(",", ".")
        for mark, spelling in _WITH_MARK.items()
        if spelling.fullmatch(text)
    }


def as_number(cell: str) -> float | None:
    """One reading of a cell that could be a number, for a first look at a column."""
    return next(map(float, _readings(cell).values()), None)


class NumberReader:
    """Reads one file's numbers. Its other numbers tell whether `1,250` is over a thousand."""

    def __init__(self, all_cells: Callable[[], Iterable[str]], usual_mark: str | None) -> None:
        self._all_cells = all_cells
        self._usual_mark = usual_mark

    def read(self, cell: str, parse: Callable[[object], float]) -> float | None:
        text = read_text(cell.strip())
        if text is None:
            return None
        readings = _readings(text)
        if len(set(readings.values())) < 2:
            if "_" in text:  # Python alone would read 1_0 as ten.
                raise Invalid(f"{shown(text)} is not a number")
            return parse(next(iter(readings.values()), text))
        mark = self._mark or (self._usual_mark if "." in text else None)
        if mark is None:
            small, large = sorted(readings.values(), key=float)
            raise Ambiguous(
                f"{shown(text)} could be {small} or {large}, and no other number in the file "
                "tells which; save the file without thousands separators, or with two decimals"
            )
        return parse(readings[mark])

    @cached_property
    def _mark(self) -> str | None:
        for cell in self._all_cells():
            if len(readings := _readings(cell)) == 1:
                return next(iter(readings))
        return None
