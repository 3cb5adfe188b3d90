"""Turns the cells of an event file into the table that `conditions.py` describes."""

import re
import time
from collections.abc import Callable
from functools import cache, partial

import msgspec

from app.domain.errors import Invalid
from app.domain.events import Kind
from app.domain.money import parse_currency
from app.domain.values import LONGEST_ID, NOBODY, guest_id, parse_id, parse_number, shown
from app.files.events.lookups import Lookups
from app.files.events.workspace import IS_EMPTY, Workspace
from app.files.findings import Findings
from app.files.layout import MatchedColumns
from app.files.options import ImportOptions, column_option
from app.files.platforms.woocommerce_webhooks import is_counted
from app.files.products.finder import ProductFinder
from app.files.values.cells import NOT_GIVEN, NULLS, WHOLE_NUMBER, read_id, read_text
from app.files.values.dates import DateReader
from app.files.values.numbers import NumberReader
from app.files.values.words import STATUSES, TRUTHS, TYPES, RowType, word_key

# An id that `read_id` would return unchanged.
_IS_PLAIN_ID = (
    rf"strlen({{0}}) BETWEEN 1 AND {LONGEST_ID} "
    r"AND NOT regexp_matches({0}, '^[\s'']|\s$|[+\\\x00]|^(NULL|__EMPTY__VALUE__)$')"
)
_NO_CUSTOMER = ", ".join(f"'{mark}'" for mark in sorted(NOT_GIVEN))
_ORDER_STATUSES = ("order_status", "payment_status", "cancelled")
_UNKNOWN_PRODUCT = (
    "no one product in the catalogue has this SKU or title, so that is kept as the id; "
    "import the products first if they are still sold"
)


