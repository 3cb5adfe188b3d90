"""Shops that use the same ids, and must each answer as if they had the installation alone."""

import random
import re
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import Route

from app.store import lease
from tests.api.harness import Api, operator_key
from tests.api.neighbours.keeper import Keeper
from tests.api.neighbours.shop import Shop
from tests.api.neighbours.transcript import transcript
from tests.api.test_a_shops_life import START

SETTINGS = {
    None: {"timezone": "Asia/Kolkata", "rating_max": "10", "woocommerce_statuses": "completed"},
    "oolong": {},
    "oolong-2": {"timezone": "America/Lima", "include_purchased": "true", "factors": "4"},
}
"""By shop. The second must not inherit the main shop's, and its name begins the third's."""
TURN_SECONDS = 900
CHECKED_APART = {"GET /v1/shops", "GET /shops", "GET /openapi.json"}
"""These differ by design, so `check_the_operators_view` has them."""


def settings_of(name):
    return SETTINGS[name] | {"woocommerce_secret": f"the secret of {name}"}


class Story(ExitStack):
    """The shops' lives in one installation, of which the first named is the main shop."""

    def __init__(self, folder, database_url, names, seed):
        super().__init__()
        self.random, self.turn, self.keepers, self.current = random.Random(seed), 0, {}, None
        self.enter_context(patch("time.time", self.time))
        self.api = Api(folder, database_url=database_url, **settings_of(names[0]))
        self.enter_context(self.api)
        for name in names:
            own = settings_of(name)
            shop = self.enter_context(Shop(self.api, None if name == names[0] else name, own))
            self.keepers[name] = Keeper(shop, f"{seed}-{name}", own["woocommerce_secret"])

    def time(self):
        return self.current.time() if self.current else START

    def each(self, step_of):
        """One turn. Each shop's clock runs from the turn's start, whoever went before it."""
        self.turn += 1
        lease.beat(self.api.database)
        for name, keeper in self.random.sample(list(self.keepers.items()), len(self.keepers)):
            keeper.oracle.now = keeper.lists.now = START + self.turn * TURN_SECONDS
            self.current = keeper
            keeper.take(step_of(name, keeper))
            keeper.ask_as_the_others_do(self.turn)

    def tell(self, foreign=None):
        """Answers the neighbours' secrets that each shop tried, which `foreign` gives again."""
        self.each(lambda _, keeper: keeper.open_up)
        chores = {name: keeper.chores() for name, keeper in self.keepers.items()}
        while any(chores.values()):
            self.each(lambda name, _: chores[name].pop())
        foreign = foreign or {
            name: [other.secrets for other in self.keepers.values() if other is not keeper]
            for name, keeper in self.keepers.items()
        }
        for n in range(len(SETTINGS) - 1):
            self.each(lambda name, keeper, n=n: partial(keeper.try_out, foreign[name][n]))
        self.each(lambda _, keeper: keeper.read_everything)
        self.each(lambda _, keeper: keeper.restore)
        self.api.restart()
        for keeper in self.keepers.values():
            keeper.api.connect()
        self.each(lambda _, keeper: keeper.read_everything)
        return foreign


def check_every_route_was_reached(shop):
    served = {
        (each.request.method, each.request.url.path.removeprefix(shop.root))
        for each in shop.answers
        if each.status_code < 400
    }
    missed = {
        f"{method} {route.path}"
        for route in iter_route_contexts(shop.client.app.routes)
        if isinstance(route.original_route, Route)
        for method in route.methods - {"HEAD"}
        if not any(method == used and route.path_regex.match(path) for used, path in served)
    }
    assert missed == CHECKED_APART


def check_the_operators_view(story):
    story.current.api.train()
    story.each(lambda _, keeper: keeper.choose_interests)
    operator = {"X-API-Key": operator_key(story.api)}
    seen = story.api.client.get("/v1/shops", headers=operator).json()
    page = story.api.client.get("/shops", headers=operator).text
    assert re.search(r">\d+ minutes ago<", page)
    for health in seen["main"], *seen["shops"]:
        shop = story.keepers[health["name"] or None].api
        status, figures = shop.get("status"), ("events", "users", "products")
        assert [health[each] for each in figures] == [status[each] for each in figures]
        assert f'href="{shop.root}/"' in page
        servers = shop.client.get("/openapi.json").json().get("servers", [])
        assert [each["url"] for each in servers] == ([shop.root] if shop.name else [])


@pytest.fixture(autouse=True)
def steady(monkeypatch):
    """No answer may depend on the machine's load, or on when a background task last ran."""
    monkeypatch.setattr("app.serving.state.shoppers.WAIT_SECONDS", 30)
    monkeypatch.setattr("app.runtime.follower.STALL_SECONDS", 60)
    monkeypatch.setattr("app.api.metrics.STORE_SECONDS", 60)
    monkeypatch.setattr("app.runtime.service.CHECK_SECONDS", 3_600)
    monkeypatch.setattr("app.runtime.recent_orders.NOTABLE_CHANGE", -1)


def compare(folder, new_url, seed):
    with Story(folder / "together", new_url(), list(SETTINGS), seed) as together:
        foreign = together.tell()
        answers = {name: transcript(keeper.api) for name, keeper in together.keepers.items()}
        for keeper in together.keepers.values():
            check_every_route_was_reached(keeper.api)
        check_the_operators_view(together)
    for name in SETTINGS:
        with Story(folder / str(name), new_url(), [name], seed) as alone:
            alone.tell(foreign)
        for hosted, own in zip(answers[name], transcript(alone.keepers[name].api), strict=True):
            assert hosted == own


@pytest.mark.slow
def test_each_shop_answers_as_it_would_alone(tmp_path):
    compare(tmp_path, lambda: None, seed=0)


@pytest.mark.parametrize(("kind", "seed"), [("postgresql", 1), ("mariadb", 2)])
def test_each_shop_answers_as_it_would_alone_on_a_server(tmp_path, database_server, kind, seed):
    server = database_server(kind)
    compare(tmp_path, lambda: server.new_user(server.new_database(), is_owner=True), seed)
