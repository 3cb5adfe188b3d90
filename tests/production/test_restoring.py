"""What a restore must not undo."""

import time

import pytest

from app.cli.backup import back_up
from app.domain.keys import Scope
from app.store.backup.file import open_backup
from app.store.backup.restore import replace_store
from app.store.database import Database, parse_url
from app.store.keys import create_key, read_keys
from app.store.migrate import migrate
from app.store.reads.histories import read_user
from app.store.tables import tokens
from tests.api.harness import Api, T, event
from tests.production.promises import sql
from tests.production.test_backup import settings_of
from tests.production.test_schema import write_first_schema
from tests.proof.test_experiment import groups, order, revenue, start


@pytest.fixture
def api(tmp_path):
    with Api(tmp_path / "shop") as api:
        yield api


@pytest.fixture
def new(tmp_path):
    with Api(tmp_path / "new") as api:
        yield api


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup"


def restore(database, file, **more):
    with file.open("rb") as source, open_backup(source, file.parent) as backup:
        return replace_store(database, backup.database, **more)


def restore_under(api, file, **more):
    ended = restore(api.database, file, **more)
    # The service catches up before it answers a write.
    api.ok("DELETE", "orders", id="never-placed")
    return ended


def test_an_experiment_that_ended_after_the_backup_stays_ended(api, file):
    start(api)
    back_up(api.settings, file)
    ended_at = api.ok("DELETE", "experiment")["ended_at"]
    for _ in range(2):
        restore_under(api, file)
        assert api.get("experiment").items() >= {"running": False, "ended_at": ended_at}.items()
        assert groups(api)[0] == []


def test_an_experiment_that_still_runs_goes_on_and_its_orders_return_to_their_groups(api, file):
    start(api)
    (held, *_), (shown, *_) = groups(api)
    back_up(api.settings, file)
    order(api, "a", 30, user_id=shown, visitor_id=held)
    restore_under(api, file)
    assert (api.get("experiment")["running"], revenue(api)) == (True, [0, 0, 0])
    order(api, "a", 30, user_id=shown)
    assert revenue(api) == [30, 0, 0]


@pytest.mark.parametrize("resume", [False, True])
def test_on_a_new_store_an_experiment_keeps_its_result_and_runs_only_if_asked(
    api, new, file, resume
):
    start(api, at=int(time.time()) - 60)
    (held, *_), _ = groups(api)
    order(api, "a", 30, visitor_id=held)
    back_up(api.settings, file)
    assert (restore_under(new, file, resume=resume) is None) == resume
    order(new, "a", 30, visitor_id=held)
    assert (new.get("experiment")["running"], bool(groups(new)[0])) == (resume, resume)
    assert revenue(new) == [30, 0, 0]


def test_the_connected_shop_is_the_replaced_stores_or_else_the_backups(api, new, file):
    def connect(api, value):
        with api.database.transaction() as session:
            session.upsert(tokens, [("connection", value)])

    connect(api, "of the backup")
    back_up(api.settings, file)
    connect(api, "of today")
    for each, expected in (api, "of today"), (new, "of the backup"):
        restore(each.database, file)
        held = sql(each.database, "SELECT value FROM tokens WHERE name = 'connection'")
        assert held == [(expected,)]


def test_a_guest_who_was_merged_into_an_erased_customer_keeps_only_what_came_later(api, file):
    api.ok("DELETE", "users", id="ada")
    times = {"before": T, "after": int(time.time()) + 5}
    api.post("events", [event("guest", name, "view", timestamp=at) for name, at in times.items()])
    back_up(api.settings, file)
    api.post("merges", {"from": "guest", "into": "ada"})
    restore_under(api, file)
    assert [each.product_id for each in read_user(api.database, "guest").events] == ["after"]


def test_what_the_first_release_revoked_or_erased_stays_so(database_url, tmp_path, file):
    with Database(parse_url(database_url)) as database:
        write_first_schema(database)
        back_up(settings_of(tmp_path, database_url), file)
        # That release left no more trace than this of revoking the key and erasing ada.
        for table in "api_keys", "events", "ratings", "users":
            sql(database, f"DELETE FROM {table}")
        sql(database, "UPDATE orders SET user_id = NULL, at = NULL, items = '{}', erased = 1")
        sql(database, f"UPDATE changes SET at = {int(time.time())}")
        migrate(database)
        create_key(database, Scope.READ, "new")
        for _ in range(2):
            restore(database, file)
            assert [key.name for key in read_keys(database)] == ["new"]
            assert sql(database, "SELECT id FROM users") == []
