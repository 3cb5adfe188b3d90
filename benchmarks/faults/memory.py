"""Memory must level off, however many guests pass and models are trained."""

from contextlib import suppress
from pathlib import Path

from tests.databases import children
from tests.production.traffic import PRODUCTS, event, ok

GUESTS, RETRAINS = 200_000, 30
AT_ONCE, LISTS_AT_ONCE = 200, 20
LEVEL_MB = 12
"""The most that memory may grow over the last third of a run. That is 190 bytes a guest."""


def _megabytes(pid):
    """A trainer that has just ended counts for nothing."""
    with suppress(OSError, IndexError):
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.partition("VmRSS:")[2].split()[0]) // 1024
    return 0


def _visit(client, first):
    """Each guest views one product, gets one list, and never comes back."""
    numbers = range(first, first + AT_ONCE)
    views = [event(f"guest-{n:032x}", f"p{n % PRODUCTS}", "view") for n in numbers]
    ok(client.post("/v1/events", json=views))
    lists = [{"list": "recommendations", "user_id": view["user_id"]} for view in views]
    for start in range(0, AT_ONCE, LISTS_AT_ONCE):
        ok(client.post("/v1/batch", json={"lists": lists[start : start + LISTS_AT_ONCE]}))


def _thirds(sizes):
    return [sizes[len(sizes) * n // 3 - 1] for n in (1, 2, 3)]


def memory(site):
    worker, api = site.worker_with_model(), site.api.process.pid
    runs = {"API over retrains": [], "worker over retrains": [], "API, worker down": []}
    for turn in range(RETRAINS):
        _visit(site.client, GUESTS + turn * AT_ONCE)
        site.retrain()
        runs["API over retrains"].append(_megabytes(api))
        runs["worker over retrains"].append(
            sum(map(_megabytes, [worker.pid, *children(worker.pid)]))
        )
    worker.terminate()
    for first in range(0, GUESTS, AT_ONCE):
        _visit(site.client, first)
        runs["API, worker down"].append(_megabytes(api))
    site.start_worker()
    site.retrain()
    marks = {name: _thirds(sizes) for name, sizes in runs.items()}
    outcome = "MB after each third: " + "; ".join(f"{name} {each}" for name, each in marks.items())
    outcome += f"; API with a model of all {GUESTS:,} guests {_megabytes(api)}"
    assert all(last - second <= LEVEL_MB for _, second, last in marks.values()), outcome
    return outcome
