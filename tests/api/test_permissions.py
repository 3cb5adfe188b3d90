"""Who may do what: every route and page, with a key of every scope and with none."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from app.domain.keys import Scope
from app.store.keys import create_key
from tests.api.harness import Api, event
from tests.dashboard.forms import Visitor
from tests.databases import eventually

OPERATOR = {"operator"}
ADMINS = {"admin", *OPERATOR}
MERCHANDISERS = {"merchandiser", *ADMINS}
VIEWERS = {"viewer", *MERCHANDISERS}
WRITERS = {"write", *ADMINS}
READERS = {"read", *WRITERS}
ANYBODY = {None, *READERS, *VIEWERS}

CALLS = {
    "GET /openapi.json": ANYBODY,
    "HEAD /openapi.json": ANYBODY,
    "GET /static-offline-docs/{path}": ANYBODY,
    "GET /docs": ANYBODY,
    "GET /docs/oauth2-redirect": ANYBODY,
    "GET /healthz": ANYBODY,
    "GET /readyz": ANYBODY,
    "GET /uptime": ANYBODY,
    "POST /v1/webhooks/woocommerce": ANYBODY,  # It is signed instead.
    "GET /v1/keys/current": READERS | VIEWERS,
    "GET /v1/recommendations": READERS,
    "GET /v1/similar": READERS,
    "GET /v1/bought-together": READERS,
    "GET /v1/popular": READERS,
    "GET /v1/buy-again": READERS,
    "GET /v1/recently-viewed": READERS,
    "GET /v1/rerank": READERS,
    "POST /v1/batch": READERS,
    "GET /v1/predicted-ratings": READERS,
    "GET /metrics": READERS,
    "POST /v1/events": WRITERS,
    "PUT /v1/orders/{order_id}": WRITERS,
    "DELETE /v1/orders/{order_id}": WRITERS,
    "DELETE /v1/ratings": WRITERS,
    "POST /v1/products": WRITERS,
    "GET /v1/products/{product_id}": WRITERS,
    "DELETE /v1/products/{product_id}": WRITERS,
    "PUT /v1/users/{user_id}": WRITERS,
    "GET /v1/users/{user_id}": WRITERS,
    "DELETE /v1/users/{user_id}": WRITERS,
    "POST /v1/merges": WRITERS,
    "GET /v1/holdings": WRITERS,
    "GET /v1/holdings/products": WRITERS,
    "POST /v1/holdings/products": WRITERS,
    "GET /v1/holdings/orders": WRITERS,
    "POST /v1/holdings/orders": WRITERS,
    "GET /v1/connection": WRITERS,
    "PUT /v1/connection": WRITERS,
    "GET /v1/earnings": WRITERS | VIEWERS,
    "GET /v1/reports": VIEWERS,
    "GET /v1/experiment": VIEWERS,
    "PUT /v1/experiment": ADMINS,
    "DELETE /v1/experiment": ADMINS,
    "GET /v1/rules": MERCHANDISERS,
    "GET /v1/rules/{rule_id}": MERCHANDISERS,
    "PUT /v1/rules/{rule_id}": MERCHANDISERS,
    "DELETE /v1/rules/{rule_id}": MERCHANDISERS,
    "GET /v1/status": ADMINS,
    "POST /v1/train": ADMINS,
    "GET /v1/shops": OPERATOR,
}
PAGES = {
    "GET /sign-in": ANYBODY,
    "POST /sign-in": VIEWERS,
    "POST /sign-out": VIEWERS,
    "GET /": VIEWERS,
    "GET /report": VIEWERS,
    "POST /experiment/start": ADMINS,
    "POST /experiment/end": ADMINS,
    "GET /explore": MERCHANDISERS,
    "GET /rules": MERCHANDISERS,
    "GET /rules/show": MERCHANDISERS,
    "POST /rules/change": MERCHANDISERS,
    "GET /rules/edit": MERCHANDISERS,
    "POST /rules/edit": MERCHANDISERS,
    "GET /models": ADMINS,
    "GET /keys": ADMINS,
    "POST /keys": ADMINS,
    "POST /keys/revoke": ADMINS,
    "GET /shops": OPERATOR,
}
CUSTOMER = "customer-4711"


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("permissions")) as api:
        orders = [(CUSTOMER, "mug"), (CUSTOMER, "pot")]
        orders += [(f"u{n}", f"p{n * step % 7}") for n in range(60) for step in (1, 2, 3)]
        api.post(
            "events", [event(*each, timestamp=1_750_000_000 + n) for n, each in enumerate(orders)]
        )
        api.train()
        yield api


@pytest.fixture(scope="module")
def keys(api):
    made = {scope.value: create_key(api.database, scope, scope.value) for scope in Scope}
    eventually(lambda: ask(api, "GET /v1/shops", made["operator"]).is_success)
    return made | {None: ""}


def ask(api, route, key, **params):
    method, path = re.sub("{.+}", "nothing", route).split()
    client = Visitor(api).client
    headers = {"X-API-Key": key}
    return client.request(method, path, headers=headers, params=params, follow_redirects=False)


def visit(api, route, key, **params):
    """In a browser that has tried to sign in with the key."""
    method, path = route.split()
    signing_in = (visitor := Visitor(api)).post("/sign-in", key=key)
    if method == "GET":
        return visitor.client.get(path, params=params, follow_redirects=False)
    return signing_in if path == "/sign-in" else visitor.post(path, **params)


def is_let_in(answer):
    assert answer.status_code != 500, answer.text
    is_sent_away = answer.headers.get("Location", "").startswith("/sign-in?")
    return answer.status_code not in (401, 403) and not is_sent_away


def test_the_table_has_every_route(api):
    routes = [each.original_route for each in iter_route_contexts(api.client.app.routes)]
    assert {*CALLS, *PAGES} == {
        f"{method} {route.path_format}"
        for route in routes
        for method in getattr(route, "methods", ["GET"])
    }


@pytest.mark.parametrize("route", CALLS)
def test_a_call_admits_exactly_its_scopes(api, keys, route):
    assert {scope for scope in keys if is_let_in(ask(api, route, keys[scope]))} == CALLS[route]


@pytest.mark.slow
@pytest.mark.parametrize("route", PAGES)
def test_a_page_admits_exactly_its_scopes(api, keys, route):
    assert {scope for scope in keys if is_let_in(visit(api, route, keys[scope]))} == PAGES[route]
    by_header = {scope for scope in keys if is_let_in(ask(api, route, keys[scope]))}
    assert by_header <= (PAGES[route] if route.startswith("GET") else set())


def test_a_session_opens_no_call(api):
    client = Visitor(api).sign_in().client
    for route, scopes in CALLS.items():
        answer = client.request(*re.sub("{.+}", "nothing", route).split())
        assert is_let_in(answer) == (None in scopes), route


@pytest.mark.parametrize("scope", ["viewer", "merchandiser"])
def test_staff_are_shown_no_customer_and_no_score_of_a_model(api, keys, scope):
    def shown(scope):
        client = Visitor(api).sign_in(keys[scope]).client
        paths = [route[4:] for route in PAGES if route.startswith("GET")]
        pages = [client.get(path, params=p) for path in paths for p in ({}, {"customer": CUSTOMER})]
        calls = [route for route in CALLS if route.startswith("GET") and None not in CALLS[route]]
        return "".join(each.text for each in pages + [ask(api, c, keys[scope]) for c in calls])

    for secret in CUSTOMER, "NDCG", "/models":
        assert secret in shown("admin")
        assert secret not in shown(scope)
