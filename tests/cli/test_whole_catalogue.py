"""`import --whole-catalogue`, through the command and into the store."""

import os
import pty
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from app.cli.stores import open_store
from app.domain.errors import Problem
from app.domain.products import ProductChange, ProductDeletion
from app.settings import Settings
from app.store.apply import apply
from app.store.reads.catalogue import read_products
from tests.conftest import require
from tests.service import COMMAND, Installation

HEADER = "product_id,title,parent_id,price\n"
PLAIN = [f"p{n},Thing {n},,5" for n in range(17)]
SHIRT, SMALL, LARGE = "shirt,Shirt,,", "shirt-s,Shirt S,shirt,9", "shirt-l,Shirt L,shirt,9"
EVERYTHING = [*PLAIN, SHIRT, SMALL, LARGE]


class Shop(Installation):
    def files(self, *tables):
        for number, rows in enumerate(tables):
            text = rows if isinstance(rows, str) else HEADER + "\n".join(rows) + "\n"
            (self.folder / f"{number}.csv").write_text(text)
        return [f"{number}.csv" for number in range(len(tables))]

    def whole(self, *tables, options=""):
        files = self.files(*tables)
        return self.run_in_process("import", "--whole-catalogue", *files, *options.split())

    def store(self):
        return open_store(Settings(_env_file=None, data_dir=self.data_dir))

    def unavailable(self):
        with self.store() as database:
            return {each.product_id for each in read_products(database) if not each.available}


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path)
    assert "lack no available product" in shop.whole(EVERYTHING)
    return shop


def test_what_several_files_lack_goes_until_it_returns(shop):
    said = shop.whole(PLAIN[1:], [SHIRT, LARGE])
    assert "1 of 18 available products and 1 of 2 available variants ('p0', 'shirt-s')" in said
    assert shop.unavailable() == {"p0", "shirt-s"}

    shop.run_in_process("import", *shop.files(EVERYTHING))
    assert shop.unavailable() == {"p0", "shirt-s"}
    assert "available again, as the files have them: 2 products" in shop.whole(EVERYTHING)
    assert shop.unavailable() == set()


def test_a_product_that_the_shop_took_off_sale_does_not_return_by_being_named(shop):
    shop.whole(EVERYTHING[3:])
    with shop.store() as database:
        sold_out = [ProductChange(each, {"available": False}) for each in ("p0", "p5")]
        apply(database, [*sold_out, ProductDeletion("p2")])
    shop.whole(EVERYTHING, "product_id,title,available\np1,Thing 1,no\n")
    assert shop.unavailable() == {"p0", "p1", "p2", "p5"}


def test_a_product_and_its_variants_stand_for_each_other(shop):
    shop.whole([*PLAIN, LARGE])
    assert shop.unavailable() == {"shirt-s"}
    assert "Kept 1 variant" in shop.whole([*PLAIN, SHIRT])
    assert shop.unavailable() == {"shirt-s"}
    shop.whole(PLAIN)
    assert shop.unavailable() == {"shirt", "shirt-s", "shirt-l"}
    shop.whole([*PLAIN, SHIRT])
    assert shop.unavailable() == set()


@pytest.mark.parametrize("stock", [("no", None, "yes"), (None, "no", "yes")])
def test_variants_return_with_a_product_that_was_also_sold_out_meanwhile(shop, stock):
    for available in stock:
        shirt = [f"product_id,title,available\nshirt,Shirt,{available}\n"] if available else []
        shop.whole(PLAIN, *shirt)
    assert shop.unavailable() == set()


def test_over_a_fifth_needs_consent_and_a_dry_run_says_so(shop):
    short = [*EVERYTHING[4:], "new,New,,1"]
    assert "would ask first" not in shop.whole(EVERYTHING[3:], options="--dry-run")
    assert "would ask first" in shop.whole(short, options="--dry-run")
    with pytest.raises(Problem, match=r"lack 4 of 18 .* pass --yes .* Nothing was imported"):
        shop.whole(short)
    assert "new" not in shop.run_in_process("export", "products")
    assert shop.unavailable() == set()
    shop.whole(short, options="--yes")
    assert len(shop.unavailable()) == 4


@pytest.mark.parametrize("text", [HEADER, "user_id,product_id\nada,p1\n"])
def test_files_with_no_product_are_refused_even_with_consent(shop, text):
    with pytest.raises(Problem, match="no file lists any product"):
        shop.whole(text, options="--yes")
    assert shop.unavailable() == set()


def test_a_skipped_row_is_not_a_missing_product(shop):
    rows = ["p0,Thing 0,,dear", *PLAIN[2:], SHIRT, "shirt-s,Shirt S,shirt,dear", LARGE]
    shop.whole(rows, options="--skip-bad-rows")
    assert shop.unavailable() == {"p1"}
    with pytest.raises(Problem, match=r"does not say which product.*line 2"):
        shop.whole(["p2,Thing, 2,,5,x", *EVERYTHING[3:]], options="--skip-bad-rows")
    assert shop.unavailable() == {"p1"}


@pytest.mark.slow
def test_a_terminal_is_asked(shop):
    files = shop.files(EVERYTHING[10:])
    keyboard, terminal = pty.openpty()
    for answer, lost in (b"n\n", 0), (b"y\n", 10):
        os.write(keyboard, answer)
        done = shop.run("import", "--whole-catalogue", *files, stdin=terminal, check=False)
        assert "Make those unavailable?" in done.stdout
        assert (done.returncode == 0, len(shop.unavailable())) == (bool(lost), lost)
    os.close(keyboard)
    os.close(terminal)


def feed(*sizes):
    item = """<item><g:id>{0}</g:id><g:item_group_id>coat</g:item_group_id><title>Coat {0}</title>
        <g:image_link>https://shop.example/coat.jpg</g:image_link><g:price>90.00 EUR</g:price>
        <g:availability>in_stock</g:availability></item>"""
    items = "".join(map(item.format, sizes))
    return f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'


@pytest.mark.slow
def test_the_manuals_recipe_follows_a_feed_and_survives_a_broken_one(tmp_path):
    require("curl")
    shop, published = Shop(tmp_path), tmp_path / "published.xml"
    manual = (Path(__file__).parents[2] / "docs" / "files.md").read_text()
    recipe = re.search("^curl .*--whole-catalogue.*", manual, re.MULTILINE)[0]
    recipe = re.sub(r"https://\S+", published.as_uri(), recipe)
    script = f'alsobought() {{ {shlex.join(COMMAND)} "$@"; }}; {recipe}'

    def follow(text):
        published.write_text(text)
        done = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=shop.env)
        return done.returncode, shop.unavailable()

    assert follow(feed(*"ABCDE")) == (0, set())
    assert follow(feed(*"ABCD")) == (0, {"E"})
    assert follow(feed(*"ABCDE")[:-40]) == (1, {"E"})


def test_a_returning_product_is_counted_when_its_row_says_that_it_is_in_stock(shop):
    shop.whole(EVERYTHING[1:])
    said = shop.whole(EVERYTHING[1:], "product_id,title,available\np0,Thing 0,yes\n")
    assert "available again, as the files have them: 1 product." in said
    assert shop.unavailable() == set()
