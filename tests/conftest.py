import contextlib
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

from app.store.database import Database, parse_url
from app.store.migrate import migrate
from tests.databases import SERVERS, program
from tests.service import Installation

SLOW_FOLDERS = [
    Path(__file__).parent / name for name in ("benchmarks", "clients", "journeys", "production")
]
BROWSER_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_itemcollected(item):
    if is_slow(item):
        item.add_marker("slow")


def is_slow(item):
    """Whether `make test` leaves the test to `make test-slow`.

    A test is slow if it is in one of SLOW_FOLDERS, or if its fixtures start a browser, a service
    in another process or a database server. `@pytest.mark.slow` adds any other test.
    """
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    uses_database_server = (
        "database_server" in item.fixturenames and parameters.get("database_url") != "sqlite"
    )
    return (
        any(map(item.path.is_relative_to, SLOW_FOLDERS))
        or "browser" in item.fixturenames
        or "service" in item.fixturenames
        or uses_database_server
    )


def require(name):
    """Skip where a program is not installed, except in CI, which must run everything."""
    if program(name) is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def database_server():
    """Starts a kind of server when it is first asked for."""
    started = {}
    with contextlib.ExitStack() as stack:

        def server(kind):
            require(SERVERS[kind].needs)
            if kind not in started:
                started[kind] = stack.enter_context(SERVERS[kind]())
            return started[kind]

        yield server


@pytest.fixture(params=["sqlite", *SERVERS])
def database_url(request, tmp_path, database_server):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/shop.db"
    return database_server(request.param).new_database()


@pytest.fixture
def owners_url(request, database_url, database_server):
    """As `database_url`, for a user who owns that database and is no administrator."""
    kind = request.node.callspec.params["database_url"]
    if kind == "sqlite":
        return database_url
    return database_server(kind).new_user(database_url, is_owner=True)


@pytest.fixture
def database(database_url):
    with Database(parse_url(database_url)) as database:
        migrate(database)
        yield database


@pytest.fixture
def service(tmp_path):
    """`alsobought serve` on an empty SQLite store, with its worker."""
    with Installation(tmp_path / "service").serve() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    require("chromium")
    with sync_playwright() as playwright:
        path = shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)
