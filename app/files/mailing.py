"""A subscriber's list as one row, which a mailing tool puts into its template as it is."""

from collections.abc import Iterable

PRODUCT_COLUMNS = ("product_id", "title", "price", "url", "image_url")
_MOST_DECIMALS = 3


def product_header(k: int) -> list[str]:
    return [f"{name}_{rank}" for rank in range(1, k + 1) for name in PRODUCT_COLUMNS]


def link(url: str, recommendation_id: str) -> str:
    """The PHP client reads a list's id from the query, and the plugins from the fragment's end."""
    address, _, fragment = url.partition("#")
    mark = f"alsobought={recommendation_id}"
    return f"{address}{'&' if '?' in address else '?'}{mark}#{fragment}{fragment and '&'}{mark}"


def decimals_of(prices: Iterable[float]) -> int:
    """A catalogue names no currency, so its prices show whether that has cents, or even mils."""
    needed = [next((n for n in (0, 2, 3) if round(each, n) == each), 2) for each in prices]
    # A few prices with three decimals come from adding tax, and not from a currency such as dinars.
    if 2 * needed.count(_MOST_DECIMALS) > len(needed):
        return _MOST_DECIMALS
    return 2 if any(needed) else 0
