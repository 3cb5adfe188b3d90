"""`alsobought export`: CSV that a spreadsheet shows as text and `import` reads back."""

import csv
import sys
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path

from app.cli.stores import open_store
from app.settings import Settings
from app.store.catalogue import read_products
from app.store.scans import all_events


def write_csv(header: Sequence[str], rows: Iterable[Sequence[object]], output: Path | None) -> None:
    with (
        output.open("w", encoding="utf-8", newline="") if output else nullcontext(sys.stdout) as out
    ):
        writer = csv.writer(out)
        writer.writerow(header)
        writer.writerows(rows)


def events(settings: Settings, output: Path | None) -> None:
    header = [
        "user_id",
        "product_id",
        "type",
        "rating",
        "quantity",
        "price",
        "timestamp",
        "order_id",
        "event_id",
    ]
    rows = (
        (
            e.user_id,
            e.product_id,
            e.kind.label,
            e.rating,
            e.quantity,
            e.price,
            e.at,
            e.order_id,
            e.event_id,
        )
        for e in all_events(open_store(settings))
    )
    write_csv(header, rows, output)


def products(settings: Settings, output: Path | None) -> None:
    rows = (
        (p.product_id, p.title, "|".join(p.categories), p.price)
        for p in read_products(open_store(settings))
        if not p.deleted
    )
    write_csv(["product_id", "title", "categories", "price"], rows, output)
