"""Stops an import where an unused or a guessed column could change what the rows mean."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from app.domain.errors import Problem
from app.domain.values import NOBODY, shown
from app.files.columns import clues
from app.files.columns.clues import Clue, Values
from app.files.layout import MatchedColumns, keys_of, words_of
from app.files.options import ImportOptions, column_option, ignore_option
from app.files.platforms.general import EVENTS, PRODUCTS
from app.files.products.sheet import SWITCHES
from app.files.readers.table import header_key
from app.files.values.cells import NOT_GIVEN, NULLS
from app.files.values.numbers import as_number
from app.files.values.words import word_key

MOST_LISTED = 3
"""How many columns one doubt names."""
_NOT_SET = {"", "0", "no", "n", "false", "none", "na"}


class WholeColumns(Protocol):
    """Facts about a whole column: from memory for a catalogue, and from DuckDB for events."""

    def distinct(self, place: int) -> set[str]: ...

    def is_unique(self, place: int) -> bool: ...


class _Suspect(NamedTuple):
    """An unused column that may hold a field."""

    header: str
    values: Values
    is_named: bool
    """Its header gave the clue, and not only its values."""


def raise_doubts(columns: MatchedColumns, options: ImportOptions, whole: WholeColumns) -> None:
    doubts = [*_of_unused(columns, options, whole), *_of_used(columns, options, whole)]
    if doubts:
        raise Problem("is in doubt:\n" + "".join(f"  {doubt}\n" for doubt in doubts))


def columns_to_judge(columns: MatchedColumns, options: ImportOptions) -> dict[int, str]:
    """The headers of the unused columns that are neither ignored nor harmless, by position."""
    ignored = set(map(header_key, options.ignored))
    for layout in columns.layout, PRODUCTS:
        left_out = options.left_out & layout.headers.keys()
        ignored.update(keys_of(*(layout.headers[name] for name in left_out)))
    return {
        at: header
        for at, header in enumerate(map(str.strip, columns.table.header))
        if header and at not in columns.places.values()
        if header_key(header) not in ignored and "*" not in options.ignored
        if not _is_harmless(columns, header) or _essentials_named(columns, header)
    }


def _is_harmless(columns: MatchedColumns, header: str) -> bool:
    return columns.layout.is_harmless(header) or bool(clues.IS_HARMLESS(words_of(header)))


def _lacking(columns: MatchedColumns, *possible: Clue) -> list[Clue]:
    """The clues whose field the file still lacks."""
    return [clue for clue in possible if not columns.has(clue.field, *clue.settled_by)]


def _essentials_named(columns: MatchedColumns, header: str) -> list[Clue]:
    """The clues to a missing price, title or date of a sale that this header gives."""
    wanted = [clues.PRICE] if columns.layout.of_events else [clues.PRICE, clues.TITLE]
    if columns.has("sale_price", "discount", "discount_percent"):
        wanted += clues.SALE_START, clues.SALE_END
    return [clue for clue in _lacking(columns, *wanted) if clue.is_named_by(header)]


def _open_clues(columns: MatchedColumns, options: ImportOptions, has_guests: bool) -> list[Clue]:
    """The clues to the fields that the layout can use, and that no column or option settles."""
    if columns.layout.of_events:
        possible, usable = [*clues.OF_EVENTS], {*columns.layout.headers}
    else:
        possible, usable = [*clues.OF_PRODUCTS], {*columns.layout.headers, *PRODUCTS.headers}
    if has_guests:
        possible.append(clues.OF_GUESTS)
    return [
        clue
        for clue in _lacking(columns, *possible)
        if clue.field in usable and options.left_out.isdisjoint((clue.field, *clue.settled_by))
    ]


def _suspects(
    columns: MatchedColumns, options: ImportOptions, whole: WholeColumns
) -> Iterator[tuple[Clue, _Suspect]]:
    """Each unused column that may hold a field, with its likeliest clue."""
    judged = columns_to_judge(columns, options)
    users = whole.distinct(columns.places["user_id"]) if judged and columns.has("user_id") else ()
    open_clues = _open_clues(columns, options, has_guests=not {*NULLS, NOBODY}.isdisjoint(users))
    for at, header in judged.items():
        cells = whole.distinct(at)
        values = {cell.strip() for cell in cells} - NULLS - NOT_GIVEN
        if not values:
            continue
        named = [clue for clue in _essentials_named(columns, header) if clue.reads(values)]
        fitting = []
        if not _is_harmless(columns, header):
            named += [clue for clue in open_clues if clue.is_named_by(header)]
            if clues.PARENT in open_clues and _names_parents(columns, whole, at, values):
                fitting.append(clues.PARENT)
            # A flag that is off for every product does not say which products are sold.
            if columns.layout.of_events or len(cells) > 1 or whole.is_unique(at):
                fitting += [clue for clue in open_clues if clue.fits(values)]
            if _dates_only_sales(columns, at, values):
                fitting += _lacking(columns, clues.SALE_END, clues.SALE_START)
        found = [clue for clue in named + fitting if clue.field not in options.left_out]
        # E-mail addresses must not be offered as ids, whatever the header calls them.
        best = min(found, key=lambda clue: clue.field != "email", default=None)
        if best and not _changes_nothing(best, columns, cells, values):
            yield best, _Suspect(header, values, is_named=any(clue in named for clue in found))


def _changes_nothing(clue: Clue, columns: MatchedColumns, cells: set[str], values: Values) -> bool:
    if clue.field in ("cancelled", "hidden"):
        return {*map(word_key, values)} <= _NOT_SET
    if clue.field == "payment_status" and not clue.reads(values):
        # A payment's date or amount matters only where some order lacks it. Even then a status is
        # the better guide, since an order that is paid on delivery has no payment yet.
        has_gaps = not NULLS.isdisjoint(cells) or 0 in map(as_number, values)
        return not has_gaps or columns.has(*clues.STATUS_FIELDS)
    return False


def _names_parents(columns: MatchedColumns, whole: WholeColumns, at: int, values: Values) -> bool:
    """Whether a column holds the ids of other products, which name no product in turn."""
    id_at = columns.places.get("product_id", columns.places.get("sku", at))
    values = values - {"0"}
    are_small = all(value.isdigit() and len(value) < 3 for value in values)
    if are_small or not values <= whole.distinct(id_at):  # Small numbers match ids by chance.
        return False
    pairs = columns.table.pairs(id_at, at)
    variants = {own for own, named in pairs if named in values and named != own}
    return bool(variants) and variants.isdisjoint(values)


def _dates_only_sales(columns: MatchedColumns, at: int, values: Values) -> bool:
    """Whether a column has dates only in rows with a sale price, and some row has neither."""
    if not columns.has("sale_price") or not clues.are_dates(values):
        return False
    pairs = columns.table.pairs(at, columns.places["sale_price"])
    days_without_sale = {day for day, price in pairs if price in NULLS}
    return bool(days_without_sale) and days_without_sale <= NULLS


def _of_unused(
    columns: MatchedColumns, options: ImportOptions, whole: WholeColumns
) -> Iterator[str]:
    """One doubt for each clue, with the likeliest column first."""
    found: dict[Clue, list[_Suspect]] = {}
    for clue, suspect in _suspects(columns, options, whole):
        found.setdefault(clue, []).append(suspect)
    has_availability = not columns.layout.of_events and columns.has(*SWITCHES, "stock", "hidden")
    for clue, suspects in found.items():
        # Many columns that only look like the availability are the shop's own flags.
        if has_availability and sum(not each.is_named for each in suspects) > MOST_LISTED:
            suspects = [each for each in suspects if each.is_named]
        suspects.sort(key=lambda each: (not clue.reads(each.values), not each.is_named))
        if suspects:
            yield _doubt(clue, suspects)


def _doubt(clue: Clue, suspects: list[_Suspect]) -> str:
    first, headers = suspects[0], [each.header for each in suspects]
    doubt = f"The column {shown(first.header)} may {clue.role}"
    if others := headers[1:MOST_LISTED]:
        doubt += f", and so may {', '.join(map(shown, others))}"
    if len(headers) > MOST_LISTED:
        doubt += f" and {len(headers) - MOST_LISTED} more"
        headers = ["*"]
    ignore = " ".join(map(ignore_option, headers))
    if not clue.reads(first.values):
        example = shown(min(first.values))
        return f"{doubt}, but {example} cannot be read so. Correct the column, or pass {ignore}."
    use = column_option(clue.field, first.header)
    if clue is clues.SALE_END and not first.is_named:
        start = column_option("sale_starts", first.header)
        return f"{doubt}. Pass {use} if it does, {start} if it says when one starts, or {ignore}."
    return f"{doubt}. Pass {use} to use it, or {ignore}."


def _of_used(columns: MatchedColumns, options: ImportOptions, whole: WholeColumns) -> Iterator[str]:
    if columns.layout.of_platform:
        return
    guessed = columns.places.keys() - options.columns.keys()
    chosen = columns.header("product_id")
    for rival in _rivals_for_product(columns, options, whole) if "product_id" in guessed else ():
        is_sku = rival == columns.header("sku")
        other = ignore_option(chosen) if is_sku else column_option("product_id", rival)
        yield (
            f"Both {shown(chosen)} and {shown(rival)} could name the product. "
            f"Pass {column_option('product_id', chosen)}, or {other}."
        )
    if "user_id" in guessed and columns.has_vague_header("user_id"):
        header, users = columns.header("user_id"), whole.distinct(columns.places["user_id"])
        if clues.are_names({user for user in users - NULLS if "@" not in user}):
            other = ", or --column user_id= to leave them out" if columns.has("order_id") else ""
            yield (
                f"The column {shown(header)} seems to hold people's names, which would be stored "
                f"as they are. Pass {column_option('user_id', header)} to allow that{other}."
            )
    if columns.has("rating") and columns.has("quantity") and not columns.has("type"):
        yield (
            f"The rows could be ratings ({shown(columns.header('rating'))}) or purchases "
            f"({shown(columns.header('quantity'))}). Pass --column quantity= for ratings, or "
            "--column rating= for purchases."
        )


def _rivals_for_product(
    columns: MatchedColumns, options: ImportOptions, whole: WholeColumns
) -> Iterator[str]:
    """The headers of other filled columns that could be the product's id."""
    places, chosen = columns.places, header_key(columns.header("product_id"))
    if chosen in ("productid", "idproduct", "id", "handleid"):
        return
    keys = set(keys_of(EVENTS.headers["product_id"])) - {"product", "item"}
    for at, header in columns_to_judge(columns, options).items():
        if header_key(header) in keys and whole.distinct(at) - NULLS:
            yield header
    if columns.layout.of_events and "sku" in places and whole.distinct(places["sku"]) - NULLS:
        # An "Item ID" that never repeats may number the lines, and a "Product" may be a title.
        numbers_lines = "item" in chosen and whole.is_unique(places["product_id"])
        if chosen in ("product", "item") or numbers_lines:
            yield columns.header("sku")
