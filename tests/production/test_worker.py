"""The scheduler with real trainers, for a main shop and hosted ones."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from app.cli.supervisor import running_worker
from app.domain.events import Event, Kind
from app.settings import Settings
from app.store import lease, models, shops
from app.store.apply import apply
from app.store.codecs import as_json
from app.store.database import Database, Session, parse_url
from app.store.hosting import new_shop, remove_shop
from app.store.migrate import migrate
from app.store.tables import orders, worker
from app.store.trainings import TrainingRecord, record_of
from app.training import watch
from app.training import worker as scheduler
from app.training.job import ABANDONED, HUNG
from app.training.options import Options
from tests.databases import children, eventually
from tests.production.test_processes import is_running
from tests.service import Installation

SLOW = 600
"""A first training compiles its kernels, at the lowest priority."""


class Host(ExitStack):
    def __init__(self, folder, url):
        super().__init__()
        self.installation = Installation(folder, database_url=url)
        self.settings = Settings(_env_file=None, data_dir=folder / "data", database_url=url)
        self.main = self.enter_context(Database(parse_url(url)))
        migrate(self.main)

    def shop(self, name):
        return shops.shop_named(name, shops.read_shops(self.main))

    def add(self, name, **settings):
        """A shop with a few sales."""
        with new_shop(self.main, name, self.settings.data_dir):
            pass
        database = self.enter_context(shops.open_shop(self.main, self.shop(name)))
        self.set(name, **settings)
        return sell(database)

    def add_endless(self, name):
        """Its training waits for ever to open the last model's file, which is a pipe."""
        with new_shop(self.main, name, self.settings.data_dir) as database:
            checksum = publish_outdated(database).checksum
        folder = self.settings.for_shop(self.shop(name), {}).model_dir
        folder.mkdir(parents=True)
        os.mkfifo(folder / f"{checksum}.safetensors")
        return sell(self.enter_context(shops.open_shop(self.main, self.shop(name))))

    def set(self, name, **settings):
        shop = self.shop(name)
        with shops.open_shop(self.main, shop) as database, database.transaction() as session:
            shops.replace_settings(session, settings)
        shops.revise(self.main, shop)

    def work(self):
        """In this process, so that a test can shorten its waits."""
        self.enter_context(running_worker(self.settings))

    def start_worker(self, **options):
        process = self.installation.start("worker", **options)
        self.callback(process.wait)
        self.callback(process.terminate)
        return process

    def logged(self, message):
        lines = (self.installation.folder / "process.log").read_text().splitlines()
        return [entry for entry in map(json.loads, lines) if entry["message"] == message]

    def complaints(self):
        entries = self.logged("the store cannot be read") + self.logged("waiting for the database")
        return sorted(entry["shop"] for entry in entries)


def sell(database):
    sales = [
        Event(f"user-{n % 9}", f"p{n % 7}", Kind.PURCHASE, 1_750_000_000 + n) for n in range(40)
    ]
    apply(database, sales)
    return database


def publish_outdated(database):
    token, record = lease.acquire(database), TrainingRecord("old", repr(Options()), 40)
    model = models.publish(database, token, b"", 0, models.data_seq(database), as_json(record))
    lease.release(database, token)
    return model


def trained(database, version=1):
    def newest():
        model = models.newest_model(database)
        return model and model.version >= version and not is_training(database) and model

    return eventually(newest, SLOW, 0.05)


def is_training(database):
    return lease.worker_state(database).training


def trainers(parent=None):
    return children(parent or os.getpid(), "app.cli.trainer")


def trainer_of(database, parent=None):
    eventually(lambda: is_training(database), SLOW)
    (pid,) = trainers(parent)
    return pid


@pytest.fixture
def host(tmp_path):
    with Host(tmp_path, f"sqlite:///{tmp_path}/main.db") as host:
        yield host


