"""Prometheus metrics. With several processes each writes to a file, and a scrape sums them all."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    generate_latest,
    multiprocess,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from app.domain.errors import StoreError
from app.runtime.service import Service
from app.runtime.status import state_of_worker
from app.store.models import newest_model
from app.store.reads.figures import count_events_and_users

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
BUCKETS = (0.00025, 0.001, 0.0025, 0.01, 0.025, 0.05, 0.15, 0.5, 2.5)
STORE_SECONDS = 2


class Metrics:
    def __init__(self, service: Service, store: str) -> None:
        self._service, self._store = service, store
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "alsobought_requests",
            "Calls answered.",
            ["store", "method", "route", "status"],
            registry=registry,
        )
        self._seconds = Histogram(
            "alsobought_request_duration_seconds",
            "Time to answer a call.",
            ["store", "method", "route"],
            buckets=BUCKETS,
            registry=registry,
        )
        self._lag = Gauge(
            "alsobought_feed_lag_seconds",
            "How old the slowest process's view of the database is.",
            ["store"],
            multiprocess_mode="livemax",
            registry=registry,
        ).labels(store)
        self._labelled: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}
        self._reading: asyncio.Task[bytes] | None = None

    def count(self, method: str, path: str, status: int, seconds: float) -> None:
        # Looking labels up takes longer than counting.
        if (key := (method, path, status)) not in self._labelled:
            labels = self._store, method, path
            self._labelled[key] = (
                self._requests.labels(*labels, status),
                self._seconds.labels(*labels),
            )
        requests, durations = self._labelled[key]
        requests.inc()
        durations.observe(seconds)

    def note_lag(self, seconds: float) -> None:
        self._lag.set(seconds)

    async def scrape(self) -> bytes:
        stored = await self._store_metrics()
        return generate_latest(_OfOneShop(self._process_metrics(), self._store)) + stored

    async def _store_metrics(self) -> bytes:
        # Scrapes share a read, or each would leave a thread waiting on a frozen database.
        if self._reading is None or self._reading.done():
            read = asyncio.to_thread(generate_latest, _StoreCollector(self._service))
            self._reading = asyncio.create_task(read)
        done, _ = await asyncio.wait([self._reading], timeout=STORE_SECONDS)
        return done.pop().result() if done else b""

    def _process_metrics(self) -> Collector:
        if not (folder := os.environ.get(SHARED_FOLDER)):
            return self._registry
        # A process that was killed has left its gauge behind.
        for file in Path(folder).glob("gauge_live*.db"):
            try:
                os.kill(int(file.stem.rpartition("_")[2]), 0)
            except ProcessLookupError, PermissionError:
                file.unlink(missing_ok=True)
        return multiprocess.MultiProcessCollector(None)  # type: ignore[no-untyped-call]


class _OfOneShop(Collector):
    """All shops write to the same files, so a label tells them apart there."""

    def __init__(self, of_all: Collector, store: str) -> None:
        self._of_all, self._store = of_all, store

    def collect(self) -> Iterator[Metric]:
        for metric in self._of_all.collect():
            own = [each for each in metric.samples if each.labels["store"] == self._store]
            metric.samples = [
                each._replace(labels={k: v for k, v in each.labels.items() if k != "store"})
                for each in own
            ]
            yield metric


class _StoreCollector(Collector):
    """The metrics that the database holds, which are the same for every process."""

    def __init__(self, service: Service) -> None:
        self._database, self._main = service.database, service.main

    def collect(self) -> Iterator[Metric]:
        with suppress(StoreError):
            yield from self._read()

    def _read(self) -> Iterator[Metric]:
        def gauge(name: str, meaning: str, value: float) -> Metric:
            return GaugeMetricFamily(f"alsobought_{name}", meaning, value)

        state = state_of_worker(self._database, self._main)
        yield gauge("events", "Events stored.", count_events_and_users(self._database)[0])
        yield gauge("training_failed", "1 if the last training failed.", state.error is not None)
        if state.heartbeat is not None:
            age = state.now - state.heartbeat
            yield gauge("worker_heartbeat_age_seconds", "Since a worker was last alive.", age)
        if model := newest_model(self._database):
            yield gauge("model_version", "The newest model.", model.version)
            yield gauge(
                "model_age_seconds", "Since it was trained.", time.time() - model.trained_at
            )
            yield gauge("training_seconds", "How long its training took.", model.seconds)
