"""Products as the pages show them, copied from the catalogue so that any thread may read them."""

import re
import zlib
from dataclasses import dataclass

from app.serving.state.catalogue import SALES, Catalogue
from app.serving.state.entries import NO_ENTRY
from app.serving.why import Exclusion, unlisted

TINTS = 8
_WEB_ADDRESS = re.compile(r"https?://", re.IGNORECASE)


@dataclass(frozen=True)
class Card:
    product_id: str
    name: str
    categories: tuple[str, ...]
    price: float | None
    sales: int
    url: str | None
    image_url: str | None
    unlisted: Exclusion | None
    """For a variant, what keeps its product out."""
    is_variant: bool
    is_in_stock: bool
    """Of this very product or variant."""

    @property
    def initials(self) -> str:
        """Shown on the background colour `tint` when the product has no picture."""
        return "".join(word[0] for word in re.findall(r"\w\S*", self.name)[:2]).upper()

    @property
    def tint(self) -> int:
        return zlib.crc32((self.categories or (self.product_id,))[0].encode()) % TINTS


def card(catalogue: Catalogue, product_id: str) -> Card:
    slot = catalogue.slots.get(product_id)
    product = NO_ENTRY if slot is None else catalogue.entries[slot]
    return Card(
        product_id,
        product.title or f"Product {product_id}",
        product.categories,
        None if slot is None else catalogue.price(slot),
        0 if slot is None else int(catalogue.totals[slot, SALES]),
        _on_the_web(product.url),
        _on_the_web(product.image_url),
        unlisted(catalogue, product_id),
        catalogue.parent_id(product_id) != product_id,
        slot is not None and catalogue.in_stock.item(slot),
    )


def _on_the_web(url: str | None) -> str | None:
    return url if url and _WEB_ADDRESS.match(url) else None
