"""A merchandiser in Explore, in Chromium, on a phone and at a desk."""

import pytest
from playwright.sync_api import expect

from tests.dashboard.conftest import sign_in
from tests.dashboard.test_browser import shows, submit
from tests.dashboard.test_explore import CUSTOMER, stock
from tests.service import Installation


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("explore"))
    key = installation.run_in_process("keys", "create", "--scope", "merchandiser").strip()
    with installation.serve("--no-worker") as service:
        stock(service.client)
        yield service, key


@pytest.fixture(params=[320, 1280])
def tab(request, shop, open_tab):
    service, key = shop
    viewport = {"width": request.param, "height": 800}
    tab = open_tab(service, signed_in=False, may_be_refused=True, viewport=viewport)
    tab.goto("explore/")
    sign_in(tab, key)
    return tab


def test_a_search_and_its_questions_get_true_answers(tab):
    submit(tab, "#q", "Baker\u2019s mug")
    shows(tab, "1 product for")
    tab.get_by_role("link", name="Baker's Mug").click()

    submit(tab, "#missing", "coper saucpan")
    shows(tab, "Did you mean one of these?")
    tab.locator("#why").get_by_role("link", name="Copper Saucepan").click()
    shows(tab, "A rule hides it from every list: Recall")

    submit(tab, "#missing", "Wool Coat - Small")
    shows(tab, "Small” is sold out")


def test_every_address_gives_a_page_and_none_a_customer(tab):
    shows(tab, "What every visitor sees")
    expect(tab.locator("#customer, .chips")).to_have_count(0)
    assert tab.goto(f"explore/?customer={CUSTOMER}").status == 403
    shows(tab, "Your key does not allow this")

    assert tab.goto("exlpore").status == 404
    shows(tab, "There is no page at this address")
    tab.get_by_role("link", name="Go to the Overview").click()
    expect(tab.get_by_role("link", name="Explore", exact=True)).to_be_visible()
