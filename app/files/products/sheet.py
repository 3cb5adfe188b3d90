"""A catalogue's rows, and a reader for each kind of cell in them."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

from app.domain.errors import Invalid
from app.domain.products import AttributeValue, parse_attribute_value, parse_field
from app.domain.values import parse_amount, parse_number
from app.files.findings import Ambiguous, Findings
from app.files.layout import MatchedColumns
from app.files.options import ImportOptions
from app.files.products.finder import ProductFinder
from app.files.values.cells import (
    ABSENT,
    ATTRIBUTE,
    IS_NUMBER,
    NOT_GIVEN,
    NULLS,
    are_whole_numbers,
    read_attribute,
    read_id,
    read_text,
    split,
    without_point,
)
from app.files.values.dates import DateReader
from app.files.values.labels import separator_of, structured_labels
from app.files.values.numbers import NumberReader, as_number
from app.files.values.words import TRUTHS

SWITCHES = ("available", "published", "status", "visibility", "in_stock")
"""The fields that can each take a product off sale by saying no."""
_NUMBERS = ("price", "current_price", "sale_price", "surcharge", "boost", "stock")
_LABELS, _LINKS = ("categories", "tags"), ("url", "image_url")
_DATES = ("created_at", "sale_starts", "sale_ends")


@dataclass(slots=True)
class ProductRow:
    """One row's cells by field. A reader gives None for a cell that is empty or not there."""

    sheet: ProductSheet
    line: int
    cells: dict[str, str]

    def has(self, name: str) -> bool:
        return name in self.cells

    def header(self, name: str) -> str:
        return self.sheet.columns.header(name)

    def note(self, remark: str) -> None:
        self.sheet.findings.note(remark, self.line)

    def with_cells(self, **cells: str) -> ProductRow:
        return ProductRow(self.sheet, self.line, self.cells | cells)

    def read[T](self, name: str, reader: Callable[[str], T]) -> T | None:
        """A cell's value. An error names the column's header."""
        cell = self.cells.get(name, "")
        try:
            return None if cell in NULLS else reader(cell)
        except Invalid as error:
            raise Invalid(error.message, self.header(name)) from None
        except Ambiguous as error:
            raise Ambiguous(f"line {self.line}: {self.header(name)}: {error}") from None

    def text(self, name: str) -> str:
        return (self.read(name, read_text) or "").strip() if name in self.cells else ""

    def id(self, name: str) -> str | None:
        is_numeric = name in self.sheet.numeric_ids
        return self.read(name, lambda cell: read_id(without_point(cell) if is_numeric else cell))

    def number(self, name: str, parse: Callable[[object], float] = parse_amount) -> float | None:
        if name not in self.cells:
            return None
        return self.read(name, lambda cell: self.sheet.numbers.read(cell, parse))

    def once[T](self, name: str, reader: Callable[[ProductRow, str], T]) -> T:
        """Caches the value of a cell that many rows share, such as a brand."""
        cache, key = self.sheet.cache, (reader, name, self.cells[name])
        if key not in cache:
            cache[key] = reader(self, name)
        return cast(T, cache[key])

    def truth(self, name: str) -> bool | None:
        column = self.sheet.distinct(name)
        return self.read(name, lambda _: self.sheet.truths.read(self.text(name), column))

    def stocked(self, name: str) -> bool | None:
        """Stock is a count, a word, or counts among words, as in `Default Stock: 3` and `>10`."""
        text = self.text(name)
        if as_number(text) is not None:
            return (self.number(name, parse_number) or 0) > 0
        counts = re.findall(r"(?:^[<>≥]?|[:(])\s*(-?\d+)(?![-/\d]|[.,]\d)", text)
        if counts and not self.sheet.truths.knows(text):
            return any(int(count) > 0 for count in counts)
        return self.truth(name)

    def attribute(self, name: str) -> AttributeValue | None:
        if IS_NUMBER(self.cells[name]):
            return parse_attribute_value(self.number(name, parse_number))

        def reader(cell: str) -> AttributeValue | None:
            labels = structured_labels(cell)
            return parse_attribute_value(read_attribute(cell) if labels is None else labels)

        return self.read(name, reader)

    def field(self, name: str) -> Any:
        """The value of one of a product's text fields."""
        found = self.read(name, lambda cell: parse_field(name, self._value(name, cell)))
        return parse_field(name, None) if found is None else found

    def _value(self, name: str, cell: str) -> object:
        labels = None if name == "title" else structured_labels(cell, name in _LINKS)
        if labels is not None:
            return labels if name in _LABELS else next(iter(labels), "")
        value = self.sheet.spelled(name, self.text(name))
        if name not in _LINKS or not value or self.header(name) == name:
            return value
        # Under any header but this service's own, a cell may hold several links or a file's name.
        link = re.split(r"[\s,;|]+(?=https?://)", str(value))[0]
        if "/" in link:
            return link
        self.note(f"{self.header(name)} is not stored, as it is no full link")
        return ""


