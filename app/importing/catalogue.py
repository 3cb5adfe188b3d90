"""Finds the product that an export names by SKU or title."""

import html
from collections.abc import Iterable

from app.domain.products import ProductChange, family_head


def _title_key(title: str) -> str:
    return " ".join(html.unescape(title).casefold().split())


class Catalogue:
    def __init__(self, changes: Iterable[ProductChange]) -> None:
        """`changes` come oldest first: the stored products, then those about to be stored."""
        skus: dict[str, str | None] = {}
        titles: dict[str, str | None] = {}
        parents: dict[str, str | None] = {}
        for change in changes:
            for name, held in (("sku", skus), ("title", titles), ("parent_id", parents)):
                held[change.product_id] = change.fields.get(name, held.get(change.product_id))
        self._parents = {product: parent for product, parent in parents.items() if parent}
        self._by_sku = self._index((sku, product) for product, sku in skus.items() if sku)
        self._by_title = self._index(
            (_title_key(title), product) for product, title in titles.items() if title
        )

    def _index(self, pairs: Iterable[tuple[str, str]]) -> dict[str, str | None]:
        """A name that two families share identifies neither."""
        index: dict[str, str | None] = {}
        for name, product in pairs:
            head = family_head(product, self._parents)
            index[name] = head if index.get(name, head) == head else None
        return index

    def has_skus(self) -> bool:
        return bool(self._by_sku)

    def find(self, sku: str | None, title: str | None = None) -> str | None:
        """The product's id, or its parent's: an order's line outlives the variant that it names."""
        found = self._by_sku.get(sku or "")
        if found or not title:
            return found
        key = _title_key(title)
        while key and key not in self._by_title:
            key = key.rpartition(" - ")[0]  # Variants are sold as "Title - Size".
        return self._by_title.get(key)
