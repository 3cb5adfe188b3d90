"""The worker's child process, which trains one shop after another until it is stopped."""

import gc
import logging
import os
import pickle
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from typing import NoReturn

from app.cli.children import line_to_parent
from app.cli.exiting import force_exit_after
lazy from app.cli.logs import start_logging
lazy from app.domain.errors import Conflict, Unavailable
lazy from app.engine.jit import before_compiling
lazy from app.engine.memory import release_freed_memory
lazy from app.model.file import FORMAT
lazy from app.store import lease
lazy from app.store.database import Database
lazy from app.store.models import newest_model
lazy from app.store.shops import open_shop
lazy from app.training.job import ABANDONED, Job, Order, Outcome, Sign, named
lazy from app.training.run import train
lazy from app.training.trainer import EXIT_SECONDS

NICENESS = 19
_STOPS = signal.SIGTERM, signal.SIGINT

log = logging.getLogger("app.training")


class Child:
    def __init__(self, line: Connection) -> None:
        self._line = line
        self._sending = threading.Lock()
        self._orders: SimpleQueue[bytes] = SimpleQueue()
        """Still pickled, since reading one imports modules, which only one thread should do."""
        self._main: Database | None = None
        self._held: tuple[Database, str] | None = None
        """The store and the token of the training that is under way."""

    def run(self) -> NoReturn:
        threading.Thread(target=self._stop_on_signal, daemon=True).start()
        threading.Thread(target=self._receive, daemon=True).start()
        with before_compiling(lambda: self._send(Sign.COMPILING)):
            while True:
                has_failed = not self._try(pickle.loads(self._orders.get()))
                gc.collect()
                release_freed_memory()
                self._send(Outcome(has_failed, FORMAT))

    def _try(self, order: Order) -> bool:
        shop = named(order.shop)
        try:
            self._main = self._main or Database(order.url)
            if order.shop:
                with open_shop(self._main, order.shop) as database:
                    self._train_if_due(database, order)
            else:
                self._train_if_due(self._main, order)
        except Conflict as error:
            log.warning("this training was dropped", extra=shop | {"error": str(error)})
        except Unavailable as error:
            log.warning("waiting for the database", extra=shop | {"error": str(error)})
            return False
        except Exception:
            log.exception("training failed, and the last model goes on serving", extra=shop)
            return False
        finally:
            self._held = None
        return True

    def _train_if_due(self, database: Database, order: Order) -> None:
        newest, state = newest_model(database), lease.worker_state(database)
        if order.due.unless_format == FORMAT or order.due.version != (newest and newest.version):
            return
        self._held = database, order.token
        if not lease.acquire(database, order.token):
            return
        if state.abandoned and not state.error:
            lease.note_outcome(database, ABANDONED)
        log.info("training", extra=named(order.shop))
        job = Job(database, order.plan.options, order.plan.scale, order.plan.model_dir)
        if model := train(job, order.token, lambda _: self._send(Sign.PROGRESS)):
            figures = {"model": model.version, "seconds": round(model.seconds, 1)}
            log.info("published", extra=named(order.shop) | figures)

    def _send(self, message: Sign | Outcome) -> None:
        with self._sending, suppress(OSError):  # `_receive` finds that the parent has gone.
            self._line.send(message)

    def _receive(self) -> None:
        try:
            while True:
                self._orders.put(self._line.recv_bytes())
        except EOFError, OSError:
            self._stop()

    def _stop_on_signal(self) -> None:
        signal.sigwait(_STOPS)
        self._stop()

    def _stop(self) -> NoReturn:
        try:
            if held := self._held:
                force_exit_after(EXIT_SECONDS)
                lease.hand_back(*held)
        finally:
            os._exit(0)


def _lower_priority() -> None:
    """Lets the shop have the processor first, and has Linux kill this if memory runs out."""
    os.nice(NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


if __name__ == "__main__":
    # Python runs a handler only between kernels, so a thread waits for these signals.
    signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    _lower_priority()
    start_logging(sys.argv[1])
    Child(line_to_parent()).run()
