"""Sums of money. They are whole numbers, so that adding and taking away is exact."""

import re
from collections.abc import Iterable
from fractions import Fraction

from app.domain.errors import Invalid
from app.domain.values import shown

PARTS = 10_000
"""Revenue is counted in ten-thousandths, which is finer than any currency's smallest coin."""


def parse_currency(value: object) -> str:
    code = value.strip() if isinstance(value, str) else ""
    if not re.fullmatch("[A-Za-z]{3}", code):
        raise Invalid(f"{shown(value)} is not a three-letter code such as EUR")
    return code.upper()


def revenue_of(quantity: float | None, price: float | None) -> int:
    """Works from the decimals that the shop wrote, not from their nearest binary fractions."""
    if not quantity or not price:
        return 0
    # Floats are far quicker, and give the same answer unless it is huge or close to a tie.
    nearest = round(rough := quantity * price * PARTS)
    if abs(nearest) < 10**13 and abs(rough - nearest) < 0.4:
        return nearest
    return round(Fraction(str(quantity)) * Fraction(str(price)) * PARTS)


def as_amount(revenue: int) -> float:
    return revenue / PARTS


def amount_of(amounts: Iterable[float]) -> float:
    """Their sum, free of the error that adding floats would bring."""
    return as_amount(sum(revenue_of(1, amount) for amount in amounts))
