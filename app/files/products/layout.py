"""A catalogue's layout, which also says how its rows become products."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from app.files.layout import Layout
from app.files.products.entries import Entry
from app.files.products.families import read_families
from app.files.products.sheet import ProductSheet


@dataclass(frozen=True, eq=False, kw_only=True)
class CatalogueLayout(Layout):
    of_events = False

    read_entries: Callable[[ProductSheet], Iterable[Entry]] = read_families
    lists_attributes: str = ""
    """A pattern for the fields that list all of a product's attributes. A file with such a field
    replaces the attributes that the shop sent before."""
