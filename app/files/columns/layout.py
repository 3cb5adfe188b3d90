"""A layout says what a kind of file calls its columns. Each is in a file under `platforms`."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from app.files.readers.table import FileTable, header_key
from app.files.values.cells import NULLS

if TYPE_CHECKING:
    from app.files.products.entries import Entry
    from app.files.products.sheet import ProductSheet

Places = dict[str, int]
"""Each field's position in a row."""


def keys_of(headers: str) -> list[str]:
    return [header_key(header) for header in headers.split(",")]


def words_of(header: str) -> str:
    """`CustomerID` and `customer_id` are both `customer id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", header.replace("#", " no"))
    return spaced.strip().lower()


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout:
    name: str
    headers: Mapping[str, str]
    """For each field its headers, the preferred one first, with commas between them."""
    marks: Sequence[str] = ()
    """A file is in this layout if it has a header from each of these lists."""
    locate: Callable[[FileTable, Places], Places | None] | None = None
    """In place of marks: from the places that the headers give, the layout's places or None."""
    others: str = ""
    """A pattern for the platform's other headers, in lower case, which decide nothing."""
    of_events: bool = False
    counts_by_setting: bool = False
    """An order is a sale only under the statuses that the settings give for WooCommerce."""
    needs_products: bool = False
    """Its rows add to products that another file describes, so it is read after those."""
    value: Callable[[str, str], object] | None = None
    """Reads a field that the platform spells its own way, and gives None for any other."""
    has_variant_rows: bool = False
    """A row may continue the product above it."""
    lists_attributes: str = "$^"
    """A pattern for the fields that list all of a product's attributes, so that the others go."""
    words: Sequence[tuple[str, str]] = ()
    """The platform's own words, each with a known word that means the same."""
    products: Callable[["ProductSheet"], Iterable["Entry"]] | None = None
    """Reads the products, where the platform has more to it than one plain product a row."""

    @property
    def of_platform(self) -> bool:
        return bool(self.marks or self.locate)

    def lists_as_other(self, header: str) -> bool:
        return bool(self.others and re.search(self.others, words_of(header)))


@dataclass(frozen=True)
class MatchedColumns:
    table: FileTable
    layout: Layout
    places: Places

    def header(self, name: str) -> str:
        return self.table.header[self.places[name]].strip() if name in self.places else name

    def filled(self, name: str) -> Iterator[str]:
        """The cells of a field's whole column that are not empty, or none if the file lacks it."""
        cells = self.table.cells(self.places[name]) if name in self.places else ()
        return (cell for cell in cells if cell not in NULLS)

    def unused(self) -> dict[int, str]:
        """The headers that hold no field, by their position."""
        headers = enumerate(map(str.strip, self.table.header))
        return {at: header for at, header in headers if header and at not in self.places.values()}

    def has_vague_header(self, name: str) -> bool:
        """A `Customer` may be an id, a name or an address, and an `Order` a place in a list."""
        return header_key(self.header(name)) in ("customer", "buyer", "user", "order")
