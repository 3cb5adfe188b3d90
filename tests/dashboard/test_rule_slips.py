"""A merchandiser's slips in Chromium, none of which may do what was not meant."""

from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.api.harness import event
from tests.dashboard.conftest import sign_in
from tests.dashboard.test_browser import shows
from tests.dashboard.test_rules_in_a_browser import listed, press
from tests.databases import eventually
from tests.service import Installation

TITLES = ["Copper pan", "Glass lid", "Blue mug", "Teapot", "Whisk", "Ladle", "Sieve", "Grater"]
IDS = [title.split()[-1].lower() for title in TITLES]
YEAR = datetime.now(UTC).year + 1
DATES = {"from": f"{YEAR - 2}-03-01T00:00:00Z", "until": f"{YEAR}-04-01T00:00:00Z"}
HOLD_THE_FIRST_MOMENT = """() => {
    const main = document.querySelector("main");
    main.replaceWith(main.cloneNode(true));
    document.getAnimations().forEach(each => { each.pause(); each.currentTime = 0; });
    return getComputedStyle(document.querySelector("main button")).pointerEvents;
}"""
"""Keeps the page as it was when it appeared, however late the test comes."""


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("slips"))
    with installation.serve("--no-worker") as service:
        products = [{"product_id": p, "title": title} for p, title in zip(IDS, TITLES, strict=True)]
        products.append({"product_id": "wok", "title": "Wok", "available": False})
        sales = [event(f"u{n}", each) for rank, each in enumerate(IDS) for n in range(9 - rank)]
        service.client.post("/v1/products", json=products).raise_for_status()
        service.client.post("/v1/events", json=sales).raise_for_status()
        made = installation.run_in_process(
            "keys", "create", "--scope", "merchandiser", "--name", "Mia"
        )
        service.key = next(word for word in made.split() if word.startswith("ab_"))
        as_mia = {"X-API-Key": service.key}
        eventually(lambda: service.client.get("/v1/rules", headers=as_mia).is_success)
        yield service


@pytest.fixture
def shop(stocked):
    yield stocked
    for rule_id in rules(stocked):
        stocked.client.delete(f"/v1/rules/{rule_id}").raise_for_status()


@pytest.fixture(params=[320, 1280])
def tab(request, shop, open_tab):
    return open_tab(shop, may_be_refused=True, viewport={"width": request.param, "height": 800})


def rules(shop):
    return {each["id"]: each for each in shop.client.get("/v1/rules").json()["rules"]}


def put(shop, name, action, *ids, **more):
    rule = {"name": name, "action": action, "products": {"only": ids}} | more
    shop.client.put(f"/v1/rules/{name}", json=rule).raise_for_status()


def enter(tab, label, text):
    tab.get_by_label(label).fill(text)
    with tab.expect_navigation():
        tab.get_by_label(label).press("Enter")


def start_hiding(tab, title, button="Add"):
    tab.goto("rules/edit")
    tab.locator("[name=action][value=block]").check()
    enter(tab, "Find products", title)
    press(tab, f"{button} {title}")


def is_marked(tab, label):
    expect(tab.get_by_label(label).first).to_have_attribute("aria-invalid", "true")


def click_twice(tab, name):
    """The second click comes when the next page is there, as in a slow double click."""
    button = tab.get_by_role("button", name=name).first
    button.click(trial=True)
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with tab.expect_navigation():
        tab.mouse.click(*spot)
    assert tab.evaluate(HOLD_THE_FIRST_MOMENT) == "none"
    tab.mouse.click(*spot)
    tab.evaluate("document.getAnimations().forEach(each => each.finish())")


def test_a_day_that_is_half_typed_or_does_not_exist_is_never_dropped(shop, tab):
    start_hiding(tab, "Whisk")
    last_day = tab.get_by_label("Last day")
    for keys in "0430", f"0431{YEAR}":
        tab.reload()
        last_day.press_sequentially(keys)
        for button in "Preview", "Save":
            tab.get_by_role("button", name=button).click()
            expect(last_day).to_be_focused()
            expect(tab.locator("[name=ends-day]:user-invalid")).to_be_in_viewport()
    tab.reload()
    last_day.press_sequentially("043027")
    press(tab, "Save")
    shows(tab, "The year reads 27.")
    is_marked(tab, "Last day")
    assert rules(shop) == {}
    last_day.fill(f"{YEAR}-04-30")
    press(tab, "Save")
    assert [each["until"] for each in rules(shop).values()] == [f"{YEAR}-05-01T00:00:00Z"]


def test_a_product_that_was_typed_but_not_added_stops_the_save(shop, tab):
    start_hiding(tab, "Whisk")
    tab.get_by_label("Only beside").fill("Teapot")
    for _ in range(2):
        press(tab, "Save")
        shows(tab, "“Teapot” is typed, but not part of the rule yet")
        is_marked(tab, "Only beside")
    assert rules(shop) == {}
    press(tab, "Add Teapot")
    press(tab, "Save")
    assert [each["page"] for each in rules(shop).values()] == [{"only": ["teapot"]}]


def test_hiding_all_but_an_exception_asks_first_and_again_at_resume_and_undo(shop, tab):
    start_hiding(tab, "Whisk", "Except")
    for stop, start in (None, "Save"), ("Pause", "Resume"), ("Delete", "Undo"):
        if stop:
            press(tab, stop)
        press(tab, start)
        shows(tab, "It hides 7 of your 8 available products")
        expect(tab.get_by_text("Hide so much of your shop?")).to_be_in_viewport()
        assert listed(shop, "home") == IDS
        press(tab, "Yes, hide them")
        assert listed(shop, "home") == ["whisk"]