class ProductSheet:
    """A catalogue's rows, held in memory, since a variant may come long before its parent."""

    def __init__(
        self,
        columns: MatchedColumns,
        options: ImportOptions,
        finder: ProductFinder,
        findings: Findings,
        earlier_rows: Mapping[str, ProductRow],
    ) -> None:
        self.columns, self.finder, self.findings = columns, finder, findings
        self.earlier_rows = earlier_rows
        """The row of each product in the command's earlier files, by id."""
        self.rows = [
            ProductRow(self, line, self._cells(row)) for line, row in columns.table.rows(findings)
        ]
        self._has_broken_rows = findings.bad_rows > 0
        self._bad_rows: list[ProductRow] = []
        self.attributes = [name for name in columns.places if name.startswith(ATTRIBUTE)]
        self.cache: dict[tuple[object, str, str], Any] = {}
        ids = ("product_id", "parent_id", "sku")
        self.numeric_ids = {name for name in ids if are_whole_numbers(self.distinct(name))}
        self.truths = TRUTHS.with_words([*columns.layout.words, *options.words])
        self.numbers = NumberReader(lambda: self.distinct(*_NUMBERS), columns.table.usual_mark)
        self.dates = DateReader(
            lambda: self.distinct(*_DATES, "updated_at"), options.zone, options.date_order
        )

    def _cells(self, row: list[str]) -> dict[str, str]:
        return {
            name: "" if row[at] in NOT_GIVEN and name != "product_id" else row[at]
            for name, at in self.columns.places.items()
            if row[at] != ABSENT
        }

    def spelled(self, name: str, text: str) -> object:
        """A field's text as the API would take it, by the platform's spelling if it has one."""
        reader = self.columns.layout.spellings.get(name)
        if reader and (value := reader(text)) is not None:
            return value
        if name not in _LABELS:
            return text
        if self._separators[name] == "|":
            return split(text, "|")
        labels = [label.strip() for label in split(html.unescape(text), self._separators[name])]
        # Squarespace names a category by its address, such as `/kitchen/pans`.
        return [each.replace("/", ">") if each.startswith("/") else each for each in labels]

    @cached_property
    def _separators(self) -> dict[str, str]:
        """A file with this service's own `product_id` has bars, as the manual says."""
        if self.columns.header("product_id") == "product_id" and self.has_ids:
            return dict.fromkeys(_LABELS, "|")
        return {name: separator_of(self.distinct(name), name == "tags") for name in _LABELS}

    @cached_property
    def has_ids(self) -> bool:
        return not NULLS.issuperset(self._ids)

    def distinct(self, *names: str) -> Iterator[str]:
        for name in names:
            yield from dict.fromkeys([row.cells.get(name, "") for row in self.rows])

    def each[T](self, rows: Iterable[ProductRow], read: Callable[[ProductRow], T]) -> list[T]:
        """The results of `read`. A row for which it raises `Invalid` is recorded as bad."""
        values = []
        for row in rows:
            try:
                values.append(read(row))
            except Invalid as error:
                self.findings.refuse(row.line, str(error))
                self._bad_rows.append(row)
        return values

    def in_bad_rows(self) -> set[str] | None:
        """The products that the bad rows name, or None if one of those rows names none."""
        ids: set[str | None] = set()
        for row in self._bad_rows:
            try:
                product_id, sku = row.id("product_id"), row.id("sku")
            except Invalid:
                return None
            ids.add(product_id or (sku and (self.finder.id_of(sku) or sku)))
        return None if self._has_broken_rows or None in ids else set(filter(None, ids))

    def id_of(self, sku: str) -> str | None:
        """The id of the product with this SKU, in this file or else in the catalogue."""
        row = self._by_sku.get(sku)
        if row and (given := row.id("product_id")):
            return given
        # A platform's file without ids updates the products that the shop has already sent.
        is_stored = self.columns.layout.of_platform or not row
        return (self.finder.id_of(sku) if is_stored else None) or (sku if row else None)

    def stored_parent(self, product_id: str) -> str | None:
        stored = self.finder.products.get(product_id)
        return stored.parent_id if stored else None

    def has_id(self, product_id: str) -> bool:
        return product_id in self._ids or product_id in self.finder.products

    @cached_property
    def _ids(self) -> set[str]:
        return set(self.distinct("product_id"))

    @cached_property
    def _by_sku(self) -> dict[str, ProductRow]:
        skus = {}
        for row in self.rows:
            with suppress(Invalid):
                skus[row.id("sku") or ""] = row
        return skus

    @cached_property
    def php_booleans(self) -> set[str]:
        """The switches of only 1 and nothing, as PHP writes them. In these, nothing means no."""
        names = () if self.columns.layout.of_platform else SWITCHES
        return {name for name in names if set(self.distinct(name)) == {"1", ""}}
