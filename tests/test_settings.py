import os
import re
from pathlib import Path

import pytest

from app.cli.stores import open_store
from app.domain.errors import Problem
from app.settings import PREFIX, Settings, read_settings
from tests.databases import free_port
from tests.production.promises import sql

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def given(tmp_path, monkeypatch):
    """Reads settings from these variables alone, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        monkeypatch.delenv(name)

    def read(**values):
        for name, value in values.items():
            monkeypatch.setenv(PREFIX + name.upper(), value)
        return read_settings()

    return read


def test_every_setting_is_documented_and_no_other():
    tables = (DOCS / "operations" / "settings.md").read_text()
    documented = re.findall(r"^\| `([A-Z_]+[A-Z])` \|", tables, re.M)
    assert sorted(documented) == sorted(name.upper() for name in Settings.model_fields)


def test_a_secret_is_read_from_its_file_and_the_environment_beats_dotenv(given):
    Path("key").write_text("from-a-file\n")
    Path(".env").write_text("ALSOBOUGHT_API_KEY_FILE=key\nALSOBOUGHT_SEED=1\nALSOBOUGHT_ALPHA=3\n")
    settings = given(seed="2", url="the shop's own variable")
    assert settings.api_key.get_secret_value() == "from-a-file"
    assert (settings.seed, settings.alpha) == (2, 3)
    assert "from-a-file" not in repr(settings)


@pytest.mark.parametrize(
    ("values", "told"),
    [
        ({"woocommerce_secret_file": os.devnull}, "SECRET_FILE: /dev/null is empty"),
        ({"api_key_file": "missing"}, "API_KEY_FILE: cannot read missing"),
        ({"database_uri": "postgres://db/shop"}, "did you mean ALSOBOUGHT_DATABASE_URL"),
        ({"train_interval": "hourly"}, "ALSOBOUGHT_TRAIN_INTERVAL"),
        ({"timezone": "Mars/Olympus"}, "ALSOBOUGHT_TIMEZONE"),
        ({"rating_min": "5"}, "RATING_MIN must be below"),
    ],
)
def test_a_wrong_setting_is_named(given, values, told):
    with pytest.raises(Problem, match=told):
        given(**values)


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("localhost/shop", "must look like"),
        ("redis://:hunter2@127.0.0.1:{port}/0", "must look like"),
        ("mysql://shop:hunter2@127.0.0.1:{port}", "must look like"),
        ("postgres://shop:hunter2@127.0.0.1:{port}/shop", "refused"),
        ("mariadb://shop:hunter2@127.0.0.1:{port}/shop", "refused"),
        ("postgres://shop:hunter2@127.0.0.1:{port}/shop?colour=red", "colour"),
        ("mysql://shop:hunter2@127.0.0.1:{port}/shop?ssl-mode=always", "must be one of disable"),
        ("mysql://shop:hunter2@127.0.0.1:{port}/shop?sslmode=verify-full", "add ssl_ca="),
        ("sqlite:///no/such/folder/shop.db", "unable to open"),
    ],
)
def test_a_wrong_url_is_explained_without_its_password(given, url, told):
    with pytest.raises(Problem, match=told) as refusal:
        open_store(given(database_url=url.format(port=free_port())))
    assert "ALSOBOUGHT_DATABASE_URL" in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_php_frameworks_url_works_and_cannot_narrow_the_characters(given, database_server):
    url = database_server("mariadb").new_database() + "?serverVersion=10.11&charset=utf8"
    with open_store(given(database_url=url)) as database:
        assert sql(database, "SELECT @@character_set_client") == [("utf8mb4",)]
