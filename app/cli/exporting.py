"""`alsobought export`: CSV that stays text in a spreadsheet, and that `import` reads back."""

import csv
import io
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from app.cli.stores import open_store
from app.domain.errors import Problem
from app.files.export import EVENT_HEADER, cell, event_rows, product_table
from app.settings import Settings
from app.store.reads.catalogue import read_products
from app.store.reads.scans import all_events


def events(settings: Settings, output: Path | None) -> None:
    with open_store(settings) as database:
        write_csv(EVENT_HEADER, event_rows(all_events(database)), output)


def products(settings: Settings, output: Path | None) -> None:
    with open_store(settings) as database:
        header, rows = product_table(read_products(database))
    write_csv(header, rows, output)


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], output: Path | None) -> None:
    """UTF-8 whatever the locale, to `output` or else to standard output."""
    if output is None or str(output) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        _write(header, rows, sys.stdout)
        return
    try:
        with output.open("w", encoding="utf-8", newline="") as file:
            _write(header, rows, file)
    except OSError as error:
        raise Problem(f"cannot write {output}: {error.strerror}") from None


def _write(header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(header)
    writer.writerows(map(cell, row) for row in rows)
    file.flush()
