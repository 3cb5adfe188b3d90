"""A tiny shop, and visitors who keep reading and writing while something breaks."""

import random
import secrets
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import httpx

CUSTOMERS, PRODUCTS, VISITORS = 60, 40, 25


def ok(answer):
    assert answer.is_success, f"{answer.status_code}: {answer.text}"
    return answer.json()


def event(user_id, product_id, type="purchase", **more):
    return {"user_id": user_id, "product_id": product_id, "type": type, **more}


def orders():
    """Each customer keeps to one of four shelves."""
    rng = random.Random(0)
    return [
        event(f"customer-{n % CUSTOMERS}", f"p{product}", order_id=f"o{n}")
        | {"timestamp": 1_750_000_000 + 3_600 * n}
        for n in range(3 * CUSTOMERS)
        for product in rng.sample(range(n % 4, PRODUCTS, 4), 2)
    ]


def listed(client, name, **params):
    products = ok(client.get(f"/v1/{name}", params=params))["products"]
    return [product["product_id"] for product in products]


def served_model(client):
    return ok(client.get("/v1/popular"))["model"] or 0


class Traffic:
    """One reader, and writers that send a call again until it gets a 200, as a shop's outbox does.

    `lists` and `writes` count the answers by status, with None for no answer. `seconds` has how
    long each took, by method.
    """

    def __init__(self, client, writers=2, pause=0.03):
        self.client, self.lists, self.writes = client, Counter(), Counter()
        self._jobs, self._pause = [self._read] + [self._write] * writers, pause
        self._name, self._acknowledged = secrets.token_hex(4), []
        self._done, self.seconds = threading.Event(), defaultdict(list)

    def __enter__(self):
        self._pool = ThreadPoolExecutor(len(self._jobs))
        self._running = [self._pool.submit(job) for job in self._jobs]
        return self

    def __exit__(self, *_):
        self._done.set()
        self._pool.shutdown()
        for job in self._running:
            job.result()

    def check_all_answered(self):
        assert set(self.lists) == set(self.writes) == {200}, (self.lists, self.writes)
        self.check_nothing_lost_or_doubled()

    def check_nothing_lost_or_doubled(self):
        """Answers the number of events acknowledged."""
        stored = Counter()
        for n in range(VISITORS):
            answer = self.client.get(f"/v1/users/{self._name}-{n}")
            if answer.status_code != 404:
                stored.update(each["event_id"] for each in ok(answer)["events"])
        assert self._acknowledged, "no write was acknowledged"
        lost = set(self._acknowledged) - set(stored)
        assert not lost, f"{len(lost)} acknowledged events are lost"
        assert set(stored.values()) == {1}, "an event is stored twice"
        return len(self._acknowledged)

    def _status(self, method, path, **options):
        started = time.monotonic()
        try:
            return self.client.request(method, path, **options).status_code
        except httpx.TransportError:
            return None
        finally:
            self.seconds[method].append(time.monotonic() - started)

    def _read(self):
        while not self._done.wait(self._pause):
            asked = {"user_id": f"customer-{random.randrange(2 * CUSTOMERS)}"}
            self.lists[self._status("GET", "/v1/recommendations", params=asked)] += 1

    def _write(self):
        events = []
        while not self._done.wait(self._pause):
            events = events or [
                event(f"{self._name}-{random.randrange(VISITORS)}", f"p{n}", "view")
                | {"event_id": secrets.token_hex(8)}
                for n in random.sample(range(PRODUCTS), 2)
            ]
            status = self._status("POST", "/v1/events", json=events)
            self.writes[status] += 1
            if status == 200:
                self._acknowledged += [each["event_id"] for each in events]
                events = []
