"""Shops under /shops/NAME, which come, change and go while the service runs."""

import asyncio
import threading
import time

import pytest

from app.api.hosting.turns import CALLS_IN_A_TURN, Turns
from app.domain.events import Event, Kind
from app.domain.keys import Scope
from app.runtime.threads import Lane
from app.serving.lru import Budget, Lru
from app.store.apply import apply
from app.store.hosting import new_shop, remove_shop
from app.store.keys import create_key, revoke_key
from app.store.shops import open_shop, read_shops, replace_settings, revise, shop_file, shop_named
from tests.api.harness import Api, event, operator_key
from tests.databases import administer, eventually


class Hosted:
    def __init__(self, api, name):
        with new_shop(api.database, name, api.settings.data_dir) as database:
            self.key = create_key(database, Scope.ADMIN, "")
        self.api, self.name, self.entry = api, name, shop_named(name, read_shops(api.database))

    def store(self):
        return open_shop(self.api.database, self.entry)

    def call(self, path, body=None, key=None):
        method, headers = "GET" if body is None else "POST", {"X-API-Key": key or self.key}
        url = f"/shops/{self.name}{path}"
        return self.api.client.request(method, url, json=body, headers=headers)

    def ids(self, path="popular"):
        return [each["product_id"] for each in self.call(f"/v1/{path}").json()["products"]]


@pytest.fixture
def api(tmp_path, owners_url, monkeypatch):
    """On each kind of database. Its lists wait even for a busy server."""
    monkeypatch.setattr("app.serving.state.shoppers.WAIT_SECONDS", 30)
    with Api(tmp_path, database_url=owners_url) as api:
        yield api


def test_each_shop_has_its_own_data_and_follows_other_writers(api):
    tea, hats = Hosted(api, "tea"), Hosted(api, "hats")
    assert tea.call("/v1/events/", [event("ada", "sencha")]).is_success
    api.post("events", [event("ada", "mug")])
    assert (tea.ids(), hats.ids(), api.ids("popular")) == (["sencha"], [], ["mug"])
    with hats.store() as database:
        apply(database, [Event("ada", "cap", Kind.PURCHASE)])
    eventually(lambda: hats.ids() == ["cap"], 5)
    assert tea.ids("buy-again?user_id=ada") == ["sencha"]


def test_a_key_opens_its_own_shop_and_an_operators_opens_all(api):
    tea, hats, operator = Hosted(api, "tea"), Hosted(api, "hats"), operator_key(api)
    with tea.store() as database:
        database.is_hosted = False  # to plant a key that no command would make there
        stray = create_key(database, Scope.OPERATOR, "")
    for key in hats.key, api.client.headers["X-API-Key"], stray:
        assert tea.call("/v1/popular", key=key).status_code == 401
    assert api.client.get("/v1/popular", headers={"X-API-Key": tea.key}).status_code == 401
    assert tea.call("/v1/status", key=operator).is_success
    assert tea.call("/v1/shops", key=operator).status_code == 404
    assert api.client.get("/v1/shops").status_code == api.client.get("/shops").status_code == 403
    revoke_key(api.database, operator)
    eventually(lambda: tea.call("/v1/status", key=operator).status_code == 401, 5)


def test_a_shop_is_set_removed_and_added_again_while_the_service_runs(api):
    assert api.client.get("/shops/tea/v1/popular").status_code == 404
    assert read_shops(api.database) == []
    tea = Hosted(api, "tea")
    tea.call("/v1/events", [event("ada", "sencha")])
    assert tea.ids("recommendations?user_id=ada") == []
    with tea.store() as database, database.transaction() as session:
        replace_settings(session, {"include_purchased": "true"})
    revise(api.database, tea.entry)
    eventually(lambda: tea.ids("recommendations?user_id=ada") == ["sencha"], 10)
    remove_shop(api.database, tea.entry, api.settings.data_dir)
    eventually(lambda: tea.call("/v1/popular").status_code == 404, 5)
    again = Hosted(api, "tea")
    assert again.ids() == []
    assert again.call("/v1/popular", key=tea.key).status_code == 401


