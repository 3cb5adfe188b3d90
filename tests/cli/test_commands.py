import csv
import io
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from app.domain.values import guest_id
from tests.api.harness import Api
from tests.service import Installation

ORDERS = "user_id,email,product_id,order_id\n" + "".join(
    f"{user},{email},{product},{user}{email}\n"
    for user, email, products in [
        ("1", "", "ab"),
        ("2", "", "ab"),
        ("3", "", "cd"),
        ("4", "", "cd"),
        ("=5", "", "a"),
        ("", "gus@example.com", "c"),
    ]
    for product in products
)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    shop = Installation(tmp_path_factory.mktemp("shop"))
    shop.run("import", "-", input=ORDERS)
    shop.training = shop.run("train").stdout
    return shop


def newsletter(shop, *options):
    rows = csv.DictReader(io.StringIO(shop.run_in_process("export", "recommendations", *options)))
    return [(row["user_id"], row["rank"], row["product_id"]) for row in rows]


def test_help_loads_none_of_the_heavy_libraries():
    code = "import sys, app.cli.main; print({'numpy', 'sqlalchemy', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_command_and_the_api_page_show_the_projects_version(tmp_path):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert Installation(tmp_path).run("--version").stdout == f"alsobought {project['version']}\n"
    with Api(tmp_path) as api:
        assert api.client.get("/openapi.json").json()["info"]["version"] == project["version"]


def test_training_an_empty_store_makes_no_model_and_says_so(tmp_path):
    assert "no events" in Installation(tmp_path).run("train").stdout


def test_training_shows_its_loss_and_the_model_that_it_published(shop):
    assert "training loss" in shop.training
    assert "Published model 1" in shop.training


def test_the_newsletter_has_every_customers_list_as_text(shop):
    rows = newsletter(shop, "-k", 1)
    assert len(rows) == 6
    assert {("'=5", "1", "b"), (guest_id("gus@example.com"), "1", "d")} <= set(rows)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("=5\r\n\r\n", ("'=5", "1", "b")),
        ("\ufeffCustomer ID\n=5\n", ("'=5", "1", "b")),
        ("Name;E-Mail\nGus;Gus@example.com\n", ("Gus@example.com", "1", "d")),
    ],
)
def test_the_newsletter_takes_a_list_of_customers(shop, content, expected):
    (shop.folder / "users.csv").write_text(content)
    assert newsletter(shop, "-k", 1, "--users", "users.csv") == [expected]


def test_a_missing_file_is_an_error_and_not_a_traceback(shop):
    done = shop.run("export", "recommendations", "--users", "nowhere.csv", check=False)
    store, error = done.stderr.splitlines()
    assert store.startswith("Store:")
    assert (done.returncode, error) == (1, "Error: No such file or directory: nowhere.csv")
