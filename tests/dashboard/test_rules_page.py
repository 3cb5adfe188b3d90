import html
import re
import threading
from unittest.mock import Mock

import pytest

from app.domain.errors import Unavailable
from app.domain.keys import Scope
from app.store.tables import rule_changes, rule_drafts
from tests.api.harness import KEY, Api, event
from tests.dashboard.forms import Visitor
from tests.dashboard.rule_forms import NEW, fields_of, key_for, said, send
from tests.databases import eventually

BLOCK = NEW | {"action": "block", "products-only": "mug", "save": "1"}


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("rules"), timezone="Europe/Berlin") as api:
        kitchen = {"categories": ["Kitchen > Cups"], "brand": "Kitchencraft"}
        api.post(
            "products", [{"product_id": p, "title": p.title()} | kitchen for p in ("mug", "cup")]
        )
        api.post("events", [event("ann", "mug"), event("bob", "mug"), event("ann", "cup")])
        yield api


@pytest.fixture
def api(stocked):
    yield stocked
    stocked.database.run(rule_drafts.delete())
    for rule in stocked.get("rules")["rules"]:
        stocked.ok("DELETE", "rules", id=rule["id"])
    stocked.database.run(rule_changes.delete())


@pytest.fixture(scope="module")
def staff(stocked):
    return Visitor(stocked).sign_in()


def test_no_change_is_made_without_a_session_and_its_token(api, staff):
    api.ok("PUT", "rules", {"action": "block", "products": {"only": "cup"}}, id="old")
    rules, stranger, reader = api.get("rules"), Visitor(api), Visitor(api)
    reader.client.headers["X-API-Key"] = KEY
    assert "Hide “Cup”" in reader.client.get("/rules").text
    form = BLOCK | {"id": "old", "button": "delete"}
    for path in "/rules/edit", "/rules/change":
        answers = [
            stranger.post(path, **form),
            reader.post(path, **form),
            staff.post(path, csrf_token=stranger.csrf_token(), **form),
            api.client.post(path, data=form),
        ]
        assert {answer.status_code for answer in answers} == {403}
    assert api.get("rules") == rules


def test_saving_a_rule_untouched_keeps_every_field(api, staff):
    filters = {
        "only": ["mug", "a:b"],
        "exclude": ["cup"],
        "category": ["Kitchen"],
        "exclude_category": ["A > B"],
        "brand": ["Kitchencraft"],
        "tag": ["new"],
        "exclude_tag": ["old"],
        "attribute": ["size:M", "margin:0.3.."],
        "exclude_attribute": ["colour:red"],
        "min_price": 0,
        "max_price": 1234567.25,
        "newer_than": 30,
    }
    rule = {"action": "boost", "strength": 0.125, "products": filters, "page": filters}
    rule |= {"name": "All", "lists": ["similar", "rerank"], "placements": ["a, b", "home"]}
    rule |= {"from": "2099-03-01 08:30:15", "until": "2099-03-08 00:00:00"}
    api.ok("PUT", "rules", rule, id="a/b")
    before = api.get("rules")
    fields = fields_of(staff.client.get("/rules/edit", params={"id": "a/b"}).text)
    assert fields["ends-day"] == ["2099-03-07"]
    assert "the rule already said this" in send(staff, save="1", **fields).text
    assert api.get("rules") == before


