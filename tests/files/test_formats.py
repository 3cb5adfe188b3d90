import gzip
import io
from datetime import datetime

import openpyxl
import pytest
import xlwt

from app.domain.errors import Problem
from app.domain.orders import Line, Order
from app.files.recipients import read_recipients
from tests.files.reading import NOON

HEADER = "order_id,user_id,product_id,quantity,price,timestamp\n"
ROWS = "1,7,007,2,4.5,2026-03-01 12:00:00\n1,7,Crème brûlée,1,12,2026-03-01 12:00:00\n"
CLEAN = HEADER + ROWS
ORDER = Order("1", {"007": Line(2, 4.5), "Crème brûlée": Line(1, 12)}, "7", NOON)
CELLS = [
    HEADER.strip().split(","),
    [1, 7, "007", 2, 4.5, datetime(2026, 3, 1, 12)],
    [1, 7, "Crème brûlée", 1, 12, datetime(2026, 3, 1, 12)],
]


def xlsx(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for number, row in enumerate(rows, 1):
            for place, value in enumerate(row, 1):
                sheet.cell(number, place, value)
    book.save(file)
    return file.getvalue()


def xls(rows):
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet, dated = book.add_sheet("Orders"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for number, row in enumerate(rows):
        for place, value in enumerate(row):
            sheet.write(number, place, value, *[dated] * isinstance(value, datetime))
    book.save(file)
    return file.getvalue()


JSON_LINES = [
    '{"order_id": 1, "user_id": 7, "product_id": "007", "quantity": "2", "price": 4.5}',
    f'{{"product_id": "Crème brûlée", "order_id": "1", "price": 12, "timestamp": {NOON}}}',
]
SAVED = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no byte order mark": CLEAN.encode("utf-16-le"),
    "big-endian UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16-be"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "all quoted": "".join('"' + '","'.join(r.split(",")) + '"\n' for r in CLEAN.splitlines()),
    "spaces after commas": CLEAN.replace(",", ", "),
    "trailing commas": HEADER + ROWS.replace("\n", ",\n"),
    "titles and blank rows": f"Sales report\nDate:,2026\n\n{HEADER}\n,,,,,\n{ROWS}  \n# end\n",
    "a total": CLEAN + "Total,,,3,16.5,\n",
    "two files joined": HEADER + ROWS.replace("\n", "\n" + HEADER, 1),
    "other headers": "Order #,Customer ID,item_id,QTY,Unit Price,Order Date\n" + ROWS,
    "the mysql client's table": "+--+\n"
    + "".join("| " + " | ".join(r.split(",")) + " |\n+--+\n" for r in CLEAN.splitlines()),
    "JSON Lines": "\n\n".join(JSON_LINES),
    "a JSON list": "[\n" + ",\n".join(JSON_LINES) + "]",
    "xlsx": xlsx(Notes=[["Read me"]], Orders=[[], ["Sales"], *CELLS]),
    "xls": xls(CELLS),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(load, saved):
    assert load(SAVED[saved]).records == [ORDER]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Чайник заварочный", "cp1251"), ("Żółta łyżka do herbaty", "cp1250"), ("Mug £5", "cp1252")],
)
def test_an_encoding_is_told_from_rows_far_down_the_file(load, title, encoding):
    plain = "".join(f"{number},{'Plain mug ' * 50}\n" for number in range(1, 600))
    loaded = load(f"product_id,title\n{plain}0,{title}\n".encode(encoding))
    assert loaded.products["0"]["title"] == title


def test_a_guessed_encoding_is_shown_with_a_word_to_check_it_by(load):
    assert "Windows-1252; if 'Crème' looks wrong" in load(SAVED["Windows"]).columns.table.remark
    assert load(CLEAN).columns.table.remark is None


def test_the_mysql_clients_output_is_unescaped_and_its_quotes_open_nothing(load):
    loaded = load('product_id\ttitle\tbrand\n1\t"Best" mug\tNULL\n2\t"12 pipe\ta\\\\b\\tc\n')
    assert loaded.products == {
        "1": {"title": '"Best" mug', "brand": None},
        "2": {"title": '"12 pipe', "brand": "a\\b\tc"},
    }


def test_a_tab_separated_file_may_quote_a_line_break(load):
    assert load('product_id\ttitle\n1\t"A\n""B"""\n').products == {"1": {"title": 'A\n"B"'}}


def test_a_quote_may_follow_a_backslash_as_php_or_anyone_else_writes_it(load):
    from_php = load('id,title\n1,"12\\" pipe, long"\n2,"6\\", short"\n')
    assert from_php.field("title") == {"1": '12" pipe, long', "2": '6", short'}
    assert load('id,title\n1,"C:\\"\n').field("title") == {"1": "C:\\"}


@pytest.mark.parametrize("between", ["", "\n", '1,7,"two\nlines",1,1,\n', "1,7,a,1,1,\r\n"])
def test_a_bad_row_is_named_by_its_line_in_the_file(load, between):
    with pytest.raises(Problem, match=f"line {4 + between.count(chr(10))}: quantity"):
        load(CLEAN + between + "2,7,x,many,1,\n")


def test_a_key_that_a_json_record_lacks_is_left_alone(load):
    loaded = load('{"id": "NULL", "tags": ["a|b", "=c"]}\n{"id": 2, "title": null}\n')
    assert loaded.products == {"NULL": {"tags": ("a|b", "=c")}, "2": {"title": None}}


def test_only_the_first_sheet_with_data_is_read_and_the_others_are_named(load):
    loaded = load(xlsx(Orders=CELLS, Copy=[CELLS[0], [2, 7, "x", 1, 1, None]]))
    assert loaded.records == [ORDER]
    assert loaded.columns.table.remark == "read sheet 'Orders', and not sheet 'Copy'"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no header"),
        ("1,2,3\n4,5,6\n", "has no header"),
        (bytes(range(256)) * 9, "is not text or a workbook"),
        (b"PK\x03\x04broken", "is not a readable workbook"),
        (xlsx(), "is an empty workbook"),
        (gzip.compress(CLEAN.encode())[:-12], "ended before"),
        ((HEADER + ROWS * 1_001).encode() + b"\xff\n", "save it as UTF-8"),
        ("user_id,product_id,Product ID\n1,2,3\n", "two columns called"),
        ('user_id,product_id\n1,2\n1,"3\n1,4\n', "line 3: a quote is opened and not closed"),
        ('id,title\n1,"a\nb"\n2,"12" pipe"\n', "line 4: has a stray quote"),
        ('id,title,price\n1,"a\r\nb",1\n\n2,c,x\n', "line 5: price: 'x' is not a number"),
        (CLEAN + "2,7,x\n", "line 4: has the wrong number of cells: 3, not 6"),
        (CLEAN + "2,7,x,1,4,5,\n", "line 4: has the wrong number of cells: 7, not 6"),
        (JSON_LINES[0] + "\n{broken\n", "line 2: is not one whole JSON object"),
        ('{"user_id": {"id": 1}, "product_id": 2}', "line 1: user_id: is an object"),
        (xlsx(A=[[], [], *CELLS, [2, 7, "x", "#DIV/0!"]]), "line 6: quantity: '#DIV/0!'"),
        (xlsx(A=[CELLS[0], [2, 7, 4.0063813339e17]]), "a spreadsheet has rounded"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(load, content, message):
    with pytest.raises(Problem) as refusal:
        load(content)
    assert message in str(refusal.value)


def test_an_empty_workbook_is_refused_as_a_list_of_recipients(tmp_path):
    (path := tmp_path / "customers.xlsx").write_bytes(xlsx())
    with pytest.raises(Problem, match="is an empty workbook"):
        read_recipients(str(path))
