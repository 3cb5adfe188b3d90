"""What becomes of the stored products when the files are the shop's whole catalogue."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.domain.products import Product, ProductChange, changed, top_parent


@dataclass(frozen=True)
class Share:
    missing: int
    available: int

    @property
    def is_over_a_fifth(self) -> bool:
        return 5 * self.missing > self.available


@dataclass(frozen=True)
class Difference:
    missing: Sequence[Product]
    """They are available, and the files lack them. Products come before variants."""
    returning: Sequence[str]
    """An earlier whole catalogue lacked them, and this one has them and does not say no."""
    products: Share
    variants: Share
    unnamed_variants: int
    """These stay as they are, since the files have their product with none of its variants."""

    @property
    def needs_consent(self) -> bool:
        """Products are also counted alone, so that a few with many sizes cannot hide their loss."""
        both = Share(len(self.missing), self.products.available + self.variants.available)
        return self.products.is_over_a_fifth or both.is_over_a_fifth

    def changes(self) -> Iterator[ProductChange]:
        for product_id in self.returning:
            yield ProductChange(product_id, {"available": True})
        for product in self.missing:
            yield ProductChange(product.product_id, {"available": False, "is_missing": True})


def compare(
    stored: Iterable[Product], changes: Iterable[ProductChange], in_bad_rows: Collection[str]
) -> Difference:
    """A product `in_bad_rows` is still in the shop, so it and its family stay as they are."""
    before = {product.product_id: product for product in stored if not product.deleted}
    after, named = dict(before), set()
    for change in changes:
        after[change.product_id] = changed(after.get(change.product_id), change)
        named.add(change.product_id)
    parents = {key: product.parent_id for key, product in after.items() if product.parent_id}
    tops = {key: top_parent(key, parents) for key in after}
    present = _with_ancestors(named, parents)
    # Many feeds have only products. Without its variants, such a product would be sold out.
    plain = {tops[key] for key in named} - {tops[key] for key in named if key in parents}
    spared = {top_parent(key, parents) for key in in_bad_rows}

    missing, returning, unnamed_variants = [], [], 0
    for key, was in before.items():
        if key in present:
            is_in_stock_again = was.is_missing and after[key].available
            returning += [key] * (after[key].is_missing or is_in_stock_again)
        elif tops[key] in plain:
            returning += [key] * (was.is_missing and _is_back(tops[key], before, after))
            unnamed_variants += was.available
        elif was.available and tops[key] not in spared:
            missing.append(was)

    def share(of_variants: bool) -> Share:
        def count(products: Iterable[Product]) -> int:
            return sum(p.available and bool(p.parent_id) == of_variants for p in products)

        return Share(count(missing), count(before.values()))

    missing.sort(key=lambda product: bool(product.parent_id))
    return Difference(missing, returning, share(False), share(True), unnamed_variants)


def _is_back(key: str, before: Mapping[str, Product], after: Mapping[str, Product]) -> bool:
    """Whether a product that the files name was missing until now, or was sold out."""
    was = before.get(key)
    return was is not None and (was.is_missing or (after[key].available and not was.available))


def _with_ancestors(ids: set[str], parents: Mapping[str, str]) -> set[str]:
    """A file of variants has their products too, even without a row for them."""
    found = set(ids)
    while ids := {parents[each] for each in ids if each in parents} - found:
        found |= ids
    return found
