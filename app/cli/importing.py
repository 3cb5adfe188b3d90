"""`alsobought import`: check whole files, then store them in short transactions."""

import csv
import gzip
from collections import Counter
from zoneinfo import ZoneInfo

from msgspec import structs

from app.cli.stores import open_store
from app.domain.errors import Invalid
from app.domain.events import Event, Kind, check, derived_id, gather, parse_kind
from app.domain.products import FIELDS, ProductChange, parse_field
from app.domain.records import Record
from app.domain.values import guest_id, parse_amount, parse_id, parse_number, parse_time
from app.settings import Settings
from app.store.apply import apply_in_turns


def run(
    settings: Settings,
    files: list[str],
    *,
    dry_run: bool,
    skip_bad_rows: bool,
    timezone: str | None,
    columns: list[str],
    date_order: str | None,
) -> None:
    zone = ZoneInfo(timezone) if timezone else settings.timezone
    for name in files:
        records = _read(name, zone, settings)
        if not dry_run:
            batches = (records[at : at + 2_000] for at in range(0, len(records), 2_000))
            apply_in_turns(open_store(settings), batches)
        print(f"{name}: {len(records):,} records")


def _read(name: str, zone: ZoneInfo, settings: Settings) -> list[Record]:
    products: list[Record] = []
    events: list[Event] = []
    repeats: Counter[str] = Counter()
    with (gzip.open if name.endswith(".gz") else open)(name, "rt", encoding="utf-8-sig") as text:
        reader = csv.DictReader(text)
        for row in reader:
            try:
                if not row.keys() & {"user_id", "email", "order_id"}:
                    products.append(_product(row))
                    continue
                event = check(_event(row, zone), settings.scale)
            except Invalid as error:
                raise Invalid(f"{name}, line {reader.line_num}: {error}") from None
            if event.at is event.order_id is event.event_id is event.rating is None:
                repeats[key := derived_id(event)] += 1
                event = structs.replace(event, event_id=derived_id(event, repeats[key] - 1))
            events.append(event)
    return [*products, *gather(events, whole=True)]


def _product(row: dict[str, str]) -> ProductChange:
    fields = {
        name: parse_field(name, cell.split("|") if name in ("categories", "tags") else cell)
        for name, cell in row.items()
        if name in FIELDS
    }
    return ProductChange(parse_id(row.get("product_id", "")), fields)


def _event(cells: dict[str, str], zone: ZoneInfo) -> Event:
    row = {name: cell for name, cell in cells.items() if cell}
    usual = Kind.RATING if "rating" in cells else Kind.PURCHASE
    return Event(
        row.get("user_id") or (guest_id(row["email"]) if "email" in row else None),
        parse_id(row.get("product_id", "")),
        parse_kind(row["type"]) if "type" in row else usual,
        parse_time(row.get("timestamp"), zone),
        parse_number(row["rating"]) if "rating" in row else None,
        parse_amount(row["quantity"]) if "quantity" in row else None,
        parse_amount(row["price"]) if "price" in row else None,
        row.get("order_id"),
        row.get("event_id"),
    )
