"""Whatever option a refusal names, following it gets the file in."""

import re
import shlex

import pytest
from typer.testing import CliRunner

from app.cli.main import cli
from app.domain.errors import Problem

_OPTION = r"--skip-bad-rows|--(?:column|ignore|map|date-order|header) (?:'[^']*'|[^\s']+?(?=[.,]?(?:\s|$)))"  # noqa: E501
EVENTS, PRODUCTS = "user_id,product_id,{}\n1,a,{}\n2,b,{}\n", "id,title,{}\na,A,{}\nb,B,{}\n"
FILES = [
    *(
        EVENTS.format(*column)
        for column in [
            ("Aktion", "angesehen", "gekauft"),
            ("Bestellstatus", "offen", "bezahlt"),
            ("Review", "Lovely", "Broke at once"),
            ("Delivery time", "soon", "later"),
            ("Ordered on", "01/02/2026", "03/02/2026"),
            ("Menge", "2", "3"),
            ("Date Paid", "2026-03-01", ""),
            ("Amount paid", "12.50", "0.00"),
            ("Status changed", "2026-03-01", "2026-03-02"),
            ("Refunded", "No", "Yes"),
            ("Preis netto", "2.50", "4"),
            ("quantity", "2", "many"),
            ("currency", "Euro", "Euro"),
        ]
    ),
    *(
        PRODUCTS.format(*column)
        for column in [
            ("Lager Nord", "Regal: 3", "Regal: 0"),
            ("Lagerstatus", "lieferbar", "knapp"),
            ("Freigabe", "1", "2"),
            ("Online?", "1", "0"),
            ("Shop's price", "4", "5"),
            ("created_at", "yesterday", "today"),
            ("tags", '"[{""id"": 1}]"', "new"),
            ("stock", "0", "0"),
            ("Parent item", "", "id:a"),
        ]
    ),
    "order_id,product_id,Kunde\n1,a,ada@x.org\n",
    "Order ID,Product ID,Buyer,Date Shipped\n1,a,Ada Byron (ada),soon\n2,b,Ben Ash,\n",
    "sku;mainnumber;name;price_EK\nA;A;Vase;4\nA.1;A;Vase;5\nB;B;Jar;3\n",
    "Order ID,Item ID,SKU\n1,9001,MUG\n2,9002,MUG\n",
    "user_id,product_id,quantity,rating\n1,a,2,4\n",
    "id,title,price,sale price,Gültig bis\n1,A,9,7,2026-03-01\n2,B,9,,\n",
    "Handle,Title,Variant Price,Lager\na,A,4,2\nb,B,4,0\n",
    "ID;Name;Active (0/1);Wholesale price;Price after tax\n1;Vase;1;4;15\n",
    "sku,Bezeichnung,price\nA,Vase,4\n",
    "7,21,3,1772366400\n",
]


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    monkeypatch.setenv("ALSOBOUGHT_DATA_DIR", str(tmp_path))

    def check(text, options):
        words = ["import", "-", "--dry-run", *shlex.split(" ".join(options))]
        try:
            assert CliRunner().invoke(cli, words, text, catch_exceptions=False).exit_code == 0
        except Problem as problem:
            return str(problem)
        return None

    return check


def remedies(message):
    """Each option that a refusal names, with a meaning filled in where it asks for one."""
    meaning = re.search(r"MEANING is (\w+)", message)
    options = re.findall(_OPTION, message.replace("""'"'"'""", "\0"))
    options = (each.replace("\0", """'"'"'""") for each in options)
    return [each.replace("MEANING", meaning[1]) if meaning else each for each in options]


@pytest.mark.parametrize("text", FILES, ids=lambda text: text.split("\n")[0])
def test_each_option_that_a_refusal_names_leads_to_an_import(refusal, text):
    named = remedies(refusal(text, []))
    assert named
    for option in named:
        options = [option]
        while message := refusal(text, options):
            # Naming a column may bring up its words or its dates, but never a dead end.
            following = remedies(message)[0]
            assert following not in options
            assert following.startswith(("--map", "--date-order")) or "is in doubt" in message
            options.append(following)


def test_many_flags_make_one_doubt_and_none_where_the_file_says_what_is_sold(load):
    flags = ",".join(f"flag {number}" for number in range(20))
    file = f"id,title,{flags}\na,A{',yes' * 20}\nb,B{',no' * 20}\n"
    with pytest.raises(Problem, match=r"and 17 more\. Pass .* or --ignore '\*'") as refusal:
        load(file)
    assert str(refusal.value).count("The column") == 1
    assert list(load(file, columns={"published": "flag 3"}).field("available")) == ["a"]


@pytest.mark.parametrize(
    "file",
    [
        "Tunnus;Nimi;Näkyvyys;Hinta\n1;Maljakko;visible;15\n2;Purkki;hidden;9\n",
        "Tuotteet\nTunnus;Nimi;Hinta\n1;Maljakko;15\n2;Purkki;9\n",
        "Tunnus;Nimi;A;B;C;D;2026\n1;Maljakko;;;;;5\n2;Purkki;;;;;7\n",
    ],
)
def test_a_translated_header_is_a_header(load, file):
    with pytest.raises(Problem, match=r"--column NAME=HEADER\. Its columns are Tunnus, Nimi"):
        load(file)
    loaded = load(file, columns={"product_id": "Tunnus", "title": "Nimi"}, ignored=["*"])
    assert loaded.field("title") == {"1": "Maljakko", "2": "Purkki"}


def test_a_title_that_is_named_as_the_id_stays_the_title(load):
    file = "TITLE,PRICE,SKU\nVase,15,\n"
    with pytest.raises(Problem, match=r"SKU: is empty; .* --column product_id=HEADER"):
        load(file)
    assert load(file, columns={"product_id": "TITLE"}).field("title") == {"Vase": "Vase"}
