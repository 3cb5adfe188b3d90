"""A product's regular price and its sale, which the service starts and ends by itself."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from app.domain.errors import Problem
from app.domain.values import parse_number
from app.files.products.sheet import ProductRow

_SALE_CELLS = ("on_sale", "sale_starts", "sale_ends", "discount", "discount_percent")
PRICE_CELLS = ("price", "current_price", "sale_price", "discount_mode", *_SALE_CELLS)
PRICE_FIELDS = ("price", "sale_price", "sale_starts_at", "sale_ends_at")

Prices = dict[str, Any]
"""Some of the PRICE_FIELDS."""


def read_prices(row: ProductRow, surcharge: float = 0) -> Prices:
    """The row's own surcharge, or else `surcharge`, is added before any discount comes off."""
    prices: Prices = {name: row.number(name) for name in ("price", "sale_price") if row.has(name)}
    if row.has("current_price") and prices.get("price") is None:
        # A product with variants often has only the price that the shop shows.
        prices["price"] = row.number("current_price")
    prices = raised(prices, row.number("surcharge", parse_number) or surcharge)
    if row.cells.keys().isdisjoint(_SALE_CELLS):
        return prices
    if prices.get("sale_price") and row.truth("on_sale") is False:
        prices["sale_price"] = None
    amount, percent = row.number("discount"), row.number("discount_percent")
    if row.text("discount_mode").lower().startswith("percent"):
        amount, percent = None, amount
    if (price := prices.get("price")) and (off := amount or price * (percent or 0) / 100):
        prices["sale_price"] = round(max(price - off, 0), 2)
    dates = row.sheet.dates
    for name, reader in ("sale_starts", dates.read_planned), ("sale_ends", dates.read_end):
        # An unreadable date makes the row bad only if there is a sale price.
        with suppress(*() if prices.get("sale_price") else (Problem,)):
            if at := row.read(name, reader):
                prices[f"{name}_at"] = at
    return prices


def raised(prices: Prices, surcharge: float) -> Prices:
    """A variant's prices, from its product's prices and its surcharge."""
    if not surcharge:
        return prices
    names = ["price"] * (prices.get("price") is not None)
    names += ["sale_price"] * bool(prices.get("sale_price"))
    return prices | {name: max(round(prices[name] + surcharge, 6), 0) for name in names}


def lowest(priced: Sequence[Prices]) -> Prices:
    """The lowest regular price, with the lowest sale that is not over, preferring a current one."""
    now = time.time()
    sales = (e for e in priced if e.get("sale_price") and e.get("sale_ends_at", now) >= now)
    sale = min(sales, key=lambda e: (e.get("sale_starts_at", 0) > now, e["sale_price"]), default={})
    price = min(each["price"] for each in priced)
    return {name: sale[name] for name in PRICE_FIELDS if name in sale} | {"price": price}
