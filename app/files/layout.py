"""A layout says what one kind of file calls its columns. The layouts are in `platforms`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from app.files.readers.table import FileTable, header_key

Places = dict[str, int]
"""Each field's position in a row."""


def keys_of(*headers: str) -> list[str]:
    """The keys of the headers in these comma-separated lists."""
    return [header_key(header) for each in headers for header in each.split(",")]


def words_of(header: str) -> str:
    """`CustomerID` and `customer_id` are both `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", header.replace("#", " no"))
    return spaced.strip().lower()


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout:
    """The layout of a file of events. `CatalogueLayout` extends it for a file of products."""

    of_events: ClassVar[bool] = True

    name: str
    headers: Mapping[str, str]
    """For each field its headers, the preferred one first, with commas between them."""
    marks: Sequence[str] = ()
    """A file is in this layout if it has a header from each of these lists."""
    locate: Callable[[FileTable, Places], Places | None] | None = None
    """Recognises the layout where marks cannot. It gets the places that were found by header,
    and returns all the places, or None if the file is in another layout."""
    harmless: str = ""
    """A pattern for the platform's unused headers, in lower case, which raise no doubt."""
    has_woocommerce_statuses: bool = False
    """Its orders count as those of WooCommerce's webhooks do, by the shop's setting."""
    needs_products: bool = False
    """Its rows add to products that another file describes, so it is read after that file."""
    has_variant_rows: bool = False
    """A row may continue the product above it."""
    spellings: Mapping[str, Callable[[str], object]] = field(default_factory=dict)
    """The reader of each text field that the platform spells its own way. Where a reader returns
    None, the text is read as in any other file."""
    words: Sequence[tuple[str, str]] = ()
    """The platform's own words, each with a known word that means the same."""

    @property
    def of_platform(self) -> bool:
        return bool(self.marks or self.locate)

    def is_harmless(self, header: str) -> bool:
        return bool(self.harmless and re.search(self.harmless, words_of(header)))


@dataclass(frozen=True)
class MatchedColumns:
    table: FileTable
    layout: Layout
    places: Places

    def header(self, name: str) -> str:
        return self.table.header[self.places[name]].strip() if name in self.places else name

    def has(self, *names: str) -> bool:
        """Whether the file has any of these fields."""
        return not self.places.keys().isdisjoint(names)

    def has_vague_header(self, name: str) -> bool:
        """A `Customer` may be an id, a name or an address, and an `Order` a place in a list."""
        return header_key(self.header(name)) in ("customer", "buyer", "user", "order")
