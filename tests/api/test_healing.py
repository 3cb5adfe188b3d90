"""What is derived from the store, or runs beside it, comes back unaided."""

import errno
import shutil

import pytest

from app.runtime import background, follower
from app.store import lease
from app.store.tables import models
from app.store.writes.transaction import write_transaction
from tests.api.harness import Api, event
from tests.databases import eventually
from tests.production.promises import sql


@pytest.fixture
def trained(trained_store, tmp_path):
    with Api(shutil.copytree(trained_store, tmp_path / "copy")) as api:
        yield api


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(background, "LONGEST_RETRY_SECONDS", 0.1)


def fail_with(error):
    def fail(*_):
        raise error

    return fail


def readiness(api):
    answer = api.client.get("/readyz").json()
    return answer.get("detail", answer["status"])


def force_a_reload(api):
    with write_transaction(api.database) as write:
        write.changes.everything = True


def test_a_reload_keeps_the_model_without_opening_it_again(trained, monkeypatch):
    opened = []
    monkeypatch.setattr(follower, "open_model", lambda *given: opened.append(given))
    before = trained.products("recommendations", user_id="tea-fan0")
    force_a_reload(trained)
    trained.post("events", event("guest", "tea1", "view"))
    assert trained.ids("recommendations", user_id="tea-fan0") == [p["product_id"] for p in before]
    assert trained.get("popular")["model"] == 1
    assert opened == []


def test_a_model_that_arrives_during_a_reload_names_the_right_products(trained, monkeypatch):
    before, served_model = trained.ids("recommendations", user_id="tea-fan0"), follower.ServedModel

    def reload_meanwhile(*given):
        monkeypatch.undo()
        # This product comes first in the reloaded catalogue, and so moves every other one's slot.
        force_a_reload(trained)
        trained.post("products", {"product_id": "0", "available": False})
        return served_model(*given)

    monkeypatch.setattr(follower, "ServedModel", reload_meanwhile)
    with write_transaction(trained.database) as write:
        write.session.run(models.update().values(version=2))
        write.changes.model = True
    eventually(lambda: trained.get("popular")["model"] == 2)
    assert trained.ids("recommendations", user_id="tea-fan0") == before


def test_a_full_cache_disk_stops_only_the_new_model_and_only_while_it_is_full(trained, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(follower, "open_model", fail_with(OSError(errno.ENOSPC, "No space left")))
        sql(trained.database, "UPDATE models SET version = 2")
        force_a_reload(trained)
        eventually(lambda: readiness(trained) == "ready, but failing at loading the model")
        trained.ok("DELETE", "products", id="tea1")
        trained.ok("DELETE", "users", id="tea-fan0")
        assert trained.ids("popular", only="tea1") == []
        assert trained.ids("buy-again", user_id="tea-fan0") == []
        assert trained.get("popular")["model"] == 1
    eventually(lambda: trained.get("popular")["model"] == 2 and readiness(trained) == "ready")


def test_a_damaged_stored_model_is_trained_again(trained):
    sql(trained.database, "DELETE FROM model_chunks")
    shutil.rmtree(trained.settings.model_dir)
    trained.restart()
    assert trained.get("popular")["model"] is None
    assert lease.worker_state(trained.database).requested


def test_a_task_that_fails_is_logged_shown_and_tried_again(api, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr("app.runtime.service.count_served", fail_with(KeyError("ada")))
        api.get("popular", placement="home")
        eventually(lambda: api.get("status")["failing_tasks"] == ["counting lists"])
        assert readiness(api) == "ready, but failing at counting lists"
    assert "counting lists failed" in caplog.text
    eventually(lambda: readiness(api) == "ready")
    assert api.get("reports")["placements"][0]["served"] == 1


def test_a_process_that_cannot_follow_the_store_is_not_ready_until_it_can(api, monkeypatch):
    api.post("products", {"product_id": "mug"})
    with monkeypatch.context() as patch:
        patch.setattr(follower, "read_feed", fail_with(ValueError()))
        api.ok("DELETE", "products", id="mug")
        assert api.client.get("/readyz").status_code == 503
    eventually(lambda: readiness(api) == "ready")
    assert api.ids("popular") == []
