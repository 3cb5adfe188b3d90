"""A command that is typed in another shell works on the service's store, with its settings."""

import os
import re
import subprocess
from unittest.mock import patch

import pytest
from markupsafe import Markup

from app.cli.stores import database_url
from app.settings import Settings
from app.shared_settings import command_settings, sharing_settings
from tests.api.harness import Api
from tests.service import Installation

ORDERS = "user_id,product_id,order_id,timestamp\nada,mug,1,2026-03-01 00:30:00\n"
IN_UTC = "2026-02-28T15:30:00Z"


def start_pages_import(api, monkeypatch, **variables):
    with monkeypatch.context() as context:
        for name, value in variables.items():
            context.setenv(f"ALSOBOUGHT_{name.upper()}", str(value))
        return Markup(re.findall(r"(?s)<pre>(.*?)</pre>", api.client.get("/").text)[0]).unescape()


def test_the_start_pages_command_has_the_services_zone_and_database(tmp_path, monkeypatch):
    given = {"timezone": "Asia/Tokyo", "database_url": f"sqlite:///{tmp_path}/the shop's.db"}
    (tmp_path / "orders.csv").write_text(ORDERS)
    with Api(tmp_path, **given) as api:
        command = start_pages_import(api, monkeypatch, data_dir=tmp_path, **given)
        command = command.replace("~", str(tmp_path))
        subprocess.run(command, shell=True, cwd="/", check=True, capture_output=True)
        assert [each["timestamp"] for each in api.get("users", id="ada")["events"]] == [IN_UTC]


@pytest.mark.parametrize(
    "variables",
    [
        {"database_url": "postgres://shop:hunter2@127.0.0.1/shop?sslmode=require"},
        {"database_url": "postgres://shop@127.0.0.1/shop?sslmode=require&password=hunter2"},
        {"database_url": "postgres://shop@127.0.0.1/shop?sslmode=require"}
        | dict.fromkeys(["database_password", "api_key", "woocommerce_secret"], "hunter2"),
    ],
)
def test_the_start_page_asks_for_the_password_and_shows_no_secret(tmp_path, monkeypatch, variables):
    with Api(tmp_path) as api:
        command = start_pages_import(api, monkeypatch, **variables)
    assert "hunter2" not in command
    assert "postgres://shop@127.0.0.1/shop?sslmode=require'" in command
    assert "ALSOBOUGHT_DATABASE_PASSWORD=YOUR_PASSWORD" in command


def test_a_command_takes_the_settings_of_the_service_only_while_it_runs(tmp_path):
    url = f"sqlite:///{tmp_path}/elsewhere.db"
    shell = Installation(tmp_path, api_key=None)
    installation = Installation(tmp_path, timezone="Asia/Tokyo", database_url=url)
    with installation.serve("--no-worker") as service:
        shell.run("import", "-", input=ORDERS)
        (event,) = service.client.get("/v1/users/ada").json()["events"]
        assert event["timestamp"] == IN_UTC
        written = [file.read_bytes() for file in shell.data_dir.iterdir() if file.is_file()]
        assert not any(installation.key.encode() in each for each in written)
    assert "elsewhere.db" not in shell.run("keys", "list").stderr


def test_a_running_service_does_not_hide_the_password_in_the_env_file(tmp_path, monkeypatch):
    url = "postgres://shop:hunter2@127.0.0.1/shop"
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    (tmp_path / ".env").write_text(f"ALSOBOUGHT_DATABASE_URL={url}")
    with (
        patch.dict(os.environ, ALSOBOUGHT_DATABASE_URL=url, clear=True),
        sharing_settings(Settings()),
        patch.dict(os.environ, clear=True),
    ):
        assert database_url(command_settings()).password == "hunter2"
