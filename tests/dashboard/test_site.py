"""Who may see the pages, and what they say."""

import os
import re
import subprocess
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from markupsafe import Markup

from app.dashboard.activity import read_activity
from app.domain.events import Event, Kind
from app.domain.keys import Scope
from app.store import lease, models
from app.store.apply import apply
from app.store.codecs import as_json
from app.store.database import Session
from app.store.keys import create_key
from app.store.tables import models as models_table
from app.store.trainings import Loss, TrainingRecord
from app.store.writes.transaction import write_transaction
from tests.api.harness import DAY, KEY, Api, T, event
from tests.conftest import require
from tests.databases import Postgres, eventually

PAGES = "/", "/explore", "/explore?q=mug", "/explore?customer=ann&product=mug&why=tea", "/models"


def text(api, path, status=200):
    answer = api.client.get(path)
    assert answer.status_code == status
    return Markup(answer.text.partition("<main>")[2].replace("<", " <")).striptags()


def stock(api):
    titles = {"mug": "Café mug", "tea": "Green tea", "pot": "Tea pot"}
    api.post("products", [{"product_id": id, "title": title} for id, title in titles.items()])
    api.post("events", [event("ann", "mug"), event("bob", "pot"), event("cy", "pot")])


@pytest.mark.parametrize("path", PAGES)
def test_nothing_shows_without_an_admin_key(api, path):
    lesser = create_key(api.database, Scope.WRITE, "shop")
    stock(api)
    del api.client.headers["X-API-Key"]
    for given in (
        {},
        {"auth": ("anyone", KEY)},
        {"auth": (KEY, "")},
        {"headers": {"X-API-Key": "wrong"}},
        {"headers": {"X-API-Key": lesser}},
        {"headers": {"Authorization": b"Basic \xff=="}},
        {"headers": {"Authorization": f"Digest {KEY}"}},
    ):
        answer = api.client.get(path, **given)
        assert answer.status_code == 401
        assert answer.headers["WWW-Authenticate"] == "Bearer"
        assert "needs a key" in answer.text
        assert "mug" not in answer.text
    for given in (
        {"headers": {"X-API-Key": KEY}},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
    ):
        answer = api.client.get(path, **given)
        assert answer.status_code == 200
        assert KEY not in answer.text


def test_pages_allow_no_script_and_are_never_kept(api):
    for path in *PAGES, "/?days=1":
        headers = api.client.get(path).headers
        policy = headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none'")
        assert "script-src" not in policy
        assert "unsafe" not in policy
        assert (headers["Cache-Control"], headers["Referrer-Policy"]) == ("no-store", "no-referrer")
    assert "default-src 'self'" in api.client.get("/docs").headers["Content-Security-Policy"]


def test_a_bad_address_says_what_is_wrong(api):
    assert "days: must be one of 7, 30" in text(api, "/?days=many", 422)
    assert "customer: holds a NUL" in text(api, "/explore?customer=%00", 422)
    assert "the limit is 190" in text(api, "/explore?q=" + "x" * 191, 422)
    assert "no such model" in text(api, "/models?version=9", 404)


def test_pages_read_sums_and_write_nothing(api, monkeypatch):
    stock(api)
    api.get("recommendations", user_id="ann")
    before, statements, run = api.get("reports"), [], Session.run

    def noted(session, statement, *more, **values):
        statements.append(session.database.compiled(statement)[0])
        return run(session, statement, *more, **values)

    monkeypatch.setattr(Session, "run", noted)
    for path in PAGES:
        text(api, path)
    assert any("FROM event_counts" in each for each in statements)
    assert not [each for each in statements if re.search(r"FROM (events|orders|ratings)\b", each)]
    assert api.get("reports") == before


