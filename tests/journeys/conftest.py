"""The shop comes from the environment, as docs/platforms/journeys.md describes."""

import importlib
import os

import pytest

from clients.build import build
from tests.journeys.service import Ledger
from tests.journeys.shopper import KINDS, Shopper
from tests.service import Installation

PLATFORM = os.environ.get("SHOP_PLATFORM")
DRIVER = PLATFORM and importlib.import_module(f"tests.journeys.{PLATFORM}").Driver


@pytest.fixture(scope="session", autouse=True)
def needs_a_shop():
    if not PLATFORM:
        pytest.skip("SHOP_PLATFORM names no running shop")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("service")).serve("--no-worker") as running:
        yield running


@pytest.fixture(scope="module")
def installed(browser, tmp_path_factory):
    url = os.environ["SHOP_URL"].rstrip("/")
    shop = DRIVER(browser, url, os.environ["SHOP_ADMIN_URL"].rstrip("/"))
    shop.sign_in_as_owner(os.environ["SHOP_ADMIN_USER"], os.environ["SHOP_ADMIN_PASSWORD"])
    shop.install(build(PLATFORM, tmp_path_factory.mktemp("plugin")))
    return shop


@pytest.fixture(scope="module", params=DRIVER.THEMES if DRIVER else ["no shop"])
def shop(request, installed, service):
    installed.prepare(request.param)
    installed.connect(service.url, service.key)
    return installed


@pytest.fixture
def ledger(shop, service):
    shop.send()
    return Ledger(service)


@pytest.fixture(params=KINDS)
def shopper(request, shop, ledger):
    shopper = Shopper(shop, request.param)
    yield shopper
    shopper.tab.context.close()
    assert not [stack for stack in shopper.script_errors if "alsobought" in stack]
