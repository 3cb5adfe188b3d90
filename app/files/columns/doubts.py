"""Stops an import where a column that is not used could change what the rows mean."""

from collections.abc import Iterator
from shlex import quote
from typing import NamedTuple, Protocol

from app.domain.errors import Problem
from app.domain.values import NOBODY, shown
from app.files.columns import clues
from app.files.columns.clues import Clue, Values
from app.files.columns.layout import Layout, MatchedColumns, keys_of, words_of
from app.files.options import ImportOptions
from app.files.platforms.general import EVENTS, PRODUCTS
from app.files.readers.table import header_key
from app.files.values.cells import NOT_GIVEN, NULLS
from app.files.values.numbers import as_number
from app.files.values.words import word_key

MOST_LISTED = 3
"""So many columns are named for one field. More that merely look like it are a shop's flags."""
_AVAILABILITY = {"available", "published", "status", "visibility", "in_stock", "stock", "hidden"}


class WholeColumns(Protocol):
    """What every row of a file says about a column, by its position."""

    def distinct(self, place: int) -> set[str]: ...

    def is_unique(self, place: int) -> bool: ...


class _Suspect(NamedTuple):
    header: str
    values: Values
    is_named: bool
    """Its name gave the clue, and not only its values."""


def raise_doubts(columns: MatchedColumns, options: ImportOptions, whole: WholeColumns) -> None:
    doubts = [*_of_unused(columns, options, whole), *_of_used(columns, options, whole)]
    if doubts:
        raise Problem("is in doubt:\n" + "".join(f"  {doubt}\n" for doubt in doubts))


def columns_to_judge(columns: MatchedColumns, options: ImportOptions) -> dict[int, str]:
    """The unused columns that neither the options nor their own names clear, by position."""
    ignored = set(map(header_key, options.ignored))
    for layout in columns.layout, PRODUCTS:
        left_out = (name for name in layout.headers if options.columns.get(name) == "")
        ignored.update(key for name in left_out for key in keys_of(layout.headers[name]))
    return {
        at: header
        for at, header in columns.unused().items()
        if header_key(header) not in ignored and "*" not in options.ignored
        if not _is_harmless(columns.layout, header) or _sought(columns, header)
    }


def _is_harmless(layout: Layout, header: str) -> bool:
    return layout.is_harmless(header) or bool(clues.IS_HARMLESS(words_of(header)))


def _is_open(clue: Clue, columns: MatchedColumns) -> bool:
    return columns.places.keys().isdisjoint((clue.field, *clue.settled_by))


def _sought(columns: MatchedColumns, header: str) -> list[Clue]:
    """The fields that the file lacks and this header names. They are sought in any column."""
    wanted = [clues.PRICE] if columns.layout.of_events else [clues.PRICE, clues.TITLE]
    if not columns.places.keys().isdisjoint(("sale_price", "discount", "discount_percent")):
        wanted += clues.SALE_START, clues.SALE_END
    return [clue for clue in wanted if _is_open(clue, columns) and clue.is_named_by(header)]


def _suspects(
    columns: MatchedColumns, options: ImportOptions, whole: WholeColumns
) -> Iterator[tuple[Clue, _Suspect]]:
    places, is_events = columns.places, columns.layout.of_events
    judged = columns_to_judge(columns, options)
    possible: tuple[Clue, ...] = clues.OF_EVENTS if is_events else clues.OF_PRODUCTS
    if judged and "user_id" in places and whole.distinct(places["user_id"]) & {*NULLS, NOBODY}:
        possible = (*possible, clues.OF_GUESTS)
    left_out = {name for name, header in options.columns.items() if not header}
    usable = {*columns.layout.headers, *(() if is_events else PRODUCTS.headers)}
    open_clues = [
        clue
        for clue in possible
        if clue.field in usable and _is_open(clue, columns)
        if left_out.isdisjoint((clue.field, *clue.settled_by))
    ]
    for at, header in judged.items():
        cells = whole.distinct(at)
        values = {cell.strip() for cell in cells} - NULLS - NOT_GIVEN
        if not values:
            continue
        named = [c for c in _sought(columns, header) if c.field not in left_out and c.reads(values)]
        fitting = []
        if not _is_harmless(columns.layout, header):
            named += [clue for clue in open_clues if clue.is_named_by(header)]
            # A flag that is off for every product does not say which of them are sold.
            if is_events or len(cells) > 1 or whole.is_unique(at):
                fitting = [clue for clue in open_clues if clue.fits(values)]
            if clues.PARENT in open_clues and _names_parents(columns, whole, at, values):
                fitting.insert(0, clues.PARENT)
            if _dates_only_sales(columns, at, values):
                ends = (
                    clue for clue in (clues.SALE_END, clues.SALE_START) if _is_open(clue, columns)
                )
                fitting += [clue for clue in ends if clue.field not in left_out]
        # Addresses must not be offered as ids, whatever the header calls them.
        ranked = sorted(named + fitting, key=lambda clue: clue.field != "email")
        if ranked and not _changes_nothing(ranked[0], columns, cells, values):
            yield ranked[0], _Suspect(header, values, bool(named))


def _changes_nothing(clue: Clue, columns: MatchedColumns, cells: set[str], values: Values) -> bool:
    if clue.field in ("cancelled", "hidden"):
        return {*map(word_key, values)} <= clues.NOTHING
    if clue.field == "payment_status" and not clue.reads(values):
        # The date or amount of a payment tells only by a gap, and a status knows better: an order
        # that is paid on delivery has neither yet.
        has_gaps = not NULLS.isdisjoint(cells) or 0 in map(as_number, values)
        return not has_gaps or not columns.places.keys().isdisjoint(clues.STATUS_FIELDS)
    return False


