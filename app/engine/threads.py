"""Running work that releases the GIL on every core that the process may use."""

import math
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from threadpoolctl import ThreadpoolController

from app.engine.arrays import Ints, Longs

RowRange = tuple[int, int]

_QUOTA_FILES = (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"))
_MOST_RANGES = 64


@cache
def cpu_count(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may run on, capped by its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in _QUOTA_FILES:
        try:
            quota, period = map(int, " ".join((cgroup / n).read_text() for n in names).split())
        except OSError, ValueError:
            continue
        if quota > 0:
            return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def row_ranges(starts: Ints | Longs, row_cost: int = 1, least: int = 50_000) -> list[RowRange]:
    """Cut the rows of a sparse matrix with this `indptr` into ranges of about equal work.

    An entry costs 1 and a row `row_cost`; a range under `least` is not worth a hand-over. The
    cuts ignore the number of threads, so that sums over them are the same on any machine.
    """
    work = starts + row_cost * np.arange(len(starts))
    count = min(max(int(work[-1]) // least, 1), _MOST_RANGES)
    cuts = np.searchsorted(work, np.arange(1, count) * (work[-1] / count))
    return list(pairwise([0, *np.unique(cuts).tolist(), len(starts) - 1]))


def over_ranges[Result](work: Callable[[int, int], Result], ranges: list[RowRange]) -> list[Result]:
    """Call `work(first, last)` for each range, side by side. Results keep the ranges' order."""
    helpers = min(cpu_count(), len(ranges)) - 1
    if helpers < 1:
        return [work(*each) for each in ranges]
    waiting, results = iter(list(enumerate(ranges))), {}

    def take_turns() -> None:
        for place, each in waiting:
            results[place] = work(*each)

    with ThreadPoolExecutor(helpers) as pool:
        running = [pool.submit(take_turns) for _ in range(helpers)]
        take_turns()
    for helper in running:
        helper.result()
    return [results[place] for place in range(len(ranges))]


@contextmanager
def meanwhile(work: Callable[[], None]) -> Iterator[None]:
    """Do `work` beside the block, if there is a second core. It is done when the block ends."""
    if cpu_count() < 2:
        work()
        yield
        return
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        yield
    running.result()


@contextmanager
def serial_blas() -> Iterator[None]:
    """BLAS threads spin while they wait, which takes the cores from our own."""
    with _libraries().limit(limits=1, user_api="blas"):
        yield


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()
