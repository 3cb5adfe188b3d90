import time
from zoneinfo import ZoneInfo

import pytest

from app.domain.errors import Problem
from app.domain.values import DAY, HOUR
from tests.files.reading import NOON


def column(name, *cells, separator=","):
    rows = [f'{number:05}{separator}p{separator}"{cell}"' for number, cell in enumerate(cells)]
    return "\n".join([separator.join(["user_id", "product_id", name]), *rows])


def times(loaded):
    return [event.at for event in loaded.events]


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-03-01T12:00:00Z", "2026-03-01 12:00", "2026-03-01 12:00:00.250"),
        *("2026-03-01 08:00:00 -0400", "2026-03-01 12:00:00 UTC", "2026-03-01T17:30:00+05:30"),
        *("2026/3/1 12:00", "01.03.2026 12:00:00", "1.3.26 12:00", "20260301120000"),
        *("Mar 1, 2026 12:00:00 PM", "1-Mar-26 12:00", "March 1st, 2026 at 12:00 pm"),
        *("1. März 2026 12:00 Uhr", "dim. 1 mars 2026 à 12:00", "1 de marzo de 2026, 12:00"),
        *("1 марта 2026 г., 12:00", "2026. márc. 1. 12:00", "2026年3月1日 12:00"),
        *("Sun, 01 Mar 2026 13:00:00 +0100", "46082.5", f"{NOON}", f"{NOON}.0", f"{NOON}000"),
    ],
)
def test_a_time_is_read_in_any_usual_spelling(load, spelling):
    assert times(load(column("timestamp", spelling))) == [NOON]
    assert times(load(column("timestamp", spelling, "NULL"))) == [NOON, None]


def test_times_in_one_hour_keep_their_minutes_and_seconds(load):
    cells = "2026-03-01 12:00:07", "2026-03-01 12:34:56.7", "2026-03-01T18:04+05:30"
    cells += "1.3.2026 12:59:01 PM", "20260301T180407+05:30"
    assert times(load(column("date", *cells))) == [NOON + s for s in (7, 2096, 2040, 3541, 2047)]


@pytest.mark.parametrize(
    ("cells", "month"),
    [
        (["3. marraskuuta 2026"], 11),
        (["mar. 3 nov. 2026"], 11),
        (["3 Sept 2026"], 9),
        (["3 listopada 2026", "3 stycznia 2026"], 11),
        (["3. listopada 2026", "3. siječnja 2026"], 10),
    ],
)
def test_a_months_name_is_read_in_the_language_of_its_column(load, cells, month):
    assert time.gmtime(times(load(column("date", *cells)))[0])[:3] == (2026, month, 3)


def test_a_month_that_two_languages_read_differently_is_not_guessed(load):
    with pytest.raises(Problem, match="another month in each of two languages"):
        load(column("date", "3 listopada 2026"))


def test_no_date_means_undated(load):
    assert times(load(column("date", "", r"\N", "0000-00-00 00:00:00", "0"))) == [None] * 4


def test_a_compact_day_is_not_taken_for_unix_seconds(load):
    assert times(load(column("date", "20260301"))) == [NOON - 12 * HOUR]


def test_a_column_that_counts_upwards_is_not_taken_for_spreadsheet_days(load):
    assert times(load(column("timestamp", 5, 46082))) == [5, 46082]


def test_a_time_without_an_offset_is_in_the_shops_zone(load):
    cells = "2026-03-01 13:00:00", "2026-03-31 14:00:00"
    expected = [NOON, NOON + 30 * DAY]
    berlin = ZoneInfo("Europe/Berlin")
    assert times(load(column("date", *cells), zone=berlin)) == expected
    assert times(load(column("date", *cells, "2026-03-01T12:00Z"), zone=berlin))[:2] == expected


def test_a_day_and_a_time_in_two_columns_are_joined(load):
    assert times(load("user_id,product_id,Date,Time\n1,2,2026-03-01,12:00\n")) == [NOON]


@pytest.mark.parametrize(
    ("first", "last"), [("01/03/2026 12:00", "25/03/2026"), ("3/1/26 12:00 PM", "3/25/26")]
)
def test_one_telling_date_settles_the_order_for_the_whole_file(load, first, last):
    assert times(load(column("date", *[first] * 2_500, last)))[0] == NOON