def _names_parents(columns: MatchedColumns, whole: WholeColumns, at: int, values: Values) -> bool:
    """Whether a column, in whatever language, names products that name no other in turn.

    Small numbers would by chance, as they are often ids too.
    """
    key = columns.places.get("product_id", columns.places.get("sku", at))
    values = values - {"0"}
    if all(value.isdigit() and len(value) < 3 for value in values) or not values <= whole.distinct(
        key
    ):
        return False
    pairs = zip(columns.table.cells(key), columns.table.cells(at), strict=True)
    variants = {own for own, named in pairs if named in values and named != own}
    return bool(variants) and variants.isdisjoint(values)


def _dates_only_sales(columns: MatchedColumns, at: int, values: Values) -> bool:
    """Whether a column, in whatever language, has dates only beside a sale price."""
    sale = columns.places.get("sale_price")
    if sale is None or not clues.are_dates(values):
        return False
    pairs = zip(columns.table.cells(at), columns.table.cells(sale), strict=True)
    filled = {(day not in NULLS, price not in NULLS) for day, price in pairs}
    return (True, False) not in filled and (False, False) in filled


def _of_unused(
    columns: MatchedColumns, options: ImportOptions, whole: WholeColumns
) -> Iterator[str]:
    """One doubt for each field, with the likeliest column first."""
    found: dict[Clue, list[_Suspect]] = {}
    for clue, suspect in _suspects(columns, options, whole):
        found.setdefault(clue, []).append(suspect)
    for clue, suspects in found.items():
        is_told = not columns.layout.of_events and columns.places.keys() & _AVAILABILITY
        if is_told and sum(not each.is_named for each in suspects) > MOST_LISTED:
            suspects = [each for each in suspects if each.is_named]
        suspects.sort(key=lambda each: (not clue.reads(each.values), not each.is_named))
        if suspects:
            yield _doubt(clue, suspects)


def _doubt(clue: Clue, suspects: list[_Suspect]) -> str:
    headers = [each.header for each in suspects]
    doubt = f"The column {shown(headers[0])} may {clue.role}"
    if others := headers[1:]:
        more = len(headers) - MOST_LISTED
        doubt += f", and so may {', '.join(map(shown, others[: MOST_LISTED - 1]))}"
        doubt += f" and {more} more" * (more > 0)
    ignore = " ".join(
        f"--ignore {quote(each)}" for each in (headers if len(headers) <= MOST_LISTED else "*")
    )
    if not clue.reads(suspects[0].values):
        example = shown(min(suspects[0].values))
        return f"{doubt}, but {example} cannot be read so. Correct the column, or pass {ignore}."
    use = f"--column {quote(f'{clue.field}={headers[0]}')}"
    if clue is clues.SALE_END and not suspects[0].is_named:
        start = f"--column {quote(f'sale_starts={headers[0]}')}"
        return f"{doubt}. Pass {use} if it does, {start} if it says when one starts, or {ignore}."
    return f"{doubt}. Pass {use} to use it, or {ignore}."


def _of_used(columns: MatchedColumns, options: ImportOptions, whole: WholeColumns) -> Iterator[str]:
    places = columns.places
    if columns.layout.of_platform:
        return
    if "product_id" in places and "product_id" not in options.columns:
        for rival in _rivals_for_product(columns, options, whole):
            chosen = columns.header("product_id")
            by_sku = rival == columns.header("sku")
            yield (
                f"Both {shown(chosen)} and {shown(rival)} could name the product. Pass --column "
                f"{quote(f'product_id={chosen}')}, or "
                + (
                    f"--ignore {quote(chosen)}."
                    if by_sku
                    else f"--column {quote(f'product_id={rival}')}."
                )
            )
    if "user_id" in places.keys() - options.columns.keys() and columns.has_vague_header("user_id"):
        header = columns.header("user_id")
        if clues.are_names({c for c in whole.distinct(places["user_id"]) - NULLS if "@" not in c}):
            yield (
                f"The column {shown(header)} seems to hold people's names, which would be stored "
                f"as they are. Pass --column {quote(f'user_id={header}')} to allow that"
                + ", or --column user_id= to leave them out" * ("order_id" in places)
                + "."
            )
    if {"rating", "quantity"} <= places.keys() and "type" not in places:
        yield (
            f"The rows could be ratings ({shown(columns.header('rating'))}) or purchases "
            f"({shown(columns.header('quantity'))}). Pass --column quantity= for ratings, or "
            "--column rating= for purchases."
        )


def _rivals_for_product(
    columns: MatchedColumns, options: ImportOptions, whole: WholeColumns
) -> Iterator[str]:
    chosen = header_key(columns.header("product_id"))
    if chosen in ("productid", "idproduct", "id", "handleid"):
        return
    names = keys_of(EVENTS.headers["product_id"])
    for at, header in columns_to_judge(columns, options).items():
        if header_key(header) in {*names} - {"product", "item"} and whole.distinct(at) - NULLS:
            yield header
    places = columns.places
    if columns.layout.of_events and "sku" in places and whole.distinct(places["sku"]) - NULLS:
        # An "Item ID" that never repeats may number the lines, and a "Product" may be its name.
        numbers_lines = "item" in chosen and whole.is_unique(places["product_id"])
        if chosen in ("product", "item") or numbers_lines:
            yield columns.header("sku")
