"""What the two route classes promise."""

from collections import Counter
from typing import Annotated

import pytest
from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.routing import iter_route_contexts

from app.api import fields
from app.api.decoding import parse_query, read_body
from app.api.dependencies import READ_CHECKS, ServiceDep, SettingsDep
from app.api.routing import StorefrontRoute
from app.domain.events import check
from app.domain.keys import Scope
from app.runtime.keys import Keyring
from app.store.connected_shop import read_connected_shop
from app.store.keys import create_key
from tests.api.harness import event
from tests.databases import eventually

NoQuery = Annotated[fields.Parameters, Query()]


async def fits(service: ServiceDep, query: NoQuery) -> Response: ...
def is_not_async(service: ServiceDep, query: NoQuery) -> Response: ...
async def takes_more(service: ServiceDep, query: NoQuery, settings: SettingsDep) -> Response: ...
async def takes_another_service(service: SettingsDep, query: NoQuery) -> Response: ...
async def takes_a_header(service: ServiceDep, query: Annotated[str, Header()]) -> Response: ...
async def returns_a_dict(service: ServiceDep, query: NoQuery) -> dict: ...
async def needs_injection(request: Request, settings: SettingsDep): ...
async def cleans_up(request: Request):
    yield


@pytest.mark.parametrize(
    ("path", "endpoint", "more", "told"),
    [
        ("/a", is_not_async, [], "an async function"),
        ("/a", takes_more, [], "`service` and `query` alone"),
        ("/a", takes_another_service, [], "ServiceDep"),
        ("/a", takes_a_header, [], "from the URL's query"),
        ("/a", returns_a_dict, [], "return a Response"),
        ("/a/{id}", fits, [], "no parameter in its path"),
        ("/a", fits, [Depends(needs_injection)], "`request` alone"),
        ("/a", fits, [Depends(cleans_up)], "`request` alone"),
    ],
)
def test_a_route_that_does_not_fit_the_storefront_class_fails_when_declared(
    path, endpoint, more, told
):
    router = APIRouter(route_class=StorefrontRoute, dependencies=READ_CHECKS)
    router.get("/fits")(fits)
    with pytest.raises(TypeError, match=f"{endpoint.__name__} must .*{told}"):
        router.get(path, dependencies=more)(endpoint)


def test_the_application_adds_no_dependency_that_a_storefront_route_would_skip(api):
    contexts = iter_route_contexts(api.client.app.routes)
    storefront = [each for each in contexts if isinstance(each.original_route, StorefrontRoute)]
    assert {"/v1/recommendations", "/v1/batch", "/v1/events"} <= {each.path for each in storefront}
    assert all(each.dependencies == each.original_route.dependencies for each in storefront)


@pytest.mark.parametrize(
    ("method", "url", "body", "is_write"),
    [
        ("GET", "popular?k=7", None, False),
        ("POST", "batch", {"lists": [{"list": "popular", "k": "7"}]}, False),
        ("POST", "events", event("ada", "mug"), True),
        ("DELETE", "experiment?number=7", None, True),
        ("PUT", "rules/1", {"action": "pin", "products": {"only": ["a"]}, "position": 7}, True),
    ],
)
def test_each_part_of_a_request_is_checked_once(api, monkeypatch, method, url, body, is_write):
    api.ok("PUT", "connection", {"address": "shop.example", "token": "a", "replaces": None})
    calls = Counter()

    def count(target, original, part):
        def counted(*arguments):
            calls[part] += 1
            return original(*arguments)

        monkeypatch.setattr(target, counted)

    count("app.runtime.keys.Keyring.holder_of", Keyring.holder_of, "key")
    count("app.api.dependencies.read_connected_shop", read_connected_shop, "token")
    for module in "decoding", "dependencies", "routing":
        count(f"app.api.{module}.parse_query", parse_query, "query")
    count("app.api.decoding.read_body", read_body, "body")
    # Each of these requests has one 7 or one event, so these count its validations.
    count("app.api.fields.parse_number", fields.parse_number, "validation")
    count("app.api.routes.events.check", check, "validation")

    answer = api.client.request(method, f"/v1/{url}", json=body, headers={"X-Shop-Token": "a"})

    assert answer.is_success, answer.text
    assert calls.pop("query", 0) <= 1
    assert calls == Counter(key=1, token=is_write, body=body is not None, validation=1)


@pytest.mark.parametrize("path", ["events", "products"])
def test_a_body_is_not_read_for_a_key_that_may_not_send_it(api, monkeypatch, path):
    weak = {"X-API-Key": create_key(api.database, Scope.READ, "")}
    eventually(lambda: api.client.get("/v1/popular", headers=weak).is_success)
    monkeypatch.setattr("fastapi.Request.stream", lambda _: pytest.fail("the body was read"))

    for headers, status in ({"X-API-Key": ""}, 401), ({"X-API-Key": "wrong"}, 401), (weak, 403):
        assert api.client.post(f"/v1/{path}", content=b"{", headers=headers).status_code == status