@pytest.mark.parametrize(
    "odd",
    [
        {"action": "pin"},
        {"paused": True},
        {"page": {"only": []}},
        {"products": {"only": [], "tag": "new"}},
        {"products": {"attribute": f"{'n' * 40}:{'v' * 180}"}},
        {"from": "2099-10-25T00:30:00Z", "until": "2099-10-25T01:30:00Z"},
        {"from": "2020-01-01", "until": "2020-02-01 14:37:09"},
    ],
)
def test_a_programs_odd_rule_is_saved_as_it_was(api, staff, odd):
    api.ok("PUT", "rules", {"action": "block", "products": {"only": "mug"}} | odd, id=" odd ")
    before, page = api.get("rules"), staff.client.get("/rules/edit", params={"id": " odd "})
    previewed = send(staff, show="preview", **fields_of(page.text))
    assert "the rule already said this" in send(staff, save="1", **fields_of(previewed.text)).text
    assert api.get("rules") == before


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ({"products-only": []}, "Choose at least one product"),
        ({"action": "boost", "strength": "11"}, "Give a number from 0.1 to 10."),
        ({"page-attribute": "size"}, "needs a name and a value"),
        ({"products-max_price": "1,000"}, "is not a number"),
        ({"products-newer_than": "0"}, "Give a whole number from 1 to 3650."),
        ({"ends-day": "next Sunday"}, "Give a day such as"),
        ({"ends-day": "2099-03-01", "ends-time": "24:00"}, "Give a time such as"),
        ({"ends-time": "18:00"}, "Give the day as well"),
        ({"ends-day": "2099-03-01", "ends-time": "18:00+02:00"}, "Give a time such as"),
        ({"ends-day": "2020-01-01"}, "has already passed"),
        ({"starts-day": "2020-01-01"}, "first day has already passed"),
        ({"ends-day": "0027-03-01"}, "The year reads 27."),
        ({"starts-day": "2099-03-29", "starts-time": "02:30"}, "The clocks go forward"),
        ({"products-min_price": "30", "products-max_price": "10"}, "below the lowest"),
        ({"page-search": "cup"}, "not part of the rule yet"),
        ({"products-search": "cup", "products-searched": "cup"}, "not part of the rule yet"),
        ({"action": "pin", "products-only": [], "products-tag": "new"}, "choose Boost"),
        ({"name": "n" * 201}, "the limit is 200"),
        ({"products-tag": "t" * 2000}, "characters long"),
        ({"starts-day": "2099-03-02", "ends-day": "2099-03-01"}, "must end after it starts"),
    ],
)
def test_a_wrong_entry_is_explained_and_kept(api, staff, typed, told):
    answer = send(staff, **BLOCK | typed)
    assert answer.status_code == 422
    assert told in answer.text
    (marked,) = re.findall('href="#(.+?-error)"', answer.text)
    assert f'id="{marked}"' in answer.text
    kept = fields_of(answer.text)
    assert all("".join(kept.get(name, [])) == "".join(text) for name, text in typed.items())
    assert api.get("rules") == {"rules": []}


@pytest.mark.parametrize(
    ("products", "told"),
    [
        ({"newer_than": 1}, "products added in the last 24 hours"),
        ({"attribute": ["size:M", "size:"]}, "products with size M or not given"),
        (
            {"exclude_attribute": ["size:M", "size:"]},
            "all products with any size and without size M",
        ),
    ],
)
def test_a_rule_on_age_or_a_missing_size_is_put_into_words(api, staff, products, told):
    api.ok("PUT", "rules", {"action": "block", "products": products}, id="a")
    assert f"Hide {told}" in staff.client.get("/rules").text


def test_a_search_offers_categories_and_brands_to_add(api, staff):
    form = NEW | {"action": "boost", "strength": "2,5", "products-search": "kitchen"}
    offered = re.findall('name="add" value="products:(.+?)"', send(staff, **form).text)
    assert {"category:Kitchen", "exclude_category:Kitchen", "brand:Kitchencraft"} < set(offered)
    page = send(staff, add="products:category:Kitchen", **form).text
    send(staff, save="1", **fields_of(page))
    rule = {"action": "boost", "strength": 2.5, "products": {"category": ["Kitchen"]}}
    assert api.get("rules", id=NEW["rule_id"]).items() >= rule.items()


def test_why_is_this_not_shown_names_the_rule(api):
    block = {"action": "block", "products": {"only": "mug"}}
    api.ok("PUT", "rules", block | {"name": "Recall", "lists": "popular"}, id="recall")
    api.ok("PUT", "rules", block | {"placements": "cart"}, id="cart")
    page = api.client.get("/explore", params={"why": "mug"}).text
    assert "Trending A rule hides it. See the rule Recall." in said(page)
    assert "Hide “Mug”. In every list, at “cart”." in said(page)
    assert 'href="/rules/edit?id=recall"' in page


def test_a_preview_shows_a_page_on_which_the_rule_matters_and_changes_no_list(api, staff):
    form = NEW | {"action": "block", "products-only": "mug", "show": "preview"}
    before, after = send(staff, **form).text.split('id="before"')[1].split('id="after"')
    assert "<b>Mug</b>" in before
    assert "<b>Mug</b>" not in after
    assert api.ids("bought-together", product_id="cup") == ["mug"]


def test_the_form_does_not_wait_for_a_stalled_write_and_no_count_is_lost(api, staff, monkeypatch):
    is_back, has_failed = threading.Event(), threading.Event()

    def stall(*_):
        is_back.wait(20)
        has_failed.set()
        raise Unavailable("the database is busy with another write")

    with monkeypatch.context() as patch:
        patch.setattr("app.runtime.writer.WAIT_SECONDS", 0.2)
        patch.setattr("app.runtime.service.count_served", stall)
        api.get("popular", placement="window")
        assert staff.client.get("/rules/edit").status_code == 200
        assert not has_failed.is_set()
        is_back.set()
        eventually(lambda: api.client.app.state.host.main.service.impressions.served)
    served = {row["placement"]: row["served"] for row in api.get("reports")["placements"]}
    assert served["window"] == 1