def test_shops_are_still_followed_after_the_clock_is_set_back(api, monkeypatch):
    assert Hosted(api, "tea").ids() == []
    clock = time.time
    monkeypatch.setattr("time.time", lambda: clock() - 3_600)
    assert Hosted(api, "hats").ids() == []


def test_metrics_docs_and_pages_are_the_shops_own(api):
    tea, hats = Hosted(api, "tea"), Hosted(api, "hats")
    tea.ids("similar?product_id=1")
    counted = 'alsobought_requests_total{method="GET",route="/v1/similar",status="200"} 1.0'
    assert counted in tea.call("/metrics").text
    assert "/v1/similar" not in hats.call("/metrics").text + api.client.get("/metrics").text
    assert tea.call("/openapi.json").json()["servers"] == [{"url": "/shops/tea"}]
    assert "/shops/tea" not in api.client.get("/openapi.json").text
    assert "/shops/tea/openapi.json" in tea.call("/docs").text
    page = tea.call("").text
    assert "alsobought --shop tea" in page
    assert 'href="/shops/tea/explore"' in page
    assert str(api.settings.data_dir) not in page


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_the_operators_page_asks_for_the_operators_key(api):
    asked = api.client.get("/shops", headers={"X-API-Key": "", "Accept": "text/html"})
    assert "keys create --scope operator" in asked.text
    assert "keys create --scope admin" in api.client.get("/sign-in").text


def test_a_damaged_shop_is_reported_and_leaves_the_others_serving(api, owners_url):
    tea, hats = Hosted(api, "tea"), Hosted(api, "hats")
    hats.call("/v1/events", [event("ada", "cap")])
    api.__exit__()
    if api.database.is_local:
        shop_file(api.database, tea.entry).write_bytes(b"not a database" * 1_000)
    else:
        administer(owners_url, f"DROP TABLE {tea.entry.prefix}changes")
    api.start()
    refusal = api.client.get("/shops/tea/v1/popular")
    assert refusal.status_code == 503
    assert tea.entry.store not in refusal.text
    assert hats.ids() == ["cap"]
    headers = {"X-API-Key": operator_key(api)}
    working, damaged = api.client.get("/v1/shops", headers=headers).json()["shops"]
    assert (working["name"], working["events"], working["products"]) == ("hats", 1, 1)
    assert (damaged["name"], damaged["health"], damaged["events"]) == ("tea", "failing", None)
    assert "could not be opened" in api.client.get("/shops/", headers=headers).text


def test_a_flood_of_calls_lets_another_shops_call_pass():
    order = []

    async def call(turns, name):
        await turns.take()
        order.append(name)

    async def story():
        flooded, quiet = Turns(), Turns()
        await asyncio.gather(*(call(flooded, n) for n in range(100)), call(quiet, "quiet"))

    asyncio.run(story())
    assert order.index("quiet") == CALLS_IN_A_TURN
    assert [each for each in order if each != "quiet"] == list(range(100))


def test_a_stalled_shop_holds_only_its_own_few_threads():
    stalled, other, go = Lane(2), Lane(1), threading.Event()
    waiting = [stalled.submit(go.wait, 30) for _ in range(50)]
    assert other.submit(sum, [1, 2]).result(5) == 3
    eventually(lambda: sum(each.running() for each in waiting) == 2, 5)
    go.set()
    assert all(each.result(5) for each in waiting)


def test_a_busy_shops_cache_cannot_empty_a_quiet_ones():
    budget = Budget(1_000)
    quiet, busy = Lru(budget), Lru(budget)
    quiet.put("kept", 1, 100)
    for key in range(500):
        busy.put(key, key, 10)
        assert budget.used <= 1_000
    assert (quiet.get("kept"), busy.get(499), busy.get(0)) == (1, 499, None)
