"""Sending after the page leaves the shop's response as it would be without the client."""

import socket
from pathlib import Path

import httpx
import pytest

from tests.clients.fpm import fpm_site
from tests.clients.php_site import held
from tests.databases import eventually

SHOP = Path(__file__).parents[2] / "clients" / "php" / "tests" / "servers" / "late_shop.php"
PLACES = {"global", "early", "late", "shutdown"}


@pytest.fixture
def shop(tmp_path, start_service):
    key = start_service("first").key
    with fpm_site(tmp_path, SHOP, SCRATCH=str(tmp_path), SERVICE_KEY=key) as url:
        yield url


def two_pages(url, **query):
    """The status, headers, cookies and text of each. The second page shows the session."""
    with httpx.Client(params=query, timeout=20, trust_env=False) as browser:
        pages = browser.get(url), browser.get(url)
    return [(page.status_code, set(page.headers), set(page.cookies), page.text) for page in pages]


@pytest.mark.parametrize("ending", ["return", "exit", "exception", "fatal"])
def test_the_response_is_the_shops_own_and_the_event_arrives(shop, start_service, ending):
    service, user = start_service("first"), f"shopper-{ending}"

    with_client = two_pages(shop, ending=ending, service=service.url, user=user)

    assert with_client == two_pages(shop, ending=ending)
    eventually(lambda: held(service, user, "type") == [("cart",), ("cart",)])


def test_what_destructors_write_arrives_while_the_service_hangs(shop):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        service = f"http://127.0.0.1:{silent.getsockname()[1]}"
        first, second = two_pages(shop, ending="return", service=service, user="ada")

    assert first[2] >= PLACES
    assert set(second[3].partition("|")[0].split()) == PLACES
