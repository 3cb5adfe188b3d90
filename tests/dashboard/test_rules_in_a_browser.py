"""Signing in and running a campaign in Chromium, behind nginx with TLS on a sub-path."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.api.harness import event
from tests.dashboard.conftest import sign_in
from tests.dashboard.proxy import ROOT, tls_proxy
from tests.dashboard.test_browser import SCREENS, SCRIPT, shows
from tests.service import Installation

TITLES = {
    "pan": "Copper pan",
    "lid": "Glass lid",
    "mug": "Blue mug",
    "pot": f"Blue teapot {SCRIPT}",
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proxied")
    installation = Installation(folder, root_path=ROOT)
    with installation.serve("--no-worker") as service, tls_proxy(folder, service) as url:
        products = [{"product_id": each, "title": title} for each, title in TITLES.items()]
        sales = [event(f"u{n}", each) for rank, each in enumerate(TITLES) for n in range(5 - rank)]
        service.client.post("/v1/products", json=products).raise_for_status()
        service.client.post("/v1/events", json=sales).raise_for_status()
        yield SimpleNamespace(url=url, key=service.key, client=service.client)


def listed(shop, placement):
    answer = shop.client.get("/v1/popular", params={"placement": placement})
    return [each["product_id"] for each in answer.json()["products"]]


def press(tab, name):
    with tab.expect_navigation():
        tab.get_by_role("button", name=name).first.click()


def test_signing_in_and_out_keeps_to_the_sub_path_with_a_secure_cookie(shop, open_tab):
    tab = open_tab(shop, ROOT, signed_in=False, may_be_refused=True, ignore_https_errors=True)
    tab.goto("rules")
    sign_in(tab, "not-a-key")
    shows(tab, "unknown or was revoked")
    sign_in(tab, shop.key)
    assert tab.url == f"{shop.url}{ROOT}/rules"
    (cookie,) = tab.context.cookies()
    assert (cookie["path"], cookie["secure"], cookie["httpOnly"]) == (ROOT, True, True)
    press(tab, "Sign out")
    tab.goto("rules")
    expect(tab.locator("h1")).to_have_text("Sign in")


@pytest.mark.parametrize("screen", SCREENS)
def test_a_campaign_is_set_up_previewed_served_and_paused(shop, open_tab, screen):
    usual, today = listed(shop, "home"), datetime.now(UTC).date()
    tab = open_tab(shop, ROOT, may_be_refused=True, ignore_https_errors=True, **SCREENS[screen])
    tab.get_by_role("link", name="Rules").click()
    tab.get_by_role("link", name="New rule").click()
    tab.get_by_label("Find products").fill("blue")
    with tab.expect_navigation():
        tab.get_by_label("Find products").press("Enter")
    for button in "Add Blue mug", "Add Blue teapot", "Move up Blue teapot":
        press(tab, button)
    tab.get_by_label("home").check()
    tab.get_by_label("Last day").fill(str(today + timedelta(days=3)))
    tab.get_by_label("A name").fill(SCRIPT)
    tab.get_by_label("Place of the first product").fill("second")
    press(tab, "Save")
    shows(tab, "'second' is not a number")
    expect(tab.get_by_label("Place of the first product")).to_have_value("second")
    expect(tab.get_by_label("A name")).to_have_value(SCRIPT)

    tab.get_by_label("Place of the first product").fill("2")
    press(tab, "Preview")
    shows(tab, "The rule fits 2 products")
    expect(tab.locator("#before")).to_be_in_viewport()
    for side, ids in ("before", usual), ("after", ["pan", "pot", "mug", "lid"]):
        expect(tab.locator(f"#{side} b")).to_have_text([TITLES[each] for each in ids])
    assert listed(shop, "home") == usual

    press(tab, "Save")
    shows(tab, "It is running now")
    assert (listed(shop, "home"), listed(shop, "cart")) == (["pan", "pot", "mug", "lid"], usual)
    (rule,) = shop.client.get("/v1/rules").json()["rules"]
    assert rule["until"] == f"{today + timedelta(days=4)}T00:00:00Z"
    press(tab, "Pause")
    assert listed(shop, "home") == usual
    press(tab, "Delete")
    tab.get_by_role("link", name="All rules").click()
    shows(tab, "There are no rules yet")


@pytest.mark.parametrize("screen", SCREENS)
def test_new_products_are_chosen_by_their_age(shop, open_tab, screen):
    yesterday = datetime.now(UTC) - timedelta(days=1)
    lid = {"product_id": "lid", "created_at": yesterday.isoformat()}
    shop.client.post("/v1/products", json=lid).raise_for_status()
    tab = open_tab(shop, ROOT, ignore_https_errors=True, **SCREENS[screen])
    tab.goto("rules/edit")
    tab.locator("[name=action][value=block]").check()
    tab.locator("#products summary").click()
    tab.locator("#products").get_by_label("Added in the last").fill("30")
    press(tab, "Preview")
    shows(tab, "The rule fits 1 product")
    expect(tab.locator("#products").get_by_label("Added in the last")).to_be_visible()
    press(tab, "Save")
    shows(tab, "Hide products added in the last 30 days")
    assert listed(shop, "home") == ["pan", "mug", "pot"]
    press(tab, "Delete")


def test_a_form_from_another_site_changes_nothing(shop, open_tab):
    tab = open_tab(shop, ROOT, may_be_refused=True, ignore_https_errors=True)
    fields = {
        "rule_id": "x",
        "draft": "x",
        "revision": "0",
        "action": "block",
        "products-only": "pan",
        "save": "1",
    }
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    form = f'<form method="post" action="{shop.url}{ROOT}/rules/edit">{inputs}<button>Go</button>'
    tab.goto(f"data:text/html,{form}")
    press(tab, "Go")
    shows(tab, "Nothing was changed")
    assert shop.client.get("/v1/rules").json() == {"rules": []}