def test_only_an_admin_previews_a_customers_list(api, staff):
    form = BLOCK | {"products-only": "pan", "lists": "buy-again", "customer": "bob"}
    del form["save"]
    as_admin = send(staff, show="preview", **form)
    assert "Mug" in as_admin.text
    mia = Visitor(api).sign_in(key_for(api, "Mia"))
    for page in send(mia, show="preview", **form), mia.client.get(as_admin.url):
        assert page.status_code == 200
        assert not re.search(r'Mug|\bbob\b|name="customer"', page.text)
    assert "bob" not in str(api.database.rows(rule_drafts.select()))


def test_a_draft_is_its_keys_own_and_goes_when_it_is_saved_or_discarded(api, staff):
    mia = Visitor(api).sign_in(key_for(api, "Mia"))
    for last in "discard", "save":
        page = send(mia, name="Secret sale", **NEW, action="block", **{"products-only": "mug"})
        assert "Secret sale" in mia.client.get("/rules").text.split('id="drafts"')[1]
        assert (
            "Secret sale" not in staff.client.get("/rules").text + staff.client.get(page.url).text
        )
        send(mia, **fields_of(page.text), **{last: "1"})
        assert 'id="drafts"' not in mia.client.get("/rules").text
        assert len(api.get("rules")["rules"]) == (last == "save")


def test_a_draft_outlives_a_second_sign_in_and_a_wrong_key(api):
    key = key_for(api, "Mia")
    mia = Visitor(api).sign_in(key)
    old_token, form = mia.csrf_token(), BLOCK | {"name": "Kept & <sound>"}
    refused = send(mia.sign_in(key), csrf_token=old_token, **form).text
    (carried,) = re.findall('name="carried_draft" value="(.+?)"', refused)
    assert fields_of(send(mia, carried_draft=html.unescape(carried)).text)["name"] == [form["name"]]

    mia.post("/sign-out")
    page = send(mia, **form | {"name": "Later"})
    for typed in "mistyped", key_for(api, "Vic", Scope.VIEWER), key:
        assert page.status_code == 403
        page = send(mia, "/sign-in", **fields_of(page.text) | {"key": typed})
    assert fields_of(page.text)["name"] == ["Later"]
    assert api.get("rules") == {"rules": []}


@pytest.mark.parametrize(
    "failing", ["app.runtime.writer.apply", "app.store.writes.rules.MOST_RULES"]
)
def test_a_save_that_the_store_refuses_keeps_the_form(api, staff, monkeypatch, failing):
    is_down = failing.endswith("apply")
    with monkeypatch.context() as patch:
        patch.setattr(failing, Mock(side_effect=Unavailable("it is down")) if is_down else 0)
        page = send(staff, name="Kept", **BLOCK)
    assert page.status_code == (503 if is_down else 422)
    assert "The rule was not saved" in page.text
    send(staff, save="1", **fields_of(page.text))
    assert api.get("rules", id="new")["name"] == "Kept"


def test_a_yes_counts_only_for_the_rule_that_was_asked_about(api, staff):
    asked = send(staff, **BLOCK | {"products-only": ["mug", "cup"], "lists": "similar"}).text
    assert "No product is left" in said(asked)
    (yes,) = re.findall('name="sure" value="(.+?)"', asked)
    assert "Hide so much" in send(staff, sure=yes, **fields_of(asked) | {"lists": []}).text
    assert api.get("rules") == {"rules": []}
    send(staff, sure=yes, **fields_of(asked))
    fields = fields_of(staff.client.get("/rules/edit?id=new").text)
    renamed = said(send(staff, save="1", **fields | {"name": "All"}).text)
    assert "Was: With no name.Now: Named “All”." in renamed


@pytest.mark.parametrize(
    "wrong", [{"id": ""}, {"revision": "x"}, {"button": "end"}, {"id": "never", "button": "undo"}]
)
def test_a_button_that_makes_no_sense_changes_nothing(api, staff, wrong):
    send(staff, **BLOCK)
    before, form = api.get("rules"), {"id": "new", "revision": "2", "button": "delete"}
    assert send(staff, "/rules/change", **form | wrong).status_code in (404, 422)
    assert api.get("rules") == before
