"""A product's running totals, which are exact after every write and need no model."""

from msgspec import Struct


class Totals(Struct, gc=False):
    """Under the product id as sent, so a parent's totals are the sum over its variants."""

    product_id: str
    events: int = 0
    """Of any kind. A product with none, and no catalogue entry, is unknown."""
    sales: int = 0
    """Purchase lines: a wholesaler's hundred units are one sale."""
    units: float = 0
    dated_sales: int = 0
    sold_at_sum: int = 0
    """The sum of the dated sales' Unix times, which gives their mean age."""
    rating_count: int = 0
    rating_sum: float = 0
