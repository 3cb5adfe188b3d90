"""The made-up shop's products."""

from collections.abc import Iterator
from importlib.resources import files

import msgspec

from app.domain.products import ProductChange


class DemoProduct(msgspec.Struct):
    title: str
    price: float
    bundle: str = msgspec.field(name="with")
    """Products of one category and one bundle are often bought together."""
    lasts: int | None = None
    """The days until it is bought again. None for a product that is bought once."""
    variants: tuple[str, ...] = ()
    sold_out: bool = False
    product_id: str = ""
    category: str = ""

    @property
    def variant_ids(self) -> list[str]:
        return [f"{self.product_id}-{name.lower().replace(' ', '')}" for name in self.variants]


Shelves = dict[str, list[DemoProduct]]
"""The products of each category."""


def read_shelves() -> Shelves:
    text = files(__package__).joinpath("shelves.toml").read_bytes()
    shelves = msgspec.toml.decode(text, type=Shelves)
    shelved = [(category, each) for category, shelf in shelves.items() for each in shelf]
    for number, (category, product) in enumerate(shelved, 1):
        product.product_id, product.category = str(number), category
    return shelves


def product_changes(product: DemoProduct) -> Iterator[ProductChange]:
    """The product and its variants, as a shop would send them. Variants hold the stock."""
    fields = {"title": product.title, "price": product.price, "available": not product.sold_out}
    own = fields | {"categories": (product.category,), "sku": f"DEMO-{product.product_id:0>3}"}
    yield ProductChange(product.product_id, own | {"available": True} if product.variants else own)
    for variant_id, name in zip(product.variant_ids, product.variants, strict=True):
        variant = {"title": f"{product.title}, {name}", "parent_id": product.product_id}
        yield ProductChange(variant_id, fields | variant)