def test_ambiguous_dates_are_neither_guessed_nor_skipped(load):
    file = column("Order Date", "03/03/2026", "01/03/2026 12:00")
    with pytest.raises(Problem, match=r"line 3: Order Date: '01/03/2026 12:00'.*--date-order dmy"):
        load(file, skip_bad_rows=True)
    assert times(load(file, date_order="dmy"))[1] == NOON
    assert times(load(file, date_order="mdy"))[1] == NOON - 57 * DAY


@pytest.mark.parametrize(
    "bad", ["03/25/2026", "31/02/2026", "soon", "March 2026", "2099-01-01", "4102444800"]
)
def test_a_date_that_does_not_fit_is_a_bad_row(load, bad):
    with pytest.raises(Problem, match="line 3: date: "):
        load(column("date", "25/03/2026", bad))


@pytest.mark.parametrize("cells", [("2026-03-01", "2099-01-01"), (NOON, 4_102_444_800)])
def test_a_future_time_is_found_in_an_otherwise_clean_column(load, cells):
    with pytest.raises(Problem, match=r"line 3: date: .* is over a day ahead"):
        load(column("date", *cells))


@pytest.mark.parametrize(
    "spelling",
    [
        "1299.5",
        "１２９９．５",
        "1299,50",
        "1,299.50",
        "1.299,50 €",
        "1\xa0299,5",
        "$1,299.50",
        "CHF 1'299.50",
    ],
)
def test_a_price_is_read_in_any_countrys_spelling(load, spelling):
    assert load(column("price", spelling)).events[0].price == 1299.5


@pytest.mark.parametrize(
    ("cells", "price"),
    [
        (("1,250", "2.50"), 1250),
        (("1,250", "2,50"), 1.25),
        (("1.250", "2,50"), 1250),
        (("1.250", "2"), 1.25),
    ],
)
def test_other_numbers_tell_a_thousands_separator_from_a_decimal_mark(load, cells, price):
    assert load(column("price", *cells)).events[0].price == price


@pytest.mark.parametrize(("cell", "separator"), [("1,250", ","), ("1.250", ";")])
def test_an_ambiguous_number_is_not_guessed(load, cell, separator):
    with pytest.raises(Problem, match=r"line 2: price: .* could be 1\.250 or 1250"):
        load(column("price", cell, separator=separator))


@pytest.mark.parametrize("bad", ["nan", "1_0", "(-2)", "1,2,3", "two", "1e99"])
def test_what_is_not_an_amount_is_a_bad_row(load, bad):
    with pytest.raises(Problem, match="line 2: quantity: "):
        load(column("quantity", bad))


def products(loaded):
    return [event.product_id for event in loaded.events]


def test_ids_stay_exact(load):
    ids = ["007", "7", "7.0", "NA", "null", "a b", "a ", "1e3", "'quoted", "咖啡", "A/B", "#1"]
    loaded = load("user_id,product_id\n" + "".join(f"u,{each}\n" for each in ids))
    assert products(loaded) == sorted(ids)
    assert loaded.findings.notes == {
        "product_id begins or ends with a space, which is kept": (8, 1)
    }


def test_ids_that_pandas_wrote_as_floats_lose_their_point(load):
    loaded = load("order_id,user_id,product_id\n1,17850.0,a\n2,,a\n")
    assert [order.user_id for order in loaded.orders.values()] == ["17850", None]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("4.00638E+12", "rounded"), ("x" * 191, "191"), ("a\0", "NUL"), ("NULL", "is empty")],
)
def test_a_damaged_id_is_a_bad_row(load, bad, cause):
    with pytest.raises(Problem, match=f"line 3: product_id: .*{cause}"):
        load(f"user_id,product_id\n1,a\n1,{bad}\n")


@pytest.mark.parametrize(
    ("other", "cell", "available"),
    [("1", "", False), ("1", "NULL", True), ("0", "", True), ("true", "", True), ("", "", True)],
)
def test_an_empty_availability_is_false_only_as_php_writes_it(load, other, cell, available):
    loaded = load(f"product_id,title,available\na,A,{other}\nb,B,{cell}\n")
    assert loaded.products["b"]["available"] is available
