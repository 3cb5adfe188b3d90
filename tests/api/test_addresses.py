"""A customer's e-mail address finds them for a mailing, and changes nothing else."""

import time

import pytest

from app.cli.backup import back_up
from app.domain.errors import Problem
from app.domain.events import KEPT_DAYS, Event, Kind
from app.domain.users import Address, Erasure, Merge
from app.domain.values import guest_id
from app.store.apply import apply
from app.store.reads.addresses import find_by_address, read_email_hashes
from app.store.tables import addresses
from tests.api.harness import DAY, Api, T, event
from tests.api.test_webhooks import ORDER, SECRET, deliver
from tests.files.reading import Loaded
from tests.production.test_restoring import restore_under
from tests.store.test_events import expired_after

ADA = "ada@example.com"


@pytest.fixture
def api(tmp_path):
    with Api(tmp_path / "shop", woocommerce_secret=SECRET) as api:
        yield api


def order(api, user_id, email=ADA, at=T, **more):
    body = {"user_id": user_id, "email": email, "timestamp": at, "lines": [{"product_id": "mug"}]}
    return api.ok("PUT", "orders", body | more, id=f"{user_id}-{at}")


def found(database, email=ADA):
    user, is_shared = find_by_address(database, email)
    return "shared" if is_shared else None if user.is_empty else user.user_id


def stored(api):
    return [tuple(row[:2]) for row in api.database.rows(addresses.select())]


def load(database, folder, *files, **options):
    loaded = Loaded(folder, *files, **options)
    for batch in loaded.batches:
        apply(database, batch, live=False)
    return loaded


def test_an_order_a_purchase_and_a_webhook_each_name_a_customers_address(api):
    assert order(api, "1", " Ada@Example.com") == {"accepted": 1}
    deliver(api, ORDER | {"billing": {"email": "ben@example.com"}})
    events = [
        event("3", "mug", email="cy@example.com", order_id="7"),
        event("4", "mug", email=guest_id("di@example.com")),
        event("5", "mug", "view", email="ed@example.com"),
    ]
    assert api.post("events", events) == {"accepted": 3}

    names = "ada", "ben", "cy", "di", "ed"
    assert [found(api.database, f"{name}@example.com") for name in names] == [*"1234", None]
    assert "@" not in repr(stored(api))
    assert api.get("users", id="1")["email_hashes"] == [guest_id(ADA)]


def test_a_guest_with_a_customers_address_stays_another_person(api):
    order(api, None, lines=[{"product_id": "gift"}])
    order(api, "42")
    assert found(api.database) == "42"
    assert api.ids("buy-again", user_id=ADA) == ["gift"]
    assert api.ids("buy-again", user_id="42") == ["mug"]

    api.post("merges", {"from": ADA, "into": "77"})
    assert found(api.database) == "77"


def test_an_address_that_two_customers_have_finds_neither_until_one_moves(api):
    order(api, "42")
    order(api, "43")
    assert found(api.database) == "shared"
    order(api, "43", "new@example.com", T + DAY)
    order(api, "43", ADA, T - DAY)
    assert (found(api.database), found(api.database, "new@example.com")) == ("42", "43")


@pytest.mark.parametrize("erased", ["42", ADA])
def test_an_erased_address_returns_neither_from_old_data_nor_from_a_backup(api, tmp_path, erased):
    order(api, "42")
    back_up(api.settings, tmp_path / "backup")
    api.ok("DELETE", "users", id=erased)
    assert stored(api) == []

    order(api, "42")
    load(api.database, tmp_path, f"user_id,email\n42,{ADA}\n")
    assert stored(api) == []
    restore_under(api, tmp_path / "backup")
    assert stored(api) == []
    assert api.call("GET", "users", id="42").is_success == (erased == ADA)

    order(api, "42", at=int(time.time()) + 5)
    assert found(api.database) == "42"


def test_an_address_follows_a_merge_and_goes_with_the_erasure(database, tmp_path):
    load(database, tmp_path, f"user_id,email,product_id\nphone,{ADA},mug\n42,{ADA},tea\n")
    assert found(database) == "shared"
    apply(database, [Merge("phone", "42")])
    assert (found(database), read_email_hashes(database, "42")) == ("42", [guest_id(ADA)])
    apply(database, [Erasure("42")])
    assert not database.rows(addresses.select())


def test_an_address_goes_when_the_last_of_a_history_expires(database):
    kinds = {"looker": Kind.VIEW, "phone": Kind.VIEW, "buyer": Kind.PURCHASE}
    apply(database, [Event(user_id, "mug", kind, T) for user_id, kind in kinds.items()])
    apply(database, [Event("buyer", "tea", Kind.VIEW, T)])
    apply(database, [Address(user_id, guest_id(f"{user_id}@example.com")) for user_id in kinds])
    apply(database, [Merge("phone", "42")])
    assert len(database.rows(addresses.select())) == 3
    assert sum(expired_after(database, 6) for _ in range(KEPT_DAYS // 6 + 1)) == 3
    assert [row[0] for row in database.rows(addresses.select())] == ["buyer"]


def test_a_file_of_orders_gives_each_customers_latest_address(tmp_path):
    orders = f"""order_id,user_id,email,product_id,timestamp,order_status
2,42,{ADA},mug,{T + DAY},paid
1,42,old@example.com,mug,{T},paid
3,42,typo@example.com,mug,{T + 2 * DAY},cancelled
4,43,not an address,mug,{T},paid
5,0,guest@example.com,mug,{T},paid
"""
    records = Loaded(tmp_path, orders).records
    assert [each for each in records if isinstance(each, Address)] == [
        Address("42", guest_id(ADA), T + DAY)
    ]


def test_a_file_of_customers_is_kept_only_for_those_with_a_history(api, tmp_path):
    customers = f"user_id\temail\n42\t{ADA}\n43\tidle@example.com\n44\tNULL\n"
    load(api.database, tmp_path, customers, "user_id,email,product_id\n42,old@example.com,mug\n")
    assert stored(api) == [("42", guest_id(ADA))]


def test_a_file_of_customers_must_be_clearly_one(tmp_path):
    wider = f"user_id,email,Artikel\n42,{ADA},mug\n"
    with pytest.raises(Problem, match=r"no line items.*list of customers, pass --ignore '\*'"):
        Loaded(tmp_path, wider)
    assert Loaded(tmp_path, wider, ignored=["*"]).records == [Address("42", guest_id(ADA))]
    with pytest.raises(Problem, match="line 3: email: is not an e-mail address"):
        Loaded(tmp_path, f"user_id,email\n42,{ADA}\n43,Ben\n")
