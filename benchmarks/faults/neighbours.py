"""A quiet hosted shop must go on serving and training, whatever befalls the loud one beside it."""

import json
import os
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import quantiles

from app.store.database import Database, parse_url
from app.store.shops import read_shops, shop_file, shop_named
from benchmarks.faults.site import TRAINING_SECONDS
from benchmarks.shops import browse
from tests.databases import Postgres, administer, children, eventually
from tests.production.traffic import Traffic, event, ok, served_model

IMPORTED_EVENTS, KILLS, FLOODING_CONNECTIONS = 300_000, 3, 256
LEAST_SECONDS, LATEST_MODEL_SECONDS = 10, 120
LOAD = Path(__file__).parents[1] / "load.lua"


class Loud:
    """Each fault is a context, in which the quiet shop is used and trained."""

    def __init__(self, site):
        self.site, self.client = site, site.add_shop("loud")
        self.shop = shop_named("loud", read_shops(site.database))
        browse(IMPORTED_EVENTS, 2_500).to_csv(site.host.folder / "large.csv", index=False)
        self.worker = site.worker_with_model()
        eventually(lambda: served_model(self.client), TRAINING_SECONDS)

    def status(self):
        return ok(self.client.get("/v1/status"))

    @contextmanager
    def nothing(self):
        yield

    @contextmanager
    def long_training(self):
        with self._endless_training():
            yield
            assert self.status()["worker"]["training"], "the long training was over too soon"

    @contextmanager
    def killed_training(self):
        with self._endless_training():
            for _ in range(KILLS):
                self._await_training()
                self._kill_trainers()
                eventually(lambda: not self.status()["worker"]["training"])
                assert self.status()["worker"]["last_error"]
            yield

    @contextmanager
    def _endless_training(self):
        """It waits for ever to open the last model's file, which has become a pipe."""
        folder = self.site.host.data_dir / self.shop.folder / "models"
        (model,) = eventually(lambda: len(found := list(folder.iterdir())) == 1 and found)
        aside, version = model.rename(self.site.folder / "model"), served_model(self.client)
        os.mkfifo(model)
        self._await_training()
        yield
        aside.replace(model)
        self._kill_trainers()
        ok(self.client.post("/v1/train"))
        eventually(lambda: served_model(self.client) > version, TRAINING_SECONDS, 0.1)
        eventually(lambda: not self.status()["worker"]["training"])

    def _kill_trainers(self):
        for trainer in children(self.worker.pid):
            with suppress(ProcessLookupError):
                os.kill(trainer, signal.SIGKILL)

    def _await_training(self):
        ok(self.client.post("/v1/train"))
        eventually(lambda: self.status()["worker"]["training"], TRAINING_SECONDS, 0.1)

    @contextmanager
    def large_import(self):
        host, before = self.site.host, self.status()["events"]
        with host.start("import", "--shop", "loud", "large.csv") as importer:
            eventually(lambda: self.status()["events"] > before, TRAINING_SECONDS, 0.1)
            yield
        assert importer.returncode == 0
        assert self.status()["events"] > before + IMPORTED_EVENTS / 2

    @contextmanager
    def flood(self):
        """Lists for strangers, which are never cached, and a write with every fourth."""
        view = json.dumps(event("guest-#", "p1", "view"))
        calls = [
            f"/shops/loud/v1/recommendations?user_id=stranger-{n}" if n % 4 else f"POST {view}"
            for n in range(20_000)
        ]
        (file := self.site.folder / "calls").write_text("\n".join(calls))
        command = ["wrk", "-t1", f"-c{FLOODING_CONNECTIONS}", "-d1h", "--timeout", "30s"]
        command += ["-H", f"X-API-Key: {self.site.operator['X-API-Key']}", "-s", LOAD]
        command += [f"{self.site.api.url}/shops/loud/v1/events", "--", file, "0"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as wrk:
            try:
                yield
                assert wrk.poll() is None
            finally:
                wrk.kill()

    @contextmanager
    def locked_store(self):
        """Under a flood, whose waiting calls would use up whatever the shops share."""
        ok(self.client.post("/v1/train"))
        with self._lock(), self.flood():
            yield

    @contextmanager
    def _lock(self):
        site = self.site
        if site.database.is_local:
            with site.server.frozen(f"sqlite:///{shop_file(site.database, self.shop)}"):
                yield
            return
        tables = [self.shop.prefix + name for name in ("write_lock", "worker", "events", "users")]
        with Database(parse_url(site.own_url)) as other, other.session() as session:
            if isinstance(site.server, Postgres):
                session.cursor.execute(f"BEGIN; LOCK TABLE {', '.join(tables)}")
            else:
                session.cursor.execute(f"LOCK TABLES {' WRITE, '.join(tables)} WRITE")
            yield

    @contextmanager
    def corrupt_store(self):
        if self.site.database.is_local:
            for file in shop_file(self.site.database, self.shop).parent.glob("*.db*"):
                with file.open("r+b") as opened:
                    opened.write(b"\xff" * file.stat().st_size)
        else:
            self._drop("events", "worker")
        with self._reported(), self.flood():
            yield

    @contextmanager
    def deleted_store(self):
        if self.site.database.is_local:
            shutil.rmtree(shop_file(self.site.database, self.shop).parent)
        else:
            self._drop("write_lock", "changes", "users")
        with self._reported(), self.flood():
            yield

    def _drop(self, *tables):
        for name in tables:
            administer(self.site.own_url, f"DROP TABLE {self.shop.prefix}{name}")

    @contextmanager
    def _reported(self):
        yield
        shops = ok(self.site.api.client.get("/v1/shops", headers=self.site.operator))["shops"]
        assert [each["health"] for each in shops] == ["failing", "working"], shops


def _milliseconds(seconds):
    cuts = quantiles(seconds, n=100, method="inclusive")
    return f"{1000 * cuts[49]:.0f}/{1000 * cuts[98]:.0f} ms"


def _beside(site, fault):
    with Traffic(site.client) as traffic, fault():
        started = time.monotonic()
        site.retrain(LATEST_MODEL_SECONDS)
        waited = time.monotonic() - started
        time.sleep(max(0, started + LEAST_SECONDS - time.monotonic()))
    traffic.check_all_answered()
    lists, writes = (_milliseconds(traffic.seconds[method]) for method in ("GET", "POST"))
    calls = traffic.lists[200] + traffic.writes[200]
    return f"{calls:,} calls, lists {lists}, writes {writes}, a new model in {waited:.0f} s"


def neighbours(site):
    loud = Loud(site)
    faults = [loud.nothing, loud.long_training, loud.killed_training, loud.flood]
    faults += [loud.large_import, loud.locked_store, loud.corrupt_store, loud.deleted_store]
    for fault in faults:
        print(f"{'':18}beside {fault.__name__:16}{_beside(site, fault)}", flush=True)
    assert loud.worker.poll() is None
    return "no call of the quiet shop failed; its times above are the median and 99th percentile"
