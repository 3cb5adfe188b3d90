"""Killing the API and the worker, and swapping models."""

import os
import random
import signal
import time

from app.store.lease import worker_state
from app.store.models import KEPT_MODELS, newest_model
from benchmarks.faults.site import TRAINING_SECONDS
from tests.databases import eventually
from tests.production.promises import check_counts, check_no_debris, sql
from tests.production.traffic import Traffic, ok, served_model

API_KILLS, WORKER_KILLS, SWAPS = 50, 20, 20


def api_kills(site):
    rng, api = random.Random(0), site.api
    with Traffic(site.client, writers=4, pause=0.005) as traffic:
        for _ in range(API_KILLS):
            written = traffic.writes[200]
            eventually(lambda written=written: traffic.writes[200] > written)
            time.sleep(rng.uniform(0, 0.2))
            os.killpg(api.process.pid, signal.SIGKILL)
            api.process.wait()
            api = site.serve(site.host, port=api.port)
    assert set(traffic.lists) | set(traffic.writes) == {200, None}, (traffic.lists, traffic.writes)
    events = traffic.check_nothing_lost_or_doubled()
    check_counts(site.client, site.database)
    return f"{API_KILLS} kills; {events:,} acknowledged events, none lost or doubled"


def swaps(site):
    site.worker_with_model()
    with Traffic(site.client) as traffic:
        for _ in range(SWAPS):
            site.retrain()
    traffic.check_all_answered()
    return f"{SWAPS} swaps; {traffic.lists[200]:,} lists, {traffic.writes[200]:,} writes, all 200"


def shutdown(site):
    processes = site.api.process, site.worker_with_model()
    with site.server.frozen(site.url):
        assert site.client.post("/v1/train").status_code == 503
        started = time.monotonic()
        for process in processes:
            process.terminate()
        # Compose waits this long before it kills.
        assert [process.wait(20) for process in processes] == [0, 0]
        seconds = time.monotonic() - started
    return f"API and worker ended {seconds:.0f} s after SIGTERM, with the database frozen"


def _holder(database):
    return sql(database, "SELECT lease_token FROM worker")[0][0]


def worker_kills(site):
    """Half at a random moment of a training, and half as soon as its model is being stored."""
    rng, database, worker = random.Random(0), site.database, site.worker_with_model()

    def checksums():
        return set(sql(database, "SELECT checksum FROM model_chunks"))

    half_stored = 0
    with Traffic(site.client) as traffic:
        for turn in range(WORKER_KILLS):
            stored, dead, last = checksums(), _holder(database), newest_model(database)
            ok(site.client.post("/v1/train"))
            if turn % 2:
                eventually(lambda stored=stored: checksums() - stored, TRAINING_SECONDS, 0.001)
            else:
                eventually(lambda dead=dead: _holder(database) not in (None, dead), 60, 0.005)
                time.sleep(rng.uniform(0, last.seconds))
            os.killpg(worker.pid, signal.SIGKILL)
            worker.wait()
            half_stored += len(checksums()) > KEPT_MODELS
            eventually(lambda: served_model(site.client) == newest_model(database).version)
            # The takeover check waits a lease out; here it would only add minutes.
            sql(database, "UPDATE worker SET lease_until = 0")
            worker = site.start_worker()
        site.retrain()
    traffic.check_all_answered()
    eventually(lambda: _holder(database) is None)
    check_no_debris(database)
    eventually(lambda: len(list((site.host.data_dir / "models").iterdir())) == 1)
    assert worker_state(database).error is None
    return f"{WORKER_KILLS} kills, {half_stored} of which left bytes; all 200, and no debris"


def takeover(site):
    first, database = site.worker_with_model(), site.database
    eventually(lambda: _holder(database) is None)
    ok(site.client.post("/v1/train"))
    eventually(lambda: _holder(database), 60, 0.002)
    os.killpg(first.pid, signal.SIGKILL)
    first.wait()
    started, version = time.monotonic(), newest_model(database).version
    standbys = site.start_worker(), site.start_worker()
    site.await_model(version)
    seconds = time.monotonic() - started
    time.sleep(2)
    assert newest_model(database).version == version + 1, "both standbys trained"
    assert all(each.poll() is None for each in standbys)
    return f"one of two standbys had published {seconds:.0f} s after the trainer was killed"
