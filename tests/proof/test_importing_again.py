"""The service's own export, imported into the same store, changes no figure."""

import time

import pytest

from app.cli import exporting, importing
from app.domain.events import Event, Kind
from app.domain.orders import Return
from app.store.apply import apply
from app.store.tables import write_lock
from app.store.writes.expiry import expire_events
from tests.api.harness import DAY, Api, T, event
from tests.api.test_reports import figures, listed
from tests.proof.test_comparing import click, draws, row, stock
from tests.proof.test_experiment import groups, order, revenue, start


@pytest.fixture
def file(tmp_path):
    return tmp_path / "events.csv"


def export_and_import(api, file):
    exporting.events(api.settings, file)
    importing.run(api.settings, [str(file)])


def test_purchases_stay_in_their_groups_once_after_a_merge(any_api, file):
    api = any_api
    start(api, at=int(time.time()) - DAY)
    (guest, *_), (customer, *_) = groups(api)
    api.post("events", [event(user, "mug", price=4) for user in (guest, guest, customer)])
    order(api, "by address", 100, email="ada@example.com")
    for source in guest, "ada@example.com":
        api.post("merges", {"from": source, "into": customer})
    export_and_import(api, file)
    assert revenue(api) == [8, 4, 100]


def test_clicks_that_had_no_time_count_once_in_a_comparison(api, file):
    drawn = draws(stock(api), 3, "home")
    api.post("events", [click(each, "ours-0", f"reader-{n}") for n, each in enumerate(drawn)])
    api.post("merges", {"from": "reader-0", "into": "ada"})
    export_and_import(api, file)
    found = row(api, "home")
    assert (found["clicks"], found["comparison"]["ours"]) == (3, 3)


def test_an_expired_click_earns_once_and_a_refund_still_comes_off(any_api, file):
    api, now = any_api, int(time.time())
    shown = {"recommendation_id": listed("home"), "timestamp": now - 60}
    clicks = [event(user, "mug", "view", **shown) for user in ("ada", "bob", None)]
    api.post("events", [*clicks, event("bob", "mug", price=5)])
    order(api, "a", 30, user_id="ada")
    exporting.events(api.settings, file)
    api.database.run(write_lock.update().values(age=write_lock.c.age + 200 * DAY))
    sum(expire_events(api.database))
    assert api.get("status")["events"] == 2
    importing.run(api.settings, [str(file)])
    api.post("events", clicks)
    assert figures(api) == {"home": (0, 3, 2, 35)}
    api.ok("DELETE", "orders", id="a")
    assert figures(api) == {"home": (0, 3, 1, 5)}


@pytest.mark.parametrize("at", [None, 1_750_000_000])
def test_purchases_that_look_alike_stay_apart_when_one_was_returned(api, file, at):
    alike = [Event("ada", "mug", Kind.PURCHASE, at, quantity=n + 1, repeat=n) for n in range(3)]
    apply(api.database, alike, live=False)
    apply(api.database, [Return("ada", "mug", None, None, 3)], live=False)
    apply(api.database, [Event("ada", "mug", Kind.PURCHASE, at, quantity=0)], live=False)
    before = api.ok("GET", "users", id="ada")
    export_and_import(api, file)
    assert api.ok("GET", "users", id="ada") == before
    assert [each["quantity"] for each in before["events"]] == [2]


@pytest.mark.parametrize("live", [False, True])
def test_merged_users_events_with_one_id_stay_apart_in_any_store(api, file, tmp_path, live):
    at = T if live else None
    bought = {"guest": "mug", "phone": "pot", "tablet": "mug", "ada": "tea"}
    sent = [Event(user, p, Kind.PURCHASE, at, event_id="1") for user, p in bought.items()]
    apply(api.database, sent, live=live)
    for user in bought:
        api.post("merges", {"from": user, "into": "ada"})
    before = api.ok("GET", "users", id="ada")
    assert len(before["events"]) == 4
    export_and_import(api, file)
    assert api.ok("GET", "users", id="ada") == before
    with Api(tmp_path / "new") as new:
        for _ in range(2):
            importing.run(new.settings, [str(file)])
            assert new.ok("GET", "users", id="ada") == before


def test_a_files_click_earns_though_its_page_is_seen_again_after_the_purchase(api, file):
    home = listed("home")
    rows = f"cart,{T},{home},", f"purchase,{T + 60},,5", f"view,{T + 120},{home},"
    header = "user_id,product_id,type,timestamp,recommendation_id,price"
    file.write_text("\nada,mug,".join([header, *rows]))
    importing.run(api.settings, [str(file)])
    assert figures(api) == {"home": (0, 1, 1, 5)}