def test_one_trainer_serves_each_shop_by_its_own_settings_and_then_ends(tmp_path, database_url):
    with Host(tmp_path, database_url) as host:
        stores = sell(host.main), host.add("coffee", seed="1"), host.add("tea", seed="2")
        # Compiling the kernels could take so long that a second trainer would start.
        host.installation.run("train")
        publish_outdated(host.main)
        process = host.start_worker()
        for seed, database in enumerate(stores):
            model = trained(database, 1 if seed else 3)
            assert record_of(model).options == repr(Options(seed=seed))
        eventually(lambda: not trainers(process.pid))
        published = host.logged("published")
        assert [entry.get("shop") for entry in published] == [None, "coffee", "tea"]
        assert len({entry["pid"] for entry in published}) == 1
        assert [bool(lease.worker_state(each).heartbeat) for each in stores] == [True, False, False]
        if sys.platform == "linux":
            assert "numpy" not in Path(f"/proc/{process.pid}/maps").read_text()

        lease.request_training(stores[2])
        trained(stores[2], 2)
        trained(host.add("late"))


def test_two_workers_train_each_shop_once(host):
    stores = [host.add(f"shop-{n}") for n in range(6)]
    processes = host.start_worker(), host.start_worker()
    for database in stores:
        trained(database)
    eventually(lambda: not any(trainers(process.pid) for process in processes), SLOW)
    assert [models.newest_model(database).version for database in stores] == [1] * 6


def test_only_a_model_of_another_format_is_trained_again_at_a_start(host):
    current, outdated = host.add("current"), host.add("outdated")
    with running_worker(host.settings):
        trained(current)
        last = trained(outdated)
    publish_outdated(outdated)
    host.work()
    assert record_of(trained(outdated, 3)).format == record_of(last).format
    assert models.newest_model(current).version == 1


def test_an_idle_shop_costs_no_query_until_its_time_comes(host, monkeypatch):
    tea = host.add("tea", train_interval="12")
    host.work()
    trained(tea)
    time.sleep(2 * watch.LOOK_SECONDS + 1)
    queried, run = [], Session.run

    def noted(session, *arguments, **values):
        queried.append(session.database.is_hosted)
        return run(session, *arguments, **values)

    monkeypatch.setattr(Session, "run", noted)
    time.sleep(2)
    assert set(queried) == {False}
    first = models.newest_model(tea)
    apply(tea, [Event("user-1", "p9", Kind.PURCHASE, 1_750_000_100)])
    assert trained(tea, 2).trained_at >= first.trained_at + 12


def test_the_shop_that_has_waited_longest_goes_first(host):
    first = host.add_endless("first")
    process = host.start_worker()
    trainer_of(first, process.pid)
    stores = []
    for name in "cab":
        stores.append(host.add(name))
        time.sleep(2 * watch.LOOK_SECONDS)
    remove_shop(host.main, host.shop("first"), host.settings.data_dir)
    for database in stores:
        trained(database)
    assert [entry["shop"] for entry in host.logged("training")] == ["first", "c", "a", "b"]
    assert not any("first" in each.name for each in host.settings.data_dir.rglob("*"))


def test_a_killed_training_is_recorded_for_its_shop_and_backs_off(host, monkeypatch):
    monkeypatch.setattr(watch, "FIRST_PAUSE", 300)
    greedy, tea = host.add_endless("greedy"), host.add("tea")
    host.work()
    pid = trainer_of(greedy)
    assert os.getpriority(os.PRIO_PROCESS, pid) == 19
    if sys.platform == "linux":
        assert Path(f"/proc/{pid}/oom_score_adj").read_text() == "1000\n"
    os.kill(pid, signal.SIGKILL)
    trained(tea)
    eventually(lambda: not trainers())
    state = lease.worker_state(greedy)
    assert (state.error, state.training) == (ABANDONED, False)
    assert lease.worker_state(tea).error is lease.worker_state(host.main).error is None

    lease.request_training(greedy)
    trainer_of(greedy)


