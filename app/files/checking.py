"""The way in for files: understand their headers, check every row, and hand out the records."""

import csv
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import chain

import duckdb

from app.domain.errors import Problem
from app.domain.products import Product, ProductChange
from app.domain.users import Address
from app.files.columns.doubts import columns_to_judge, raise_doubts
from app.files.columns.matching import known_headers, understand
from app.files.customers import CUSTOMERS, read_addresses
from app.files.events.batches import Batches, RecordBatch, count_events, event_parts, paced
from app.files.events.checks import check_events
from app.files.events.fields import EventFields
from app.files.events.repeats import join_orders, settle_repeats
from app.files.events.workspace import Workspace, open_workspace
from app.files.findings import Findings
from app.files.layout import MatchedColumns
from app.files.options import ImportOptions, ignore_option
from app.files.products.changes import read_products
from app.files.products.entries import Entry
from app.files.products.finder import ProductFinder
from app.files.products.layout import CatalogueLayout
from app.files.products.sheet import ProductSheet
from app.files.readers.formats import open_tables
from app.files.readers.table import FileTable, header_key
from app.files.values.cells import ATTRIBUTE

_DISPENSABLE = ("categories", "tags", "brand", "url", "image_url", "created_at", "currency")
"""A file is still right without these fields, so a refusal offers to leave their column out."""


@dataclass
class InputFile:
    name: str
    columns: MatchedColumns
    findings: Findings = field(default_factory=Findings)
    products: Sequence[ProductChange] = ()
    in_bad_rows: set[str] | None = field(default_factory=set)
    """The products of a catalogue's skipped rows, or None if such a row names none."""
    addresses: Sequence[Address] = ()
    good_rows: int = 0
    lacks_rows: bool = False
    """Some rows could not be split into their cells."""


@contextmanager
def open_files(names: Sequence[str], options: ImportOptions) -> Iterator[list[InputFile]]:
    """The files with their headers understood. Catalogues come first, as the rest may need them."""
    known = known_headers(*options.columns.values())
    with ExitStack() as stack:
        files = []
        for name in names:
            label = "standard input" if name == "-" else name
            with _naming_file(label):
                tables = stack.enter_context(open_tables(name, known, options.header))
                files.append(InputFile(label, _first_understood(tables, options)))
        for name, header in options.columns.items():
            used = (file.columns.header(name) for file in files if file.columns.has(name))
            if header and header_key(header) not in map(header_key, used):
                raise Problem(f"--column {name}={header}: no file has such a column for {name}")
        yield sorted(
            files, key=lambda f: (f.columns.layout.of_events, f.columns.layout.needs_products)
        )


@contextmanager
def check_files(
    files: Sequence[InputFile],
    options: ImportOptions,
    stored_products: Callable[[], Iterable[Product]],
) -> Iterator[Batches]:
    """Read every row of every file, and raise if one is bad. Gives the records to store."""

    def finder() -> ProductFinder:
        """The stored products, and those of the files that have been checked so far."""
        return ProductFinder(stored_products(), chain.from_iterable(f.products for f in files))

    with ExitStack() as stack:
        _check_catalogues(files, options, finder)
        _check_customers(files, options)
        parts = [paced(iter(file.products), list) for file in files]
        by_table = {f"events_{n}": f for n, f in enumerate(files) if f.columns.layout.of_events}
        if by_table:
            with _naming_file(names := ", ".join(file.name for file in by_table.values())):
                workspace = stack.enter_context(open_workspace())
            final_finder = cache(finder)
            for table, file in by_table.items():
                with _checking(file, options):
                    _check_events(file, table, workspace, options, final_finder)
            final_finder.cache_clear()
            with _naming_file(names):
                parts += _event_parts(workspace, by_table)
        parts += [paced(iter(file.addresses), list) for file in files if file.addresses]
        yield _batches(parts)


@contextmanager
def _checking(file: InputFile, options: ImportOptions) -> Iterator[None]:
    """Ends the check of one file with a refusal, if it has bad rows that may not be skipped."""
    for line, row in enumerate(file.columns.table.titles, 1):
        if any(map(str.isalnum, "".join(row))):
            file.findings.note("left out, as it stands above the header", line)
    with _naming_file(file.name):
        yield
        _raise_faults(file, options)


