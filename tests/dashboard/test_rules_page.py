import html
import re
import threading

import pytest

from app.domain.errors import Unavailable
from tests.api.harness import KEY, Api, event
from tests.dashboard.forms import Visitor
from tests.databases import eventually

BLOCK = {"rule_id": "new", "action": "block", "products-only": "mug", "save": "1"}


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("rules"), timezone="Asia/Kolkata") as api:
        kitchen = {"categories": ["Kitchen > Cups"], "brand": "Kitchencraft"}
        api.post(
            "products", [{"product_id": p, "title": p.title()} | kitchen for p in ("mug", "cup")]
        )
        api.post("events", [event("ann", "mug"), event("bob", "mug"), event("ann", "cup")])
        yield api


@pytest.fixture
def api(stocked):
    yield stocked
    for rule in stocked.get("rules")["rules"]:
        stocked.ok("DELETE", "rules", id=rule["id"])


@pytest.fixture(scope="module")
def staff(stocked):
    return Visitor(stocked).sign_in()


def fields_of(page):
    """What a browser would send for the form as it stands."""
    fields = {}
    for tag in re.findall("<input [^>]+>", page):
        is_off = re.search('type="(radio|checkbox)"', tag) and " checked" not in tag
        name, value = (re.search(f' {key}="(.*?)"', tag)[1] for key in ("name", "value"))
        if not is_off and name != "csrf_token":
            fields.setdefault(name, []).append(html.unescape(value))
    areas = re.findall('<textarea [^>]*name="(.+?)"[^>]*>(.*?)</textarea>', page, re.DOTALL)
    return fields | {name: html.unescape(text) for name, text in areas}


def test_no_change_is_made_without_a_session_and_its_token(api, staff):
    api.ok("PUT", "rules", {"action": "block", "products": {"only": "cup"}}, id="old")
    rules, stranger, reader = api.get("rules"), Visitor(api), Visitor(api)
    reader.client.headers["X-API-Key"] = KEY
    assert "Hide “Cup”" in reader.client.get("/rules").text
    for path in "/rules/edit", "/rules/end", "/rules/delete":
        answers = [
            stranger.post(path, id="old", **BLOCK),
            reader.post(path, id="old", **BLOCK),
            staff.post(path, id="old", csrf_token=stranger.csrf_token(), **BLOCK),
            api.client.post(path, data=BLOCK | {"id": "old"}),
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
    assert staff.post("/rules/edit", save="1", **fields).status_code == 303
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
        ({"ends-day": "2020-01-01"}, "has already passed"),
        ({"starts-day": "2099-03-02", "ends-day": "2099-03-01"}, "must end after it starts"),
    ],
)
def test_a_wrong_entry_is_explained_and_kept(api, staff, typed, told):
    answer = staff.post("/rules/edit", **BLOCK | typed)
    assert answer.status_code == 422
    assert told in answer.text
    kept = fields_of(answer.text)
    assert all("".join(kept.get(name, [])) == "".join(text) for name, text in typed.items())
    assert api.get("rules") == {"rules": []}


@pytest.mark.parametrize(
    ("products", "told"),
    [
        ({"newer_than": 1}, "added in the last 24 hours"),
        ({"attribute": ["size:M", "size:"]}, "with size M or not given"),
        ({"exclude_attribute": ["size:M", "size:"]}, "with any size and without size M"),
    ],
)
def test_a_rule_on_age_or_a_missing_size_is_put_into_words(api, staff, products, told):
    api.ok("PUT", "rules", {"action": "block", "products": products}, id="a")
    assert f"Hide products {told}" in staff.client.get("/rules").text


def test_a_search_offers_categories_and_brands_to_add(api, staff):
    form = {"rule_id": "new", "action": "boost", "strength": "2,5", "products-search": "kitchen"}
    offered = re.findall(
        'name="add" value="products:(.+?)"', staff.post("/rules/edit", **form).text
    )
    assert {"category:Kitchen", "exclude_category:Kitchen", "brand:Kitchencraft"} < set(offered)
    page = staff.post("/rules/edit", add="products:category:Kitchen", **form).text
    staff.post("/rules/edit", save="1", **fields_of(page))
    rule = {"id": "new", "action": "boost", "strength": 2.5, "products": {"category": ["Kitchen"]}}
    assert api.get("rules") == {"rules": [rule]}


def test_why_is_this_not_shown_names_the_rule(api):
    block = {"action": "block", "products": {"only": "mug"}}
    api.ok("PUT", "rules", block | {"name": "Recall", "lists": "popular"}, id="recall")
    api.ok("PUT", "rules", block | {"placements": "cart"}, id="cart")
    page = api.client.get("/explore", params={"why": "mug"}).text
    said = " ".join(re.sub("<.+?>", "", page).split())
    assert "Trending A rule hides it. See the rule Recall." in said
    assert "Hide “Mug”. In every list, at “cart”." in said
    assert 'href="/rules/edit?id=recall"' in page


def test_a_preview_shows_a_page_on_which_the_rule_matters_and_changes_no_list(api, staff):
    form = {"rule_id": "new", "action": "block", "products-only": "mug", "show": "preview"}
    before, after = (
        staff.post("/rules/edit", **form).text.split('id="before"')[1].split('id="after"')
    )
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
