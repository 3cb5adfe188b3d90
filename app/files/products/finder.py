"""Finds the product that an export names by SKU or title."""

import html
from collections.abc import Iterable

from app.domain.products import Product, ProductChange, changed, top_parent


def _title_key(title: str) -> str:
    return " ".join(html.unescape(title).casefold().split())


class ProductFinder:
    def __init__(self, stored: Iterable[Product], changes: Iterable[ProductChange]) -> None:
        """The catalogue as it will stand once `changes` are stored."""
        products = {product.product_id: product for product in stored}
        for change in changes:
            products[change.product_id] = changed(products.get(change.product_id), change)
        self.deleted = {key for key, product in products.items() if product.deleted}
        self.products = {key: product for key, product in products.items() if not product.deleted}
        deleted_first = sorted(products.values(), key=lambda product: not product.deleted)
        self._ids = {product.sku: product.product_id for product in deleted_first if product.sku}
        self._parents = {key: p.parent_id for key, p in products.items() if p.parent_id}
        self._by_sku: dict[str, str | None] = {}
        self._by_title: dict[str, str | None] = {}
        for deleted in (True, False):  # A new product may have taken over a deleted one's name.
            some = [product for product in products.values() if product.deleted == deleted]
            self._by_sku |= self._index((p.sku, p) for p in some if p.sku)
            self._by_title |= self._index((_title_key(p.title), p) for p in some if p.title)

    def _index(self, pairs: Iterable[tuple[str, Product]]) -> dict[str, str | None]:
        """Each name's top parent, or None where two products share the name."""
        index: dict[str, str | None] = {}
        for name, product in pairs:
            parent = top_parent(product.product_id, self._parents)
            index[name] = parent if index.get(name, parent) == parent else None
        return index

    def has_skus(self) -> bool:
        return bool(self._by_sku)

    def id_of(self, sku: str) -> str | None:
        """The id of the product or variant with this SKU. A deleted one is the last choice."""
        return self._ids.get(sku)

    def find(self, sku: str | None, title: str | None = None) -> str | None:
        """The product's id, or its parent's: an order's line outlives the variant that it names."""
        # Shopify writes an apostrophe before a SKU that is all digits.
        found = self._by_sku.get(sku or "") or self._by_sku.get((sku or "").removeprefix("'"))
        if found or not title:
            return found
        key = _title_key(title)
        while key and key not in self._by_title:
            key = key.rpartition(" - ")[0]  # Variants are sold as "Title - Size".
        return self._by_title.get(key)