class EventFields:
    """Writes the SQL for each field of an event, from the cells that the workspace has loaded."""

    def __init__(
        self,
        workspace: Workspace,
        columns: MatchedColumns,
        options: ImportOptions,
        finder: Callable[[], ProductFinder],
        findings: Findings,
    ) -> None:
        self._columns, self._options, self._finder = columns, options, finder
        self._workspace, self._findings = workspace, findings
        self._lookups = Lookups(workspace, columns, findings)
        self._has = columns.has

    def make_table(self, table: str) -> None:
        read, (user, email_hash), product = self._lookups.read, self._user(), self._product()
        every_number = partial(self._lookups.distinct, "price", "quantity", "rating")
        numbers = NumberReader(every_number, self._columns.table.usual_mark)
        number = partial(numbers.read, parse=parse_number)
        rating, quantity = (read(name, "DOUBLE", number) for name in ("rating", "quantity"))
        price = read("price", "DOUBLE", _unless_empty(number))
        row_type = self._type()
        is_negative = f"{row_type} = {Kind.PURCHASE:d} AND {quantity} < 0"
        is_return = f"({row_type} = {RowType.RETURN:d} OR {is_negative})"
        order_counts = " AND ".join(map(self._counts, _ORDER_STATUSES))
        stated = [f"NOT {IS_EMPTY.format(name)}" for name in _ORDER_STATUSES if self._has(name)]
        order, visitor = self._id("order_id"), f"nullif({self._id('visitor_id')}, '{NOBODY}')"
        listed = self._id("recommendation_id")
        if self._has("visitor_id"):  # A guest who browses is known by nothing else.
            known = f"coalesce(nullif({user}, '{NOBODY}'), {visitor}, {user})"
            user = f"if(coalesce({order}, {listed}) IS NULL, {known}, {user})"
        fields = f"""
            {user} AS user_id, {product} AS product_id, {self._time()} AS "at",
            greatest({row_type}, {Kind.PURCHASE:d}) AS kind, {rating} AS rating,
            if({is_return}, abs(coalesce({quantity}, 1)), {quantity}) AS quantity,
            if({is_return}, NULL, {price}) AS price,
            {read("currency", "VARCHAR", _unless_empty(parse_currency))} AS currency,
            {order} AS order_id, {self._id("event_id")} AS event_id, {visitor} AS visitor_id,
            {listed} AS recommendation_id, {is_return} IS TRUE AS is_return,
            NOT {self._counts("status")} AS line_is_void, NOT ({order_counts}) AS order_is_void,
            {" OR ".join(stated) or "false"} AS has_status, {self._variant()} AS variant,
            {self._has_clock()} AS has_clock, {email_hash} AS email_hash,
            {read("repeat", "INTEGER", _unless_empty(_repeat))} AS repeat
        """
        self._workspace.run(f"""
            CREATE TABLE {table} AS SELECT line, {fields},
                coalesce({", ".join([*self._lookups.faults, "NULL::VARCHAR"])}) AS fault
            FROM cells {" ".join(self._lookups.joins)}
            WHERE {row_type} IS DISTINCT FROM {RowType.SKIP:d};
            DROP TABLE texts
        """)

    def _id_cell(self, name: str) -> str:
        """Among ids that are all numbers `17850.0` is 17850, as pandas writes them."""
        is_other = f"NOT ({IS_EMPTY.format(name)} OR regexp_full_match({name}, '{WHOLE_NUMBER}'))"
        any_row = self._lookups.any_row
        has_points = any_row(f"contains({name}, '.0')") and not any_row(is_other)
        return f"split_part({name}, '.', 1)" if has_points else name

    def _id(self, name: str) -> str:
        if not self._has(name):
            return "NULL::VARCHAR"
        cell = self._id_cell(name)
        is_plain = _IS_PLAIN_ID.format(cell)
        spaced = f"{self._columns.header(name)} begins or ends with a space, which is kept"
        other = self._lookups.read(
            name,
            "VARCHAR",
            read_id,
            cell=cell,
            where=f"NOT ({is_plain})",
            remark=lambda text, _: spaced if text != text.strip() else None,
        )
        return cell if other.startswith("NULL") else f"if({is_plain}, {cell}, {other})"

    def _user(self) -> tuple[str, str]:
        """The user, and the hash of a customer's address.

        An address stands in where there is no customer, or where the shop wrote 0.
        """
        user, is_guest = self._id("user_id"), "true"
        if self._has("user_id"):
            is_vague = self._columns.has_vague_header("user_id")
            is_vague &= "user_id" not in self._options.columns
            is_blank = f"user_id IN ({_NO_CUSTOMER})"
            if is_vague:
                is_blank += " OR lower(user_id) = 'guest'"
            user = f"if({is_blank}, '{NOBODY}', {self._with_addresses(user, is_vague)})"
            is_guest = f"({IS_EMPTY.format('user_id')} OR {is_blank} OR user_id IN ('0', '0.0'))"
        if not self._has("email"):
            return user, "NULL::VARCHAR"
        guest = self._lookups.read("email", "VARCHAR", _unless_empty(guest_id), where=is_guest)
        email_hash = self._lookups.read(
            "email",
            "VARCHAR",
            guest_id,
            where=f"NOT ({is_guest}) AND contains(email, '@')",
            label="email_hash",
        )
        return f"coalesce({guest}, {user})", email_hash

    def _with_addresses(self, user: str, is_vague: bool) -> str:
        """Addresses are hashed only under a vague header, since pages may ask by an exact id."""
        is_address = "contains(user_id, '@')"
        if not self._lookups.any_row(is_address):
            return user
        if is_vague:
            hashed = self._lookups.read(
                "user_id", "VARCHAR", guest_id, where=is_address, label="address"
            )
            return f"coalesce({hashed}, {user})"
        option = column_option("email", self._columns.header("user_id"))
        remark = f"an address is kept as the id; to store only its hash, pass {option}"
        self._workspace.note(self._findings, remark, f"FROM cells WHERE {is_address}")
        return user

    def _product(self) -> str:
        product, is_unnamed = self._id("product_id"), "true"
        if self._has("product_id"):
            is_unnamed = IS_EMPTY.format("product_id")
            if self._columns.layout.of_platform:  # A deleted product is number 0.
                product = f"nullif({product}, '0')"
                is_unnamed = f"({is_unnamed} OR product_id = '0')"
        if not self._has("sku", "title"):
            return product
        return f"coalesce({product}, {self._product_by_name(is_unnamed)})"

    def _product_by_name(self, where: str) -> str:
        """The product that has the row's SKU or title. Failing that, the name is the id."""

        def find(pair: str) -> tuple[str | None, str | None, str | None]:
            sku, title = msgspec.json.decode(pair)
            sku, title = read_id(sku), read_text(title)
            return self._finder().find(sku, title) if sku or title else None, sku, title

        def read(pair: str) -> str | None:
            found, sku, title = find(pair)
            return found or sku or (title and parse_id(title[:LONGEST_ID]))

        def remark(pair: str, value: str | None) -> str | None:
            found, sku, _ = find(pair)
            # A shop that has stored no SKUs uses them as its ids.
            is_id = sku and not self._columns.layout.of_platform and not self._finder().has_skus()
            return _UNKNOWN_PRODUCT if value and not found and not is_id else None

        name, sku = ("sku", self._id_cell("sku")) if self._has("sku") else ("title", "''")
        title = "title" if self._has("title") else "''"
        pair = f"json_array({sku}, {title})::VARCHAR"
        return self._lookups.read(name, "VARCHAR", read, cell=pair, where=where, remark=remark)

    def _variant(self) -> str:
        """Shops change titles, so a title serves only where nothing else names the product."""
        title = "title" if self._has("title") and not self._has("product_id") else "NULL"
        if self._has("sku"):
            return f"hash(if({IS_EMPTY.format('sku')}, {title}, sku))"
        return "NULL::UBIGINT" if title == "NULL" else "hash(title)"

    def _type(self) -> str:
        if not self._has("type"):
            return f"{Kind.RATING if self._has('rating') else Kind.PURCHASE:d}::TINYINT"
        types = TYPES.with_words(self._options.words)
        column = cache(lambda: list(self._lookups.distinct("type"))[:100])
        cell = "type"
        if self._has("rating"):
            is_rating = f"{IS_EMPTY.format('type')} AND NOT {IS_EMPTY.format('rating')}"
            cell = f"if({is_rating}, 'rating', type)"
        return self._lookups.read(
            "type",
            "TINYINT",
            lambda word: int(types.read(word, column())),
            cell=cell,
            remark=lambda word, meaning: self._uncounted("type", word, meaning != RowType.SKIP),
        )

    def _time(self) -> str:
        """SQL reads Unix times. For speed, Python reads other times only to the hour, which many
        rows share, and SQL adds the minutes and seconds."""
        if not self._has("timestamp"):
            return "NULL::BIGINT"
        every_date = partial(self._lookups.distinct, "timestamp")
        dates = DateReader(every_date, self._options.zone, self._options.date_order)
        cell = '"timestamp"'
        if self._has("clock"):
            is_bare_day = f"regexp_matches({cell}, '^[^:]*[-/. ][^:]*$')"
            cell = f"if({is_bare_day} AND contains(clock, ':'), {cell} || ' ' || clock, {cell})"
        unix = f"TRY_CAST(split_part({cell}, '.', 1)[:10] AS BIGINT)"
        is_unix = (
            rf"regexp_full_match({cell}, '([1-9]\d{{8}}|1\d{{9}}(\d{{3}}){{0,3}})(\.\d*)?') "
            f"AND {unix} <= {int(time.time())}"
        )
        # In the rare 20260301T1200+05:30, the first colon is not the clock's.
        has_clock = rf"NOT regexp_matches({cell}, '^[^:]*[-+]\d\d:')"
        on_the_hour = rf"regexp_replace({cell}, ':[0-5]\d(:[0-5]\d([.,]\d+)?)?', ':00')"
        minutes, seconds = (
            f"coalesce(TRY_CAST(split_part({cell}, ':', {part})[:2] AS INTEGER), 0)"
            for part in (2, 3)
        )
        has_seconds = f"strlen(split_part({cell}, ':', 2)) = 2"
        past_hour = f"if({has_clock}, 60 * {minutes} + if({has_seconds}, {seconds}, 0), 0)"
        start = self._lookups.read(
            "timestamp",
            "BIGINT",
            dates.read,
            cell=cell,
            key=f"if({has_clock}, {on_the_hour}, {cell})",
            where=f"NOT ({is_unix})",
        )
        return unix if start.startswith("NULL") else f"if({is_unix}, {unix}, {start} + {past_hour})"

    def _has_clock(self) -> str:
        """Whether a row gives a time of day. Midnight is how programs write a date alone."""
        if not self._has("timestamp"):
            return "false"
        cell = 'concat_ws(chr(32), "timestamp", clock)' if self._has("clock") else '"timestamp"'
        return rf"""
            CASE WHEN contains({cell}, ':')
            THEN NOT regexp_matches({cell}, '^[^:]*[ T](0?0:00(:00)?([^:]|$)|12:00(:00)? ?AM)')
            ELSE coalesce(TRY_CAST({cell} AS DOUBLE) > 1e8, false) END
        """

    def _counts(self, name: str) -> str:
        """Whether a status column lets the row count."""
        if not self._has(name):
            return "true"
        statuses = STATUSES.with_words(self._options.words)
        truths = TRUTHS.with_words(self._options.words)
        paid = set(map(word_key, self._options.counted_statuses or ()))
        mapped = {word_key(word) for word, _ in self._options.words}
        column = [word for word in self._lookups.distinct(name) if word not in NULLS][:100]
        # Custom statuses count as in webhooks. If no status is known, the export is translated.
        by_setting = self._columns.layout.has_woocommerce_statuses and any(
            map(STATUSES.knows, column)
        )

        def counts(word: str) -> bool:
            if word.strip() in NULLS or word_key(word) in paid:
                return True
            if name == "cancelled":  # It holds a date, or a yes or no.
                return word.startswith("0000-") or (truths.knows(word) and not truths.read(word))
            if not by_setting or word_key(word) in mapped or (statuses.knows(word) and not paid):
                return statuses.read(word, column)
            return not paid and is_counted(re.sub(r"\W+", "-", word.lower()), None)

        return self._lookups.read(name, "BOOLEAN", counts, remark=partial(self._uncounted, name))

    def _uncounted(self, name: str, word: str, counts: bool) -> str | None:
        value = "set" if name == "cancelled" else shown(word)
        return None if counts else f"not counted, as {self._columns.header(name)} is {value}"


def _repeat(cell: str) -> int:
    if not re.fullmatch(r"\d{1,9}", cell):
        raise Invalid(f"{shown(cell)} is not a whole number")
    return int(cell)


def _unless_empty[T](parse: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda cell: None if cell.strip() in NULLS or cell in NOT_GIVEN else parse(cell)
