import contextlib
import secrets
from types import SimpleNamespace

import httpx
import pytest

from clients.build import build
from tests.api.harness import KEY
from tests.clients.many_stores import many_stores
from tests.clients.php_site import BROWSER, unpack
from tests.clients.woocommerce.harness import Shop


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return build("woocommerce", tmp_path_factory.mktemp("plugin"))


@pytest.fixture(scope="session")
def plugin(archive):
    return unpack(archive)


@pytest.fixture
def shop(plugin, tmp_path, shop_dsn):
    shop = Shop(plugin, tmp_path, shop_dsn)
    yield shop
    shop.stop()


@pytest.fixture(scope="package")
def stores(tmp_path_factory):
    with many_stores(tmp_path_factory.mktemp("stores")) as url:
        yield url


@pytest.fixture
def new_service(stores):
    """Makes an empty service, since each holds only one shop."""
    with contextlib.ExitStack() as clients:

        def new():
            url = f"{stores}/{secrets.token_hex(4)}"
            client = httpx.Client(
                base_url=url, headers={"X-API-Key": KEY}, timeout=60, trust_env=False
            )
            clients.enter_context(client).get("/readyz")
            return SimpleNamespace(url=url, key=KEY, client=client)

        yield new


@pytest.fixture
def service(new_service):
    return new_service()


@pytest.fixture
def tab(shop, browser):
    with browser.new_context(base_url=shop.url, user_agent=BROWSER) as context:
        yield context.new_page()
