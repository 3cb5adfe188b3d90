"""Keeping the examples of `/docs`, which go to the real store, out of a shop's lists and figures.

The examples are stored as sent only while the store knows no other product.
"""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from app.domain.events import Event
from app.domain.orders import Order
from app.domain.products import ProductChange
from app.domain.records import Record
from app.serving.state.catalogue import Catalogue

PRODUCTS = frozenset({"example-mug", "example-teapot", "example-pan"})
_HIDDEN = {"available": False, "title": None}
"""With titles, the examples could pass for the whole catalogue of a shop that sends only events."""


def separate_examples(
    catalogue: Catalogue, records: Sequence[Record]
) -> tuple[Sequence[Record], list[Record]]:
    """The records to write, with changes that hide listed examples, and the records to ignore."""
    named = {product_id for record in records for product_id in _products(record)}
    known = [each for each in PRODUCTS if each in catalogue.slots]
    has_examples = known or named & PRODUCTS
    has_only_examples = named <= PRODUCTS and len(catalogue.ids) == len(known)
    if not has_examples or has_only_examples:
        return records, []
    kept: list[Record] = [
        ProductChange(each, _HIDDEN) for each in known if catalogue.listed[catalogue.slots[each]]
    ]
    ignored: list[Record] = []
    for record in records:
        if PRODUCTS.isdisjoint(_products(record)):
            kept.append(record)
        elif isinstance(record, ProductChange):
            kept.append(replace(record, fields=_HIDDEN))
        else:
            ignored.append(record)
    return kept, ignored


def _products(record: Record) -> Collection[str]:
    if isinstance(record, Event | ProductChange):
        return (record.product_id,)
    return record.lines if isinstance(record, Order) else ()
