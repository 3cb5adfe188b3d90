"""What shops really send, and what they are told when it is wrong."""

import asyncio
import hashlib
import json
import time
from contextlib import closing
from http.client import HTTPConnection

import pytest

from app.domain.keys import Scope
from app.store.keys import create_key
from app.store.writes.transaction import write_transaction
from tests.api.harness import KEY, Api, event
from tests.databases import eventually

VIEW = event("u", "p", "view")


def held(api, user="u"):
    return api.get("users", id=user)["events"]


def refusal(answer, status=422):
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    return answer.json()["detail"]


@pytest.mark.parametrize(
    "id", ["A/B", "50%", "a b", "a+b", "咖啡", "007", "a?b#c", "x/", "a\n", "é" * 190]
)
def test_odd_ids_work_in_bodies_paths_and_queries(any_api, id):
    any_api.post("products", {"product_id": id, "title": "Mug"})
    any_api.ok("PUT", "orders", {"user_id": id, "lines": [{"product_id": id}]}, id=id)
    assert any_api.get("products", id=id)["product_id"] == id
    assert [(e["order_id"], e["product_id"]) for e in held(any_api, id)] == [(id, id)]
    assert any_api.ids("buy-again", user_id=id, only=id) == [id]


def test_php_habits_are_ordinary_input(api):
    line = {"user_id": 42, "product_id": 7, "type": "Purchase", "quantity": "2", "price": "2.50"}
    body = json.dumps(
        {"0": line | {"order_id": ""}, "2": line | {"product_id": "8", "email": None}}
    )
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert api.client.post("/v1/events", content=body, headers=form).json() == {"accepted": 2}
    assert {(e["product_id"], e["quantity"], e["price"]) for e in held(api, "42")} == {
        ("7", 2, 2.5),
        ("8", 2, 2.5),
    }
    api.post("products", {"product_id": 9, "tags": {"1": "a", "3": 5}, "image_url": False})
    api.post(
        "products", [{"product_id": 10, "available": ""}, {"product_id": 11, "available": "1"}]
    )
    assert api.get("products", id="9")["tags"] == ["a", "5"]
    assert api.ok("PUT", "users", [], id="42") == {"accepted": 1}
    for query in (
        "only[]=7&only[]=11",
        "only%5B0%5D=7&only%5B1%5D=11&only%5B2%5D=10",
        "only=7&only=11",
    ):
        url = f"/v1/recommendations?user_id=&min_price=&k=&details=&fallback=1&{query}"
        assert [p["product_id"] for p in api.client.get(url).json()["products"]] == ["7", "11"]


@pytest.mark.parametrize(
    "timestamp",
    [
        "2026-03-01T13:00:00Z",
        "2026-03-01t08:00:00.9-05:00",
        "2026-03-01 14:00:00",
        1772370000,
        "1772370000",
    ],
)
def test_times_are_read_in_every_spelling_and_in_the_shops_zone(tmp_path, timestamp):
    with Api(tmp_path, timezone="Europe/Berlin") as api:
        api.post("events", VIEW | {"timestamp": timestamp})
        assert held(api)[0]["timestamp"] == "2026-03-01T13:00:00Z"


@pytest.mark.parametrize(
    "none", [None, "", "0000-00-00 00:00:00", "-001-11-30T00:00:00+00:00", -62169984000]
)
def test_no_date_means_now(api, none):
    api.post("events", VIEW | {"timestamp": none})
    assert held(api)[0]["timestamp"] >= time.strftime(
        "%Y-%m-%dT%H:%M", time.gmtime(time.time() - 60)
    )