def _check_catalogues(
    files: Sequence[InputFile], options: ImportOptions, finder: Callable[[], ProductFinder]
) -> None:
    earlier: dict[str, Entry] = {}
    for file in files:
        columns, findings = file.columns, file.findings
        if isinstance(columns.layout, CatalogueLayout):
            with _checking(file, options):
                raise_doubts(columns, options, columns.table)
                rows = {product_id: entry.row for product_id, entry in earlier.items()}
                sheet = ProductSheet(columns, options, finder(), findings, rows)
                file.products = read_products(sheet, columns.layout, earlier)
                file.good_rows = findings.counts["product"] = len(file.products)
                file.in_bad_rows = sheet.in_bad_rows()


def _check_customers(files: Sequence[InputFile], options: ImportOptions) -> None:
    for file in files:
        if file.columns.layout is CUSTOMERS:
            with _checking(file, options):
                file.addresses = read_addresses(file.columns, file.findings)
                file.good_rows = file.findings.counts["customer"] = len(file.addresses)


def _check_events(
    file: InputFile,
    table: str,
    workspace: Workspace,
    options: ImportOptions,
    finder: Callable[[], ProductFinder],
) -> None:
    columns, findings = file.columns, file.findings
    judged = {f"unused_{at}": at for at in columns_to_judge(columns, options)}
    workspace.load(columns.table, columns.places | judged, findings)
    file.lacks_rows = findings.bad_rows > 0
    raise_doubts(columns, options, workspace)
    EventFields(workspace, columns, options, finder, findings).make_table(table)
    check_events(workspace, table, columns, options.scale, findings)
    settle_repeats(workspace, table, findings)
    file.good_rows = workspace.one(f"SELECT count(*) FROM {table} WHERE fault IS NULL")


def _raise_faults(file: InputFile, options: ImportOptions) -> None:
    findings, columns = file.findings, file.columns
    if not findings.bad_rows or (options.skip_bad_rows and file.good_rows):
        return
    fault = findings.first_faults()[0]
    remedies = ["--skip-bad-rows"] if file.good_rows else []
    for name in columns.places:
        is_dispensable = name in _DISPENSABLE or name.startswith(ATTRIBUTE)
        if is_dispensable and fault.partition(": ")[2].startswith(f"{columns.header(name)}: "):
            remedies.append(ignore_option(columns.header(name)))
    if options.skip_bad_rows:
        fault = f"has no good row; the first is {fault}"
    if remedies:
        fault += f". Correct it, or pass {' or '.join(remedies)}"
    if findings.bad_rows > 1:
        fault += f" ({findings.bad_rows:,} rows are bad)"
    raise Problem(fault)


def _event_parts(workspace: Workspace, by_table: dict[str, InputFile]) -> list[Batches]:
    same_fields = len({frozenset(file.columns.places) for file in by_table.values()}) == 1
    join_orders(workspace, {table: file.findings for table, file in by_table.items()}, same_fields)
    for table, file in by_table.items():
        count_events(workspace, table, file.findings)
    return event_parts(workspace, by_table, any(file.lacks_rows for file in by_table.values()))


def _batches(parts: Sequence[Batches]) -> Batches:
    try:
        for part in parts:
            # At an empty batch the store ends its transaction, so that no sort holds it open.
            yield RecordBatch([], 0)
            yield from part
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise Problem(f"{error}. Free some space in TMPDIR, and run the import again") from None


def _first_understood(candidates: list[FileTable], options: ImportOptions) -> MatchedColumns:
    """Only one sheet of a workbook is read, since the others are often summaries of it."""
    problems = []
    for table in candidates:
        if rest := [other.form for other in candidates if other is not table]:
            table = replace(table, remark=f"read {table.form}, and not {' or '.join(rest)}")
        try:
            return understand(table, options)
        except Problem as problem:
            problems.append(problem)
    raise problems[0]


@contextmanager
def _naming_file(name: str) -> Iterator[None]:
    """Turns a failure into a `Problem` that names the file."""
    try:
        yield
    except UnicodeError:
        raise Problem(f"{name}: mixes encodings; save it as UTF-8. Nothing was imported.") from None
    except (Problem, OSError, EOFError, zlib.error, csv.Error, duckdb.Error) as error:
        reason = str(getattr(error, "strerror", None) or error)
        end = "" if reason.endswith("\n") else ". "
        raise Problem(f"{name}: {reason}{end}Nothing was imported.") from None