def test_the_overview_shows_the_reports_figures(tmp_path, database_url):
    with Api(tmp_path, database_url=database_url) as api:
        stock(api)
        for _ in range(4):
            issued = api.get("popular", placement="home")["recommendation_id"]
        now = int(time.time())
        for user_id, at in ("dee", now), ("eve", now - 20 * DAY):
            click = event(user_id, "tea", "view", recommendation_id=issued, timestamp=at)
            api.post(
                "events", [click, event(user_id, "tea", quantity=2, price=600.25, timestamp=at)]
            )
        api.get("reports")
        assert "home 2,401.00 4 lists · 2 clicks · 2 orders" in text(api, "/")
        assert "home 1,200.50 4 lists · 1 click · 1 order" in text(api, "/?days=7")
        assert "They hold 5 of your 7 events" in text(api, "/?days=7")


def test_old_events_are_charted_up_to_the_latest(api):
    api.post("events", [event("ann", "mug", timestamp=T), event("ann", "tea", timestamp=T - DAY)])
    page = text(api, "/")
    assert "the 30 days up to 15 Jun 2025" in page
    assert "No recent events" in page
    assert "14 Jun\nPurchases: 1" in page


def test_undated_events_are_charted_by_type(api):
    undated = [Event("ann", "mug", Kind.PURCHASE), Event("ann", "mug", Kind.RATING, rating=4)]
    apply(api.database, undated, live=False)
    assert re.search("Events by type .* Purchases 1 Ratings 1", text(api, "/"))


def test_days_are_the_shops_own_across_a_change_of_the_clocks(api):
    zone = ZoneInfo("Europe/Berlin")
    moments = "2025-03-29 23:30", "2025-03-30 00:30", "2025-03-30 23:30", "2025-03-31 00:30"
    times = [int(datetime.fromisoformat(each).replace(tzinfo=zone).timestamp()) for each in moments]
    api.post("events", [event("ann", "mug", timestamp=at) for at in times])
    columns = read_activity(api.database, times[-1], 7, zone).chart.columns
    counts = {each.name: each.blocks[0][1] for each in columns if each.blocks}
    assert counts == {"29 Mar": 1, "30 Mar": 2, "31 Mar": 1}


def test_the_start_pages_command_reaches_the_store_from_any_folder(api, monkeypatch):
    monkeypatch.setenv("ALSOBOUGHT_DATA_DIR", str(api.settings.data_dir))
    command = Markup(re.findall(r"(?s)<pre>(.*?)</pre>", api.client.get("/").text)[-1]).unescape()
    shell_env = {k: v for k, v in os.environ.items() if not k.startswith("ALSOBOUGHT_")}
    key = subprocess.check_output(command, shell=True, cwd="/", env=shell_env, text=True).strip()
    eventually(lambda: api.client.get("/v1/popular", headers={"X-API-Key": key}).is_success)


def test_a_failed_training_is_told(api):
    stock(api)
    lease.note_outcome(api.database, "out of memory")
    assert "The last training failed out of memory" in text(api, "/")


def test_search_ignores_case_and_accents_and_puts_the_exact_id_first(api):
    stock(api)
    api.post("products", {"product_id": "pot-red", "parent_id": "pot", "sku": "R-77"})
    assert "1 product for “MUG cafe” CM Café mug" in text(api, "/explore?q=MUG+cafe")
    assert re.search("2 products .* Green tea .* Tea pot", text(api, "/explore?q=tea"))
    assert re.search("2 products .* Tea pot .* Green tea", text(api, "/explore?q=te"))
    assert "1 product for “r-7” TP Tea pot" in text(api, "/explore?q=r-7")
    assert "is a variant of this product" in text(api, "/explore?product=pot-red")


def test_explore_answers_for_the_product_that_was_named(api):
    titles = {"51008": "Łódź print", "mug": "Mug"} | {f"m{n}": f"Mug no. {n}" for n in range(8)}
    api.post("products", [{"product_id": id, "title": title} for id, title in titles.items()])
    api.post("events", [event("ann", f"m{n}") for n in range(8)])
    assert "1 product for “lodz”" in text(api, "/explore?q=lodz")
    assert "Explain Mug Id mug " in text(api, "/explore?why=MUG")
    assert "Explain Łódź print Id 51008" in text(api, "/explore?why=+51008")
    assert re.search("Which one.* Łódź print", text(api, "/explore?why=5100"))