def test_an_email_stands_for_a_guest_and_is_not_stored(api):
    api.post("events", {"email": " Gus@Example.com ", "product_id": "p", "type": "purchase"})
    assert held(api, "guest-" + hashlib.sha256(b"gus@example.com").hexdigest()[:32])
    files = [path for path in api.settings.data_dir.rglob("*") if path.is_file()]
    assert not any(b"example.com" in path.read_bytes().lower() for path in files)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"type": "buy"}, "[1].type"),
        ({"user_id": None}, "[1].user_id"),
        ({"user_id": "x" * 191}, "[1].user_id"),
        ({"user_id": ["a"]}, "[1].user_id"),
        ({"product_id": "a\0b"}, "[1].product_id"),
        ({"product_id": ""}, "[1].product_id"),
        ({"type": "rating"}, "[1].rating"),
        ({"type": "rating", "rating": 5.5}, "[1].rating"),
        ({"rating": 4}, "[1].rating"),
        ({"quantity": -1}, "[1].quantity"),
        ({"price": "NaN"}, "[1].price"),
        ({"price": "2,95"}, "[1].price"),
        ({"timestamp": "01/02/2026"}, "[1].timestamp"),
        ({"timestamp": 1_772_370_000_000}, "milliseconds"),
        ({"timestamp": {"date": "2026-03-01", "timezone_type": 3}}, "DateTime"),
        ({"email": "nobody"}, "[1].email"),
        ({"colour": "red"}, "[1].colour"),
    ],
)
def test_a_malformed_event_is_named_and_nothing_of_the_call_is_stored(api, change, named):
    assert named in refusal(api.call("POST", "events", [VIEW, VIEW | change]))
    assert api.get("status")["events"] == 0


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b"", "json_encode"),
        (b"{", "not JSON"),
        (b'"\xe9"', "UTF-8"),
        pytest.param(b"[" * 90_000, "nested", id="nested"),
        (b"3", "object"),
    ],
)
def test_a_body_that_is_not_events_gets_its_cause(api, content, told):
    assert told in refusal(api.client.post("/v1/events", content=content))


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("popular?k=201", "k:"),
        ("popular?k=1.5", "k:"),
        ("popular?offset=1001", "offset:"),
        ("popular?limit=3", "limit:"),
        ("status?verbose=", "verbose:"),
        ("popular?by=price", "trending, sales, rating"),
        ("popular?" + "only=1&" * 1_001, "only:"),
        ("similar", "product_id:"),
        ("similar?product_id=1&product_id=2", "product_id:"),
        ("bought-together?product_id=", "product_id:"),
        ("recommendations?user_id=%E9", "UTF-8"),
        ("users/%E9", "UTF-8"),
        ("users/" + "x" * 191, "user_id:"),
        ("reports?from=20260201&to=2026-01-31", "from:"),
        ("reports?from=20261326", "from:"),
        ("reports?to=2026-01-01&to=2026-02-01", "to:"),
        ("reports?from=2026-02-01&to=2026-01-01", "from:"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_parameter_is_named(api, url, named):
    assert named in refusal(api.client.get(f"/v1/{url}"))


def test_a_call_past_a_limit_is_refused(api):
    assert "10,000" in refusal(api.call("POST", "events", [VIEW] * 10_001))
    assert "20" in refusal(api.call("POST", "batch", {"lists": [{"list": "popular"}] * 21}))
    assert "8 MB" in refusal(api.client.post("/v1/events", content=b" " * (9 << 20)), 413)


def test_an_order_with_two_customers_is_refused(api):
    lines = [event(user, "p", order_id="1") for user in "ab"]
    assert "two customers" in refusal(api.call("POST", "events", lines))


def test_an_order_keeps_the_fields_that_a_call_omits(api):
    api.ok(
        "PUT",
        "orders",
        {"user_id": "u", "timestamp": 1772370000, "lines": [{"product_id": "a"}]},
        id="1",
    )
    api.ok("PUT", "orders", {"lines": [{"product_id": "b", "quantity": 2}]}, id="1")
    api.ok("PUT", "orders", {"user_id": "v"}, id="1")
    ((line),) = held(api, "v")
    assert (line["product_id"], line["quantity"], line["timestamp"]) == (
        "b",
        2,
        "2026-03-01T13:00:00Z",
    )
    assert api.call("GET", "users", id="u").status_code == 404


def test_unknown_paths_and_methods_are_problems_too(api):
    assert "/docs" in refusal(api.client.get("/v1/nothing"), 404)
    assert "POST" in refusal(api.client.get("/v1/events"), 405)
    assert api.client.post("/v1/users/u").headers["allow"] == "PUT, GET, HEAD, DELETE"


def test_a_call_may_end_in_a_slash(api):
    assert api.client.post("/v1/events/", json=VIEW, follow_redirects=False).status_code == 200


def test_a_crash_is_a_problem_that_keeps_its_text_to_itself(api, monkeypatch):
    monkeypatch.setattr(
        api.client.app.state.host.main.service.impressions, "issue", lambda _: {}["ada"]
    )
    assert "ada" not in refusal(api.call("GET", "popular"), 500)


def test_a_body_that_stalls_gets_a_408(api, monkeypatch):
    async def stall(_):
        yield b"["
        await asyncio.sleep(60)

    monkeypatch.setattr("app.api.decoding.BODY_SECONDS", 0.01)
    monkeypatch.setattr("fastapi.Request.stream", stall)
    assert "did not arrive" in refusal(api.call("POST", "events", VIEW), 408)


@pytest.mark.parametrize(
    ("entry", "told"),
    [
        ({"k": 3}, "lists[0].list: is missing"),
        ({"list": "best"}, "lists[0].list: 'best' is not one of 'recommendations', "),
        ("popular", "lists[0]: must be a JSON object"),
    ],
)
def test_a_batch_entry_that_names_no_list_is_told_so(api, entry, told):
    assert told in refusal(api.call("POST", "batch", {"lists": [entry]}))


def test_each_scope_may_do_its_own_calls_and_no_more(api):
    keys = {scope: create_key(api.database, scope, "") for scope in Scope}
    del api.client.headers["X-API-Key"]

    def statuses(**options):
        calls = [("GET", "popular", None), ("POST", "events", VIEW), ("GET", "status", None)]
        return [
            api.client.request(m, f"/v1/{p}", json=b, **options).status_code for m, p, b in calls
        ]

    def bearer(key):
        return statuses(headers={"Authorization": f"Bearer {key}"})

    eventually(lambda: bearer(keys[Scope.ADMIN]) == [200, 200, 200])
    assert bearer(keys[Scope.WRITE]) == [200, 200, 403]
    assert bearer(keys[Scope.READ]) == [200, 403, 403]
    assert statuses() == bearer("wrong") == statuses(auth=("admin", KEY)) == [401] * 3
    assert all(
        api.client.get(p).is_success for p in ("/healthz", "/readyz", "/docs", "/openapi.json")
    )


def test_a_query_has_room_for_a_thousand_ids_and_past_60_kb_is_sent_to_batch(service):
    def ask(query):
        with closing(HTTPConnection("127.0.0.1", service.port)) as connection:
            connection.request("GET", f"/v1/popular?{query}", headers={"X-API-Key": service.key})
            answer = connection.getresponse()
            return answer.status, json.load(answer)

    ids = [f"{n:054}" for n in range(1_000)]
    service.client.post("/v1/events", json=event("u", ids[-1]))
    _, answer = ask("&".join(f"only={each}" for each in ids))
    assert [product["product_id"] for product in answer["products"]] == ids[-1:]
    status, answer = ask("&".join(f"only={each}123456" for each in ids[:950]))
    assert status == 413
    assert "/v1/batch" in answer["detail"]


def test_an_empty_object_is_an_empty_list_inside_a_body_and_a_mistake_as_one(api):
    api.ok("PUT", "orders", {"lines": {}}, id="1")
    api.post("products", {"product_id": "a", "tags": {}})
    assert api.get("products", id="a")["tags"] == []
    assert "no fields" in refusal(api.call("POST", "events", {}))


def test_customer_0_with_an_address_is_that_guest(api):
    api.post("events", [VIEW | {"user_id": 0, "email": f"{name}@example.com"} for name in "ab"])
    assert api.get("status")["users"] == 2


def test_a_write_that_was_told_to_come_again_is_not_stored_later(api, monkeypatch):
    monkeypatch.setattr("app.runtime.writer.WAIT_SECONDS", 0.2)
    with write_transaction(api.database):
        answer = api.call("POST", "events", VIEW)
    assert (answer.status_code, answer.headers["retry-after"]) == (503, "5")
    monkeypatch.undo()
    api.post("events", VIEW)
    assert len(held(api)) == 1
