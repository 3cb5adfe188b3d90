import csv
import io
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from app.cli import exporting, importing, stores
from app.cli.main import cli
from app.cli.stores import open_store
from app.domain.errors import Problem, Unavailable
from app.domain.events import Event, Kind
from app.domain.orders import Line, Order
from app.domain.products import (
    FIELDS,
    SHOP_SOURCE,
    ProductChange,
    ProductDeletion,
    parse_attributes,
    parse_field,
)
from app.domain.users import Erasure
from app.settings import Settings
from app.store import apply as store
from app.store.codecs import id_digest
from app.store.migrate import migrate
from app.store.proof.experiments import running_experiment, start_experiment
from app.store.proof.sales import read_sales
from app.store.reads.catalogue import read_products
from app.store.reads.scans import all_events

ORDERS = "order_id,email,sku,quantity,Order Date\n1,ada@example.com,MUG,2,01/03/2026 13:00\n"
PRODUCTS = "product_id,sku,title,colour\n7,MUG,=Mug,red\n"
OPTIONS = ("--date-order", "dmy", "--timezone", "Europe/Berlin")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("ALSOBOUGHT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ALSOBOUGHT_DATA_DIR", "data")
    Path("orders.csv").write_text(ORDERS)
    Path("products.csv").write_text(PRODUCTS)
    return lambda *words, text=None: CliRunner().invoke(cli, words, text, catch_exceptions=False)


def rows(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_orders_resolve_through_products_that_were_imported_before(run):
    run("import", "products.csv")
    assert "imported 1 order, 1 order line" in run("import", "orders.csv", *OPTIONS).output
    [line] = rows(run("export", "events"))
    assert (line["product_id"], line["quantity"]) == ("7", "2")
    assert line["timestamp"] == "2026-03-01T12:00:00Z"
    assert rows(run("export", "products"))[0]["title"] == "'=Mug"
    assert not any(b"ada@" in file.read_bytes() for file in Path("data").iterdir())


def test_a_dry_run_shows_the_columns_and_creates_no_store(run):
    shown = run("import", "orders.csv", "products.csv", "--dry-run", *OPTIONS).output
    words = " ".join(shown.split())
    assert "timestamp <- Order Date such as 01/03/2026 13:00" in words
    assert "ignored: colour" in words
    assert "would import 1 order" in words
    assert "ada@" not in words
    assert not Path("data").exists()


def test_a_bad_row_in_the_last_file_stores_nothing_from_any(run):
    bad = "user_id,product_id,quantity\n1,a,1\n1,b,many\n"
    with pytest.raises(Problem, match="standard input: line 3: quantity: 'many'"):
        run("import", "products.csv", "-", text=bad)
    assert rows(run("export", "products")) == rows(run("export", "events")) == []
    assert "skipped 1 bad row\n    line 3" in run("import", "-", "--skip-bad-rows", text=bad).stderr
    assert len(rows(run("export", "events"))) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["missing.csv"], "missing.csv: No such file"),
        (["orders.csv", "--timezone", "Mars/Base"], "--timezone: 'Mars/Base'"),
        (["orders.csv", "--date-order", "ymd"], "--date-order: give dmy or mdy"),
        (["orders.csv", "--column", "buyer=email"], "NAME is one of user_id"),
        (["orders.csv", "--map", "Versandt=gone"], "MEANING is one of purchase"),
    ],
)
def test_a_mistake_on_the_command_line_is_named(run, words, message):
    with pytest.raises(Problem, match=message):
        run("import", *words)


def test_a_file_replaces_each_order_that_it_names(run):
    run("import", "-", text="order_id,product_id,order status\n1,a,\n1,b,\n2,a,\n3,a,\n")
    run("import", "-", text="order_id,product_id,order status\n1,c,paid\n3,a,refunded\n")
    lines = [(row["order_id"], row["product_id"]) for row in rows(run("export", "events"))]
    assert lines == [("1", "c"), ("2", "a")]


def test_a_command_names_its_store_and_makes_no_second_one_from_another_folder(run, monkeypatch):
    monkeypatch.delenv("ALSOBOUGHT_DATA_DIR")
    monkeypatch.setattr(stores, "USUAL_FOLDERS", [Path.cwd()])
    store = Path("data/alsobought.db").resolve()
    assert f"{store} (new)\n" in run("import", "products.csv").stderr
    assert f"{store}\n" in run("keys", "list").stderr
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    with pytest.raises(Problem, match=f"there is one in {store.parents[1]}"):
        run("import", "../products.csv")
    assert not Path("data").exists()


def test_a_return_comes_off_the_latest_earlier_purchases_once_in_any_order_of_imports(run):
    header = "order_id,user_id,product_id,quantity,timestamp\n"
    Path("sales.csv").write_text(
        header + ",7,a,5,2026-01-01\n1,7,a,2,2026-02-01\n2,7,a,9,2026-04-01\n3,,a,4,2026-02-01\n"
    )
    Path("returns.csv").write_text(
        header + "C1,7,a,-3,2026-03-01\n3,,a,-1,2026-03-01\nC2,8,a,-1,2026-03-01\n"
    )
    for files in ("sales.csv", "returns.csv"), ("returns.csv",), ("returns.csv", "sales.csv"):
        assert "Ignored 1 record" in run("import", *files).output
        left = [(row["order_id"], row["quantity"]) for row in rows(run("export", "events"))]
        assert left == [("2", "9"), ("3", "3"), ("", "4")]