def test_explore_shows_a_products_kind_and_audience_and_follows_a_correction(api):
    def shown(product_id):
        page = text(api, f"/explore?product={product_id}")
        found = re.search("Kind of product (.*) Who it is for (.*) To correct these", page)
        return found and tuple(
            each.replace(" .", ".").replace(" ,", ",") for each in found.groups()
        )

    sorts = "Parka", "Boot", "Hat", "Sock", "Belt"
    products = [
        {"product_id": f"{sort}{n}", "title": f"Plain {sort}", "categories": [f"Women > {sort}s"]}
        for sort in sorts
        for n in range(4)
    ]
    products += [
        {"product_id": "Hat0-s", "parent_id": "Hat0"},
        {"product_id": "loose", "title": "Men's winter parka"},
        {"product_id": "odd", "title": "Oddment"},
    ]
    api.post("products", products)
    api.post("events", event("ann", "stray"))
    assert shown("Hat0") == shown("Hat0-s") == ("Hats.", "Women.")
    assert shown("loose") == ("Parkas, guessed from its title.", "Men.")
    assert (
        shown("odd") == shown("stray") == ("Not clear from its categories or title.", "Everybody.")
    )

    markup = "<img src=x onerror=alert(1)>"
    api.post("products", {"product_id": "odd", "attributes": {"kind": markup, "age_group": "kids"}})
    assert shown("odd") == (f"{markup}.", "Children.")
    assert markup not in api.client.get("/explore?product=odd").text
    api.ok("DELETE", "products", id="odd")
    assert shown("odd") is shown("never-seen") is None

    api.post("products", [each | {"categories": ["Wine"]} for each in products])
    assert shown("Hat0")[0] == "Wine. Your shop’s kinds are broad, so lists are not varied by kind."


def test_explore_trims_a_pasted_customer_id_and_keeps_it_from_page_to_page(api):
    stock(api)
    assert "Customer ann 1 event" in text(api, "/explore?customer=+ann%09")
    for path in ("/explore?customer=ann", "/explore?customer=ann&q=tea"):
        page = api.client.get(path).text
        assert '<input type="hidden" name="customer" value="ann">' in page.partition("Search<")[0]
        links = re.findall(r'href="(/explore\?[^"]*product=[^"]*)"', page)
        assert links
        assert all("customer=ann" in link for link in links)


def test_a_guest_is_found_by_e_mail_address(api):
    api.post("events", {"email": "ann@example.com", "product_id": "mug", "type": "purchase"})
    assert "Bought Product mug" in text(api, "/explore?customer=Ann@example.com")


@pytest.mark.parametrize(
    ("report", "said"),
    [
        ({}, "too few customers"),
        ({"validation": [1], "reliance": {"a": None}, "settings": "x"}, "too few customers"),
        ({"validation": {"new": {"model": 0, "best_sellers": 0}}}, "Too early to tell"),
        (
            {"validation": {"new": {"questions": 90, "model": 0.1, "best_sellers": 0.2}}},
            "0.5× best sellers",
        ),
        ({"gate": "Trending is served.", "reliance": {"Trends": 1}}, "Trending is served."),
    ],
)
def test_any_versions_report_can_be_shown(api, report, said):
    losses = [Loss("flat", 1, 0.0, None), Loss("flat", 2, 0.0, 0.0), Loss("one", 1, 3e7, None)]
    record = as_json(TrainingRecord(losses=losses, report=report))
    with write_transaction(api.database) as write:
        write.session.upsert(models_table, [models.Published(1, "", T, 2.0, 0, record)])
    assert said in text(api, "/models")


@pytest.mark.slow
def test_an_outage_gets_a_page_of_its_own_and_lists_can_still_be_seen(tmp_path):
    require(Postgres.needs)
    with Postgres() as server, Api(tmp_path, database_url=server.new_database()) as api:
        stock(api)
        with server.stopped(None):
            eventually(lambda: "without the database" in api.client.get("/readyz").text)
            for path in "/", "/models", "/explore?customer=stranger":
                assert "The database is not answering" in text(api, path, 503)
            assert "Tea pot" in text(api, "/explore")
        eventually(lambda: api.client.get("/").is_success)
