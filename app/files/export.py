"""Records as rows that `import` reads back the same."""

import html
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from app.domain.events import Event
from app.domain.products import FIELDS, AttributeValue, Product, parse_field
from app.domain.values import as_rfc3339
from app.files.values.cells import ATTRIBUTE, IS_NUMBER, guarded, joined

EVENT_HEADER = (
    *("user_id", "product_id", "type", "rating", "quantity", "price", "timestamp"),
    *("order_id", "event_id", "currency", "recommendation_id", "repeat"),
)


def event_rows(events: Iterable[Event]) -> Iterator[tuple[object, ...]]:
    for e in events:
        yield (
            *(e.user_id, e.product_id, e.kind.label, e.rating, e.quantity, e.price),
            *(_moment(e.at), e.order_id, e.event_id, e.currency, e.recommendation_id),
            e.repeat or None,
        )


def product_table(products: Iterable[Product]) -> tuple[Sequence[str], Iterator[list[object]]]:
    """The header, which has a column for each attribute in the catalogue, and the rows."""
    listed = [product for product in products if not product.deleted]
    names = sorted({name for product in listed for name in product.attributes})
    plain = ["product_id", *(name for name in FIELDS if name != "description")]
    rows = (
        [
            *(getattr(product, name) for name in plain),
            _as_html(product.description),
            *map(_moment, (product.created_at, product.sale_starts_at, product.sale_ends_at)),
            *(_attribute(product.attributes.get(name)) for name in names),
        ]
        for product in listed
    )
    times = "created_at", "sale_starts", "sale_ends"
    return [*plain, "description", *times, *(ATTRIBUTE + name for name in names)], rows


def cell(value: object) -> str:
    """A value as it is written: a number stays a number, and text stays text."""
    if isinstance(value, tuple):
        value = joined(value)
    if isinstance(value, str):
        return guarded(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Decimal):
        return str(value)
    return "" if value is None else repr(value).removesuffix(".0")


def _moment(at: int | None) -> str | None:
    return None if at is None else as_rfc3339(at)


def _as_html(text: str | None) -> str | None:
    """`import` drops markup, so text that looks like some is escaped."""
    return html.escape(text) if text and parse_field("description", text) != text else text


def _attribute(value: AttributeValue | None) -> object:
    """A list of one label ends in a bar. A text that looks like a number gets an apostrophe."""
    if isinstance(value, tuple):
        return joined(value) + "|" * (len(value) == 1)
    if isinstance(value, str):
        text = joined([value])
        return "'" + text if IS_NUMBER(text.lstrip("'")) and guarded(text) == text else text
    return value