def test_a_rule_pauses_and_resumes_with_its_dates(shop, tab):
    tomorrow = f"{datetime.now(UTC).date() + timedelta(days=2)}T00:00:00Z"
    put(shop, "Now", "pin", "sieve", **DATES)
    put(shop, "Soon", "pin", "ladle", **DATES | {"from": tomorrow})
    before = rules(shop)
    for button, first in ("Pause", "pan"), ("Resume", "sieve"):
        for name in before:
            tab.goto("rules")
            press(tab, f"{button} {name}")
            shows(tab, f"{button}d by Mia on ")
        assert listed(shop, "home")[0] == first
    for name, rule in rules(shop).items():
        assert rule == before[name] | {"updated_by": "Mia", "updated_at": rule["updated_at"]}


def test_a_second_click_reaches_no_other_rule_and_a_deletion_is_undone(shop, tab):
    for place, name in enumerate("ABC", 1):
        put(shop, name, "pin", IDS[place], position=place, **DATES)
    before = rules(shop)
    for button in "Pause A", "Delete B":
        tab.goto("rules")
        click_twice(tab, button)
    shows(tab, "Deleted by Mia on ")
    assert {name: each["paused"] for name, each in rules(shop).items()} == {"A": True, "C": False}
    click_twice(tab, "Undo")
    shows(tab, "Brought back by Mia, with Undo")
    back = rules(shop)["B"]
    assert back == before["B"] | {"updated_by": "Mia", "updated_at": back["updated_at"]}


def test_a_form_that_was_left_open_undoes_no_colleagues_change(shop, tab):
    put(shop, "Sale", "pin", "sieve")
    tab.goto("rules/edit?id=Sale")
    other = tab.context.new_page()
    other.goto("rules")
    tab.get_by_label("Place of the first product").fill("2")
    put(shop, "Sale", "pin", "sieve", paused=True)
    paused = rules(shop)
    press(other, "Delete Sale")
    shows(other, "Nothing was changed, because the rule was changed after your page was opened")
    press(tab, "Save")
    shows(tab, "Not saved. This rule was changed after you opened it.")
    shows(tab, "Paused by ALSOBOUGHT_API_KEY on ")
    assert rules(shop) == paused
    shop.client.delete("/v1/rules/Sale").raise_for_status()
    press(tab, "Save my version over it")
    shows(tab, "This rule was deleted after you opened it.")
    assert rules(shop) == {}
    press(tab, "Bring it back as my version")
    assert listed(shop, "home")[:2] == ["pan", "sieve"]


def test_a_rule_that_conflicts_or_does_nothing_is_named(shop, tab):
    for name, product in zip("ABCD", ["grater", "sieve", "ladle", "whisk"], strict=True):
        put(shop, name, "pin", product)
    put(shop, "Recall", "block", "mug")
    put(shop, "Mugs", "pin", "mug")
    put(shop, "Woks", "pin", "wok")
    put(shop, "Cheap", "boost", strength=2, products={"min_price": 30, "max_price": 10})
    tab.goto("rules")
    for name, told in {
        "A": "It wins over another pin for the same place or product: B, C and D.",
        "D": "It starts in 4th place, not 1st, because it comes after A, B and C.",
        "Mugs": "Does nothing. Hiding wins, so “Blue mug” is hidden by Recall.",
        "Woks": "Does nothing. Sold out or unpublished, so not shown: “Wok”.",
        "Cheap": "Does nothing. Its highest price is below its lowest, so no product fits it.",
    }.items():
        row = tab.locator("#running li", has=tab.get_by_label(f"Edit {name}", exact=True))
        expect(row.locator(".doubts")).to_have_text(told)
    shows(tab, "Does nothing")
    assert listed(shop, "home")[3] == "whisk"
    tab.get_by_label("Edit Cheap").click()
    press(tab, "Save")
    is_marked(tab, "Highest price")


def test_a_draft_outlives_back_a_mistake_and_its_session_and_enter_saves_it(shop, tab):
    def is_whole(name):
        expect(tab.get_by_label("A name")).to_have_value(name)
        expect(tab.get_by_label("Last day")).to_have_value(f"{YEAR}-04-30")
        expect(tab.locator("#products .chosen")).to_contain_text("Whisk")

    tab.goto("rules/edit")
    tab.get_by_label("A name").fill("Baking")
    tab.get_by_label("Last day").fill(f"{YEAR}-04-30")
    enter(tab, "Find products", "whisk")
    press(tab, "Add Whisk")
    press(tab, "Preview")
    for _ in range(3):
        tab.go_back()
        is_whole("Baking")
    tab.goto("rules")
    tab.locator("#drafts li", has_text="Baking").get_by_role("link", name="Carry on").click()
    enter(tab, "Place of the first product", "first")
    is_marked(tab, "Place of the first product")
    is_whole("Baking")

    tab.get_by_label("Place of the first product").fill("1")
    tab.get_by_label("A name").fill("Baking week")
    tab.context.clear_cookies()
    press(tab, "Save")
    shows(tab, "Your session has ended")
    sign_in(tab, shop.key)
    is_whole("Baking week")
    enter(tab, "A name", "Baking days")
    expect(tab.get_by_text("This is not saved yet")).to_be_in_viewport()
    expect(tab.get_by_role("button", name="Save")).to_be_focused()
    assert rules(shop) == {}
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    shows(tab, "Created by Mia on ")

    tab.go_back()
    is_whole("Baking days")
    press(tab, "Save")
    assert [each["name"] for each in rules(shop).values()] == ["Baking days"]
