import random

from sqlalchemy import select

from app.domain.users import Erasure
from app.store.apply import apply
from app.store.tables import metadata
from tests.api.harness import Api, T, event

CUSTOMER, GUEST = "customer-8f3a91", "guest-c4d7e2"


def traces(api):
    rows = [repr(api.database.rows(select(table))).encode() for table in metadata.tables.values()]
    files = [path.read_bytes() for path in api.settings.data_dir.rglob("*") if path.is_file()]
    return {id for id in (CUSTOMER, GUEST) if any(id.encode() in held for held in rows + files)}


def test_nothing_holds_an_erased_id_and_their_order_does_not_come_back(any_api):
    api = any_api
    order = [event(CUSTOMER, product, order_id="1001", timestamp=T) for product in "ab"]
    shown = api.get("popular")["recommendation_id"]
    api.post("events", [*order, event(CUSTOMER, "a", "rating", rating=5)])
    api.post("events", event(GUEST, "c", "view", recommendation_id=shown))
    api.ok("PUT", "orders", {"user_id": GUEST, "lines": []}, id="1002")
    api.ok("PUT", "users", {"interests": ["Tea"]}, id=GUEST)
    api.post("merges", {"from": GUEST, "into": CUSTOMER})
    # Enough neighbours on both sides to split the pages that hold the ids.
    for batch in range(4):
        others = [f"{start}-{n:x}{batch}" for start in ("customer", "guest") for n in range(250)]
        api.post("events", [event(user, "a", order_id=user) for user in others])
    api.train()
    assert api.ids("buy-again", user_id=GUEST)
    assert traces(api) == {CUSTOMER, GUEST}

    api.ok("DELETE", "users", id=CUSTOMER)
    api.post("events", order)
    assert traces(api) == set()
    for id in (CUSTOMER, GUEST):
        assert api.call("GET", "users", id=id).status_code == 404
        assert api.ids("buy-again", user_id=id) == []


def test_no_erased_id_is_readable_in_the_sqlite_file_after_a_stop(tmp_path, monkeypatch):
    monkeypatch.setattr("app.store.scrubbing.MOST_BYTES_RUNNING", 0)
    shuffled = random.Random(1)
    users = [f"customer-{shuffled.randbytes(8).hex()}" for _ in range(1_500)]
    with Api(tmp_path) as api:
        for start in range(0, len(users), 50):
            batch = list(enumerate(users))[start : start + 50]
            bought = [event(user, "a", order_id=n) for n, user in batch]
            api.post("events", bought + [event(user, "b", "rating", rating=4) for _, user in batch])
        apply(api.database, map(Erasure, users[::3]))
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert [user for user in users if user.encode() not in stored] == users[::3]


def test_a_read_stores_nothing_about_the_user(api):
    api.get("recommendations", user_id=CUSTOMER)
    api.get("reports")
    assert traces(api) == set()


def test_an_erasure_does_not_wait_for_a_backup_and_is_scrubbed_after_it(api):
    api.post("events", event(CUSTOMER, "a"))
    with api.database.session() as backup:
        backup.cursor.execute("BEGIN").execute("SELECT * FROM events").fetchall()
        api.ok("DELETE", "users", id=CUSTOMER)
        backup.cursor.execute("COMMIT")
    api.database.scrub()
    assert traces(api) == set()
