"""Every page in Chromium: empty, with hostile text, and on the demo."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.service import Installation

SCREENS = {
    "desktop": {"viewport": {"width": 1280, "height": 800}},
    "dark phone": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}
ROOT = "/recs"
SCRIPT = "\"'><script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("demo")).serve("--demo", "--no-worker") as service:
        yield service


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    """Under a sub-path, which every link and form must keep to."""
    with Installation(tmp_path_factory.mktemp("empty"), root_path=ROOT).serve("--no-worker") as it:
        yield it


@pytest.fixture
def pictures(tmp_path):
    """The host and port of a shop's own picture server."""
    (tmp_path / "mug.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><circle r="20"/></svg>'
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def shows(tab, text):
    """The page says this, and needs no sideways scrolling."""
    expect(tab.locator("main")).to_contain_text(text)
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]


def submit(tab, field, text):
    tab.fill(field, text)
    with tab.expect_navigation():
        tab.press(field, "Enter")


def try_recommendations(tab, key):
    """Authorize on the OpenAPI page, and send the example."""
    tab.get_by_role("button", name="Authorize").first.click()
    form = tab.locator(".auth-container", has_text="X-API-Key")
    form.locator("input").fill(key)
    form.locator("button.authorize").click()
    tab.locator(".close-modal").click()
    call = tab.locator("#operations-Lists-recommendations")
    call.locator(".opblock-summary-control").click()
    call.get_by_role("button", name="Execute").click()
    return json.loads(call.locator(".live-responses-table .highlight-code pre").inner_text())


@pytest.mark.parametrize("screen", SCREENS)
def test_an_empty_store_shows_the_next_step_on_every_page(empty, open_tab, screen):
    tab = open_tab(empty, ROOT, **SCREENS[screen])
    tab.goto(".")
    shows(tab, f"curl {empty.url}{ROOT}/v1/events")
    tab.get_by_role("link", name="Models").click()
    shows(tab, "No model yet")
    tab.get_by_role("link", name="Explore").click()
    shows(tab, "Nothing to list yet")
    submit(tab, "#missing", "17")
    shows(tab, "No product has this id")
    submit(tab, "#customer", "42")
    shows(tab, "Nothing is known of this customer")
    submit(tab, "#q", "mug")
    shows(tab, "No product for “mug”")


def test_the_api_page_works_under_a_sub_path(empty, open_tab):
    tab = open_tab(empty, ROOT)
    tab.goto(".")
    tab.get_by_role("link", name="API", exact=True).click()
    assert try_recommendations(tab, empty.key)["products"] == []


@pytest.mark.parametrize("screen", SCREENS)
def test_an_owner_can_walk_through_the_demo(demo, open_tab, screen):
    tab = open_tab(demo, **SCREENS[screen])

    def demo_shows(text):
        shows(tab, text)
        expect(tab.locator("aside")).to_contain_text("generated")

    tab.goto(".")
    demo_shows("Model 1 is in use")
    expect(tab.locator("#revenue .placement:has(.lead)")).to_have_count(4)
    expect(tab.locator("#revenue")).to_contain_text("not proven uplift")
    expect(tab.locator("#comparison .good").first).to_contain_text("×")
    assert tab.locator("#activity .plot g").count() >= 29
    assert tab.locator("#activity .plot rect").first.bounding_box()["height"] > 1
    tab.get_by_role("link", name="52 weeks").click()
    demo_shows("Events by week")

    tab.get_by_role("link", name="Models").click()
    demo_shows("What it relies on")
    assert tab.locator("#reliance .bar").count() > 1
    assert tab.locator("#losses polyline").count() > 1

    tab.get_by_role("link", name="Explore").click()
    demo_shows("Top rated")
    submit(tab, "#q", "cast-iron")
    demo_shows("3 products for")
    tab.get_by_role("link", name="Cast-iron pan").click()
    demo_shows("Bought together")
    submit(tab, "#missing", "bathrobe")
    demo_shows("All of its variants are sold out")

    tab.get_by_role("link", name="a customer’s lists").click()
    demo_shows("Customer 42")
    answer = demo.client.get("/v1/recommendations?user_id=42&k=9&details=true").json()
    listed = tab.locator("section.list").first.locator(".about b")
    expect(listed).to_have_text([each["title"] for each in answer["products"]])
    submit(tab, "#missing", "coffee beans")
    tab.locator("#why").get_by_role("link", name="House blend").click()
    demo_shows("This customer has already bought or rated it")


def test_the_api_page_gives_a_personal_list_on_the_demo(demo, open_tab):
    tab = open_tab(demo)
    tab.goto("docs")
    expect(tab.locator(".info")).to_contain_text("generated")
    answer = try_recommendations(tab, demo.key)
    assert answer["model"] == 1
    assert (
        answer["products"] == demo.client.get("/v1/recommendations?user_id=42").json()["products"]
    )
    assert answer["products"] != demo.client.get("/v1/recommendations").json()["products"]


def test_a_shops_text_stays_inert_and_its_pictures_show(tmp_path, open_tab, pictures):
    bad_id, long_word = f"a&b#{SCRIPT}", "W" * 180
    products = [
        {"product_id": bad_id, "title": SCRIPT, "categories": [SCRIPT], "price": 1e9}
        | {"url": "javascript:alert(3)", "image_url": " JavaScript:alert(4)//http://"},
        {"product_id": "mug", "title": long_word, "image_url": f"http://{pictures}/mug.svg"},
    ]
    with Installation(tmp_path / "shop").serve("--no-worker") as shop:
        shop.client.post("/v1/products", json=products).raise_for_status()
        event = {"user_id": SCRIPT, "product_id": bad_id, "type": "purchase"}
        shop.client.post("/v1/events", json=event).raise_for_status()
        shop.client.get("/v1/popular", params={"placement": SCRIPT}).raise_for_status()
        shop.client.get("/v1/reports").raise_for_status()
        tab = open_tab(shop, also=pictures, **SCREENS["dark phone"])

        def shows_as_text():
            shows(tab, SCRIPT)
            assert not tab.locator("script, [onerror], [href*='t:alert' i], [src*=alert]").count()

        tab.goto(".")
        shows_as_text()
        tab.goto("explore")
        shows_as_text()
        picture = tab.locator(".picture img").first
        picture.scroll_into_view_if_needed()
        expect(picture).to_have_js_property("naturalWidth", 40)
        for field in "#missing", "#customer", "#q":
            submit(tab, field, SCRIPT)
            shows_as_text()
        tab.locator(".products a").click()
        expect(tab.locator("#product")).to_contain_text(SCRIPT)
        shows_as_text()
