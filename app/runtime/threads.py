"""One pool of threads for the process, of which no shop can take more than a few."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any

MOST_THREADS = 512
"""A thread is started only when all the others are busy, as they are with a frozen database."""
_POOL = ThreadPoolExecutor(MOST_THREADS, "shops")


class Lane(Executor):
    """Runs its calls in order, on at most `width` of the pool's threads."""

    def __init__(self, width: int) -> None:
        self._free = width
        self._waiting: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._lock = threading.Lock()

    def submit[**Arguments, Result](
        self,
        call: Callable[Arguments, Result],
        /,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Future[Result]:
        future: Future[Result] = Future()
        with self._lock:
            self._waiting.append((future, partial(copy_context().run, call, *args, **kwargs)))
            if self._free:
                self._free -= 1
                _POOL.submit(self._work)
        return future

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._free += 1
                    return
                future, call = self._waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except Exception as error:
                    future.set_exception(error)