def test_damaged_shops_keep_neither_a_worker_from_starting_nor_others_from_training(host):
    for name in "garbled", "gone", "misset":
        host.add(name).close()
    failing, tea = host.add("failing"), host.add("tea")
    shops.shop_file(host.main, host.shop("garbled")).write_bytes(b"garbage" * 1_000)
    shops.shop_file(host.main, host.shop("gone")).unlink()
    host.set("misset", seed="many")
    with failing.transaction() as session:
        session.cursor.execute(f"ALTER TABLE {orders.name} RENAME TO lost")
    host.start_worker()
    trained(tea)
    assert orders.name in lease.worker_state(failing).error
    assert host.complaints() == ["garbled", "gone", "misset"]
    host.set("misset")
    with shops.open_shop(host.main, host.shop("misset")) as mended:
        trained(mended)


@pytest.mark.skipif(sys.platform != "linux", reason="macOS does not raise the limit")
def test_a_worker_opens_more_stores_than_its_inherited_limit_on_files_allows(host):
    for name in *"abcdefgh", "last":
        with new_shop(host.main, name, host.settings.data_dir):
            pass
    shops.shop_file(host.main, host.shop("last")).unlink()
    limits = 20, resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    host.start_worker(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, limits))
    eventually(host.complaints, 120)
    assert host.complaints() == ["last"]


def test_a_long_training_lets_others_pass_and_a_hung_one_makes_room(host, monkeypatch):
    monkeypatch.setattr(scheduler, "PATIENCE_SECONDS", 1)
    monkeypatch.setattr(watch, "FIRST_PAUSE", 300)
    hung = host.add_endless("hung")
    host.work()
    pid = trainer_of(hung)
    with hung.file_lock():
        os.kill(pid, signal.SIGSTOP)
    trained(host.add("tea"))

    long = host.add_endless("long")
    eventually(lambda: is_training(long), SLOW)
    late = host.add("late")
    time.sleep(3)
    assert (len(trainers()), models.newest_model(late)) == (2, None)
    monkeypatch.setattr(scheduler, "HUNG_SECONDS", 3)
    eventually(lambda: not is_running(pid))
    monkeypatch.setattr(scheduler, "HUNG_SECONDS", SLOW)
    trained(late)
    assert lease.worker_state(hung).error == HUNG
    assert is_training(long)


def test_a_shop_that_is_set_during_its_training_starts_again_with_the_new_settings(host):
    tea = host.add_endless("tea")
    host.work()
    pid = trainer_of(tea)
    (pipe,) = host.settings.data_dir.rglob("*.safetensors")
    with pipe.open("wb"):  # This waits until the training has opened it.
        pipe.unlink()
        host.set("tea", seed="7")
        assert record_of(trained(tea, 2)).options == repr(Options(seed=7))
    assert not is_running(pid)
    assert lease.worker_state(tea).error is None


@pytest.mark.parametrize("ending", [subprocess.Popen.terminate, subprocess.Popen.kill])
def test_a_trainer_ends_with_its_parent_and_hands_the_training_back(host, ending):
    tea = host.add_endless("tea")
    process = host.start_worker()
    pid = trainer_of(tea, process.pid)
    ending(process)
    eventually(lambda: not is_running(pid))
    assert tea.rows(worker.select().with_only_columns(worker.c.lease_token))[0][0] is None
    state = lease.worker_state(tea)
    assert (state.requested, state.error) == (True, None)


def test_a_shop_whose_tables_another_program_has_locked_holds_up_no_other(tmp_path, database_url):
    if database_url.startswith("sqlite"):
        pytest.skip("a SQLite file that is locked can still be read")
    with Host(tmp_path, database_url) as host:
        host.add("locked")
        free, table = host.add("quiet"), host.shop("locked").prefix + worker.name
        with Database(parse_url(database_url)) as other, other.session() as session:
            is_postgres = database_url.startswith("postgres")
            lock = f"BEGIN; LOCK TABLE {table}" if is_postgres else f"LOCK TABLES {table} WRITE"
            session.cursor.execute(lock)
            host.start_worker()
            assert trained(free).version == 1
            assert host.complaints() == ["locked"]
