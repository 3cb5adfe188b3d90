"""`alsobought import`: check every file whole, then store it in short transactions."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from typer import echo

from app.cli import whole_catalogue
from app.cli.stores import connect, open_store, sqlite_file
from app.dashboard.wording import counted
from app.domain.errors import Invalid, Problem, Unavailable
from app.domain.products import Product
from app.domain.records import Record
from app.files.checking import InputFile, check_files, open_files
from app.files.columns.matching import field_names
from app.files.events.batches import RecordBatch, paced
from app.files.findings import Findings
from app.files.options import ImportOptions
from app.files.platforms.general import EVENTS, PRODUCTS
from app.files.values.cells import NULLS
from app.files.values.dates import DATE_ORDERS
from app.files.values.words import VOCABULARIES
from app.settings import Settings
from app.store.apply import apply_in_turns
from app.store.reads.any_schema import products_as_stored

_MOST_REMARKS = 20
_EXAMPLE_ROWS = 200


def run(
    settings: Settings,
    names: list[str],
    *,
    dry_run: bool = False,
    skip_bad_rows: bool = False,
    timezone: str | None = None,
    date_order: str | None = None,
    columns: Sequence[str] = (),
    ignored: Sequence[str] = (),
    words: Sequence[str] = (),
    header: str | None = None,
    is_whole: bool = False,
    is_confirmed: bool = False,
) -> None:
    if date_order not in (None, *DATE_ORDERS):
        raise Invalid(f"give {' or '.join(DATE_ORDERS)}", "--date-order")
    options = ImportOptions(
        counted_statuses=settings.woocommerce_statuses,
        scale=settings.scale,
        zone=settings.timezone if timezone is None else _parse_zone(timezone),
        date_order=date_order,
        skip_bad_rows=skip_bad_rows,
        columns=dict(map(_parse_column, columns)),
        ignored=ignored,
        words=list(map(_parse_map, words)),
        header=[name.strip() for name in header.split(",")] if header else (),
    )
    with _rare_garbage_collection(), open_files(names, options) as files, ExitStack() as stack:
        if dry_run:
            for file in files:
                _show_columns(file, options)
        with _progress("Checking", None):
            checking = check_files(files, options, partial(_stored_products, settings))
            batches = stack.enter_context(checking)
        difference = None
        if is_whole:
            difference = whole_catalogue.difference_of(files, _stored_products(settings))
            if difference.needs_consent and not (dry_run or is_confirmed):
                whole_catalogue.ask(difference)
            # These come last, so that an import that is stopped has taken nothing off sale early.
            batches = chain(batches, paced(difference.changes(), list))
        left_out = 0 if dry_run else _store(settings, files, batches)
    for file in files:
        _show_findings(file, dry_run)
    if difference:
        whole_catalogue.show(difference, dry_run)
    if left_out:
        echo(
            f"Ignored {counted(left_out, 'record')}. Each is an event of user 0, or was erased, "
            "cancelled or removed since, or is a return with no earlier purchase."
        )
    if dry_run:
        echo("Nothing was written.")


def _parse_column(option: str) -> tuple[str, str]:
    name, equals, header = (part.strip() for part in option.partition("="))
    if not equals or name not in field_names():
        names = ", ".join({**EVENTS.headers, **PRODUCTS.headers})
        raise Problem(f"--column {option}: give NAME=HEADER, where NAME is one of {names}")
    return name, header


def _parse_map(option: str) -> tuple[str, str]:
    word, equals, meaning = option.rpartition("=")
    if not equals or not any(vocabulary.knows(meaning) for vocabulary in VOCABULARIES):
        meanings = ", ".join(word for vocabulary in VOCABULARIES for word in vocabulary.usual)
        raise Problem(f"--map {option}: give WORD=MEANING, where MEANING is one of {meanings}")
    return word, meaning


def _parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError, ValueError, OSError:
        raise Invalid(f"{name!r} is not a zone such as Europe/Berlin", "--timezone") from None


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """An import makes millions of objects with no cycles, so collecting garbage often is wasted."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@contextmanager
def _progress(action: str, total: int | None) -> Iterator[Callable[[int], None]]:
    console = Console(stderr=True)
    parts = TextColumn(action), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*parts, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(action, total=total))


def _stored_products(settings: Settings) -> Iterator[Product]:
    """Checking a file neither creates a store nor migrates one."""
    file = sqlite_file(settings)
    if file is None or file.exists():
        with connect(settings, makes_data_dir=False) as database:
            yield from products_as_stored(database)


def _store(settings: Settings, files: Sequence[InputFile], batches: Iterator[RecordBatch]) -> int:
    """Returns how many records the store ignored."""

    def records() -> Iterator[Sequence[Record]]:
        for batch in batches:
            yield batch.records
            advance(batch.rows)

    rows = sum(file.good_rows for file in files)
    with open_store(settings) as database, _progress("Storing", rows) as advance:
        try:
            return apply_in_turns(database, records())
        except Unavailable as error:
            raise Problem(
                f"{error}. Part of the import may be stored: run it again, and nothing counts twice"
            ) from None


def _show_columns(file: InputFile, options: ImportOptions) -> None:
    columns = file.columns
    echo(f"{file.name}: {columns.layout.name}, in {columns.table.form}")
    rows = [row for _, row in islice(columns.table.rows(Findings()), _EXAMPLE_ROWS)]
    for name, at in columns.places.items():
        # No example may be an e-mail address, because the output can end up in a log.
        cells = (row[at] for row in rows if row[at] not in NULLS and "@" not in row[at])
        example = next(filter(str.isprintable, cells), "")
        example = f"such as {example[:40]}" if example and name != "email" else ""
        echo(f"  {name:<13} <- {columns.header(name):<24} {example}".rstrip())
    _show_unused(file)
    if "timestamp" in columns.places:
        echo(f"  times without an offset are in {options.zone}")


def _show_unused(file: InputFile) -> None:
    columns = file.columns
    headers = enumerate(map(str.strip, columns.table.header))
    unused = [
        header or f"column {at + 1}" for at, header in headers if at not in columns.places.values()
    ]
    if unused:
        echo(f"  ignored: {', '.join(unused)}")


def _show_findings(file: InputFile, dry_run: bool) -> None:
    findings, columns = file.findings, file.columns
    counts = [counted(count, name) for name, count in findings.counts.items() if count]
    verb = "would import" if dry_run else "imported"
    echo(f"{file.name}: {verb} {', '.join(counts) or 'nothing'}")
    if not dry_run:
        if columns.layout.of_platform:
            echo(f"  read as {columns.layout.name}")
        _show_unused(file)
    if columns.layout.of_events and "timestamp" not in columns.places:
        echo("  no column of dates was found, so this is undated history")
    if file.addresses:
        echo("  only the hash of an address is kept, and only for a customer who has a history")
    if columns.table.remark:
        echo(f"  {columns.table.remark}", err=True)
    notes = sorted(findings.notes.items(), key=lambda note: -note[1][1])
    for remark, (line, count) in notes[:_MOST_REMARKS]:
        echo(f"  {counted(count, 'row')} (first on line {line}): {remark}", err=True)
    if rest := sum(count for _, (_, count) in notes[_MOST_REMARKS:]):
        echo(f"  {counted(rest, 'row')} with other remarks", err=True)
    if findings.bad_rows:
        echo(f"  skipped {counted(findings.bad_rows, 'bad row')}", err=True)
        for fault in findings.first_faults():
            echo(f"    {fault}", err=True)