@pytest.mark.parametrize(
    ("stored", "given"),
    [
        ("", "2,7,a,1,refunded\n2,7,a,-1,refunded\n"),
        ("", "2,7,a,1,cancelled\n2,7,a,-1,\n"),
        ("", "2,7,a,-1,cancelled\n"),
        ("2,7,a,1,cancelled\n", "2,7,a,-1,\n"),
        ("2,7,a,1,paid\n", "2,7,a,-1,refunded\n"),
        ("2,7,a,1,paid\n2,7,b,1,paid\n", "2,7,a,-2,\n"),
        ("", ",7,a,1,refunded\n,7,a,-1,refunded\n"),
    ],
)
@pytest.mark.parametrize("status", ["order_status", "status"])
def test_an_orders_own_return_never_comes_off_an_earlier_paid_order(run, stored, given, status):
    header = f"order_id,user_id,product_id,quantity,{status}\n"
    run("import", "-", text=f"{header}1,7,a,5,paid\n{stored}")
    for _ in range(2):
        run("import", "-", text=header + given)
        left = [row for row in rows(run("export", "events")) if row["product_id"] == "a"]
        assert [(row["order_id"], row["quantity"]) for row in left] == [("1", "5")]


def test_two_purchases_on_one_day_both_count_however_often_they_are_imported(run):
    text = "user_id,product_id,quantity,date\n7,a,1,2026-03-01\n7,a,2,2026-03-01\n"
    assert "imported 2 purchases" in run("import", "-", *OPTIONS, text=text).output
    exported = run("export", "events")
    assert [row["quantity"] for row in rows(exported)] == ["1", "2"]
    for again in text, exported.stdout:
        run("import", "-", *OPTIONS, text=again)
        assert run("export", "events").stdout == exported.stdout


def test_imported_orders_count_in_the_group_of_their_visitor(run):
    with open_store(Settings()) as database:
        start_experiment(database, 0.5)
        experiment = running_experiment(database)
        now = int(time.time())
        text = "order_id,user_id,visitor_id,product_id,price,timestamp\n"
        run("import", "-", text=text + f"1,7,v1,a,5,{now}\n2,,v2,a,5,{now}\n,8,v3,a,5,{now}\n")
        groups = {sale.buyer: sale.group for sale in read_sales(database, experiment.number)}
    assert groups == {id_digest(each): experiment.group_of(each) for each in ("v1", "v2", "v3")}


@pytest.mark.parametrize("schema", ["0001", "0002"])
def test_a_dry_run_reads_an_older_store_and_leaves_it_as_it_is(run, schema):
    with stores.connect(Settings()) as database:
        migrate(database, schema)
    before = Path("data/alsobought.db").read_bytes()
    shown = run("import", "products.csv", "orders.csv", "--dry-run", *OPTIONS).output
    assert "would import 1 order" in shown
    assert Path("data/alsobought.db").read_bytes() == before


def test_an_old_file_does_not_bring_back_a_deleted_product_and_says_so(run):
    run("import", "products.csv")
    with open_store(Settings()) as database:
        store.apply(database, [ProductDeletion("7")])
    shown = run("import", "products.csv").output
    assert "imported nothing" in shown
    assert "1 row (first on line 2): not brought back, as the product was deleted" in shown
    assert rows(run("export", "products")) == []


@pytest.mark.parametrize(
    "text",
    [
        "id,title,image_link,color\n1,Mug,http://s/1,\n",
        "sku,product_online,color\n1,1,\n",
        "Handle,Title,Variant Price,Color (product.metafields.shopify.color)\n1,Mug,4,\n",
    ],
)
def test_a_catalogue_keeps_the_attributes_that_it_has_no_column_for(run, text):
    given = {"sku": "1", "attributes": {"size": "M", "color": "red"}}
    with open_store(Settings()) as database:
        store.apply(database, [ProductChange("1", given, source=SHOP_SOURCE)])
        run("import", "-", text=text)
        assert next(read_products(database)).attributes == {"size": "M"}


def test_every_column_that_is_not_stored_is_named(run):
    text = "Handle,,Title,Variant Price,Variant Grams\nmug,x,Mug,4,300\n"
    assert "ignored: column 2, Variant Grams" in run("import", "-", text=text).output


def test_the_command_says_what_it_ignored(run):
    views = "user_id,product_id,type\n0,a,view\n7,a,view\n8,a,view\n"
    run("import", "-", text=views)
    with open_store(Settings()) as database:
        store.apply(database, [Erasure("7")])
    assert "Ignored 2 records" in run("import", "-", text=views).output
    assert [row["user_id"] for row in rows(run("export", "events"))] == ["8"]


