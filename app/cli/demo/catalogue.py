"""The made-up shop's products."""

from collections.abc import Iterator
from importlib.resources import files

import msgspec

from app.domain.products import ProductChange


class Article(msgspec.Struct):
    title: str
    price: float
    companions: str = msgspec.field(name="with")
    lasts: int | None = None
    variants: tuple[str, ...] = ()
    sold_out: bool = False
    product_id: str = ""
    category: str = ""

    @property
    def variant_ids(self) -> list[str]:
        return [f"{self.product_id}-{name.lower().replace(' ', '')}" for name in self.variants]


Shelves = dict[str, list[Article]]
"""By category."""


def read_shelves() -> Shelves:
    text = files(__package__).joinpath("shelves.toml").read_bytes()
    shelves = msgspec.toml.decode(text, type=Shelves)
    shelved = [(category, each) for category, shelf in shelves.items() for each in shelf]
    for number, (category, article) in enumerate(shelved, 1):
        article.product_id, article.category = str(number), category
    return shelves


def entries(article: Article) -> Iterator[ProductChange]:
    """As a shop would send them: where there are variants, they hold the stock."""
    fields = {"title": article.title, "price": article.price, "available": not article.sold_out}
    own = fields | {"categories": (article.category,), "sku": f"DEMO-{article.product_id:0>3}"}
    yield ProductChange(article.product_id, own | {"available": True} if article.variants else own)
    for variant_id, name in zip(article.variant_ids, article.variants, strict=True):
        variant = {"title": f"{article.title}, {name}", "parent_id": article.product_id}
        yield ProductChange(variant_id, fields | variant)
