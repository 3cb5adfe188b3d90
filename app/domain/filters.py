"""A choice of products, as a list's parameters and a rule both state it."""

import math
import re
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from app.domain.errors import Invalid
from app.domain.products import LONGEST_ATTRIBUTE_NAME, LONGEST_LABEL
from app.domain.values import LARGEST_NUMBER, parse_number, shown

MOST_VALUES = 1_000
MOST_DAYS = 3_650
LONGEST_CONDITION = LONGEST_ATTRIBUTE_NAME + 1 + LONGEST_LABEL
_RANGE = re.compile(r"([-+\d.,\s]*?)\.\.([-+\d.,\s]*)")


class Filter(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """A product must meet every field that is given, and one value of a field is enough."""

    only: tuple[str, ...] | None = None
    """None sets no condition, while an empty list matches nothing."""
    exclude: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    exclude_category: tuple[str, ...] = ()
    brand: tuple[str, ...] = ()
    tag: tuple[str, ...] = ()
    exclude_tag: tuple[str, ...] = ()
    attribute: tuple[str, ...] = ()
    """As `name:value`. Each name is a condition of its own, and one variant must meet them all."""
    exclude_attribute: tuple[str, ...] = ()
    min_price: float | None = None
    """Both bounds hold on the variant that meets the conditions on attributes."""
    max_price: float | None = None
    newer_than: int | None = None
    """In days since `created_at`. A variant's own date does not count."""

    @property
    def has_attributes(self) -> bool:
        return bool(self.attribute or self.exclude_attribute)

    @property
    def has_price(self) -> bool:
        return self.min_price is not None or self.max_price is not None

    @property
    def has_only_exceptions(self) -> bool:
        """Whether it takes every product but those that it leaves out."""
        rest = replace(self, exclude=(), exclude_category=(), exclude_tag=(), exclude_attribute=())
        return rest == EVERY_PRODUCT

    @property
    def price_range(self) -> Range:
        """The bounds, with the lowest or highest possible price for one that is not given."""
        return Range(
            self.min_price or 0, LARGEST_NUMBER if self.max_price is None else self.max_price
        )


EVERY_PRODUCT = Filter()


class Range(NamedTuple):
    """Both ends are included."""

    low: float
    high: float


def parse_attribute_condition(text: str) -> tuple[str, str | Range]:
    """Reads `size:M` as a name and a value, and `margin:0.3..` as a name and a range.

    The empty value of `size:` stands for a product that has no size.
    """
    name, colon, value = (part.strip() for part in text.partition(":"))
    if not name or not colon:
        raise Invalid(f"{shown(text)} needs a name and a value, such as size:M or margin:0.3..")
    ends = _RANGE.fullmatch(value)
    if ends is None:
        return name, value
    low, high = ends[1].strip(), ends[2].strip()
    wanted = Range(
        low=parse_number(low) if low else -math.inf, high=parse_number(high) if high else math.inf
    )
    if wanted.low > wanted.high:
        raise Invalid(f"{shown(text)} ends before it starts; write the smaller number first")
    return name, wanted