def test_options_name_the_columns_and_the_words_of_a_foreign_file(run):
    words = "--header", "user_id,product_id,type,Note", "--map", "gesehen=view", "--ignore", "note"
    assert "1 view" in run("import", "-", *words, text="7;a;gesehen;2026-03-01\n").output


def test_a_column_of_attributes_keeps_the_products_others(run):
    run("import", "-", text="id,attribute:size,attribute:colour,attribute:fit\n1,M,red,slim\n")
    run("import", "-", text="id,attribute:size,attribute:fit\n1,L,\n")
    with open_store(Settings()) as database:
        assert next(read_products(database)).attributes == {"size": "L", "colour": "red"}


def test_loading_again_after_a_failure_counts_nothing_twice(run, monkeypatch):
    text = "user_id,product_id,order_id\n1,a,\n1,a,\n1,a,9\n1,a,9\n"

    def failing(*_):
        raise Unavailable("the database is down")

    with monkeypatch.context() as patch:
        patch.setattr(store, "LONGEST_TURN", 0)
        patch.setitem(store._IN_BULK, Order, failing)
        with pytest.raises(Problem, match="run it again"):
            run("import", "-", text=text)
    assert len(rows(run("export", "events"))) == 2
    for _ in range(2):
        run("import", "-", text=text)
        lines = [(row["quantity"], row["timestamp"]) for row in rows(run("export", "events"))]
        assert lines == [("2", ""), ("1", ""), ("1", "")]


def test_a_pipe_carries_any_script_in_any_locale_and_leaves_no_file(run, tmp_path):
    (tmp_path / "temp").mkdir()
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "TMPDIR": "temp"}

    def command(*words, text=b""):
        program = [sys.executable, "-c", "from app.cli.main import main; main()", *words]
        options = {"env": os.environ | ascii_only, "capture_output": True, "check": True}
        return subprocess.run(program, input=text, **options).stdout.decode()

    command("import", "-", text="email,product_id,größe\nada@example.com,咖啡,1\n".encode())
    assert ",咖啡,purchase," in command("export", "events")
    assert list((tmp_path / "temp").iterdir()) == []


def test_a_deleted_product_is_not_exported(run):
    run("import", "products.csv")
    with open_store(Settings()) as database:
        store.apply(database, [ProductDeletion("7")])
    assert rows(run("export", "products")) == []


AWKWARD = [
    *("007", "NA", "a b", " a ", "NULL", "'NULL", r"\N", "=1+1", "'=1", "''@x", "'a", "-5", "+"),
    *("1.0", "1.5E+12", "a|b", "a\\", r"a\|b", 'a"b', "a\r\nb", "\tx", " =x", "Total", "# 1", "0"),
    *("user_id", "product_id", "a;b", "42", "'42", "1,5", "&lt;b>", "咖啡", "\ufeff"),
    *('["a"]', "{a,b}", "a:1:{", "N/A", "—", "__EMPTY__VALUE__", "id:7", "a@b.c"),
]
TEXTS = st.sampled_from(AWKWARD) | st.text(
    st.characters(codec="utf-8", min_codepoint=1), min_size=1
)


def contents(database):
    return list(all_events(database)), list(read_products(database))


@settings(max_examples=5)
@example(AWKWARD, 1.234)
@example(["1.0"], 1e-7)
@given(st.lists(TEXTS, min_size=1, max_size=20, unique=True), st.floats(0.001, 1e9))
def test_an_export_stays_text_in_a_spreadsheet_and_reads_back_the_same(texts, number):
    records = []
    for text in texts:
        values = dict.fromkeys(FIELDS, text) | {
            "price": number,
            "boost": number,
            "sale_price": number / 2,
        }
        values |= {"available": len(text) % 2, "tags": [text, "x"], "parent_id": text + "p"}
        fields = {name: parse_field(name, value) for name, value in values.items()}
        attributes = {"Text": text, "text": [text], "several": [text, "x"], "number": number}
        fields |= {"attributes": parse_attributes(attributes), "created_at": 86_400}
        fields |= {"sale_starts_at": 86_400, "sale_ends_at": 86_400 * 30_000}
        lines = {text: Line(number, number), "x": Line(1, None, "a-list")}
        records += [
            ProductChange(text, fields),
            Order(text, lines, text, 86_400, currency="EUR"),
            Order(text + "anonymous", {text: Line(1)}),
            Event(text, text, Kind.RATING, None, 0.0),
            Event(text, text, Kind.VIEW, 46_082, event_id=text),
            Event(text, text, Kind.PURCHASE),
        ]
    with tempfile.TemporaryDirectory() as folder:
        first, second = (Settings(data_dir=Path(folder, name)) for name in "ab")
        files = [Path(folder, "events.csv"), Path(folder, "products.csv")]
        with open_store(first) as database:
            store.apply(database, records, live=False)
            held = contents(database)
        exporting.events(first, files[0])
        exporting.products(first, files[1])
        importing.run(second, list(map(str, files)))
        with open_store(second) as database:
            assert contents(database) == held
        for file in files:
            cells = (
                c for row in csv.reader(io.StringIO(file.read_bytes().decode(), "")) for c in row
            )
            assert not any(cell.lstrip().startswith(("=", "+", "-", "@")) for cell in cells)
