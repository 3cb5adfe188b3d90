"""Runs files through the importer without a store."""

import time

from app.domain.events import Event, EventColumns
from app.domain.orders import Order, Return
from app.domain.products import ProductChange, changed
from app.files.checking import check_files, open_files
from app.files.options import ImportOptions

PAID = frozenset({"processing", "completed"})
NOON = 1_772_366_400
"""2026-03-01T12:00:00Z"""


class Loaded:
    def __init__(self, folder, *contents, stored=(), **options):
        paths = [folder / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        options = ImportOptions(**{"counted_statuses": PAID} | options)
        with (
            open_files(list(map(str, paths)), options) as files,
            check_files(files, options, lambda: stored) as batches,
        ):
            self.batches = [batch.records for batch in batches]
        self.findings, self.columns = files[-1].findings, files[-1].columns
        self.records = [
            each
            for batch in self.batches
            for record in batch
            for each in (record.events() if isinstance(record, EventColumns) else [record])
        ]
        self.events = self._only(Event)
        self.returns = self._only(Return)
        self.orders = {order.order_id: order for order in self._only(Order)}
        self.products = {change.product_id: change.fields for change in self._only(ProductChange)}

    def _only(self, kind):
        return [record for record in self.records if isinstance(record, kind)]

    def quantities(self):
        return {
            key: {product: line.quantity for product, line in order.lines.items()}
            for key, order in self.orders.items()
        }

    def prices(self, at=None):
        """What a shopper pays for each product that has a price."""
        products = (changed(None, change) for change in self._only(ProductChange))
        prices = {product.product_id: product.price_at(at or time.time()) for product in products}
        return {key: price for key, price in prices.items() if price is not None}

    def field(self, name):
        """The products that have a value for it, with that value."""
        return {key: fields[name] for key, fields in self.products.items() if fields.get(name)}
