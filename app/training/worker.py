"""The scheduler, which hands each shop that is due to a trainer. It imports no mathematics."""

import logging
import signal
import threading
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from multiprocessing.connection import wait
from pathlib import Path

from app.domain.errors import Problem, StoreError
from app.store import lease
from app.store.database import Database
from app.store.shops import read_shops
from app.training.job import ABANDONED, HUNG, Order, named
from app.training.trainer import Starter, Trainer
from app.training.watch import FIRST_PAUSE, POLL_SECONDS, Planner, Watch, log_store_failure

BEAT_SECONDS = 5
PATIENCE_SECONDS = 30
"""When a training has taken this long, a second trainer serves the other shops."""
MOST_TRAINERS = 2
HUNG_SECONDS = 900
"""When shops wait and no trainer is free, one that has made no progress for so long is killed."""
IDLE_SECONDS = 2
"""How long a trainer waits for another shop before it ends."""

_STOPPED = 0, -signal.SIGTERM, -signal.SIGINT

log = logging.getLogger(__name__)


class Worker:
    """Its loop only reads the stores, so that no shop's long write can hold up the others."""

    def __init__(
        self, main: Database, planner: Planner, start_trainer: Starter, heartbeat_file: Path
    ) -> None:
        self._main, self._planner, self._start_trainer = main, planner, start_trainer
        self._heartbeat_file = heartbeat_file
        self._watches: dict[tuple[str, int] | None, Watch] = {None: Watch(main, None, planner)}
        self._busy: dict[Watch, Trainer] = {}
        self._idle: Trainer | None = None
        self._ending: list[Trainer] = []
        self._format: str | None = None
        self._is_outage = False
        self._stopping = threading.Event()
        # A server may allow few connections, so the loop and the heartbeat take turns on one.
        self._turn: AbstractContextManager[object] = (
            nullcontext() if main.is_local else threading.Lock()
        )

    def start(self) -> None:
        for work in self._beat, self._run:
            threading.Thread(target=work, daemon=True).start()

    def stop(self) -> None:
        """Waits for the trainers, but not for the threads, which a frozen database may hold."""
        self._stopping.set()
        trainers = [*self._trainers(), *self._ending]
        for trainer in trainers:
            trainer.stop()
        for trainer in trainers:
            trainer.wait()

    def _beat(self) -> None:
        """The file's time lets a container's health check do without Python and the database."""
        while not self._stopping.is_set():
            with suppress(StoreError, OSError), self._turn:
                lease.beat(self._main)
                self._heartbeat_file.touch()
            self._stopping.wait(BEAT_SECONDS)

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._step()
                wait([trainer.line for trainer in self._trainers()], POLL_SECONDS)
            except Exception:
                log.exception("scheduling failed, and will be tried again")
                self._stopping.wait(FIRST_PAUSE)

    def _trainers(self) -> list[Trainer]:
        return [trainer for trainer in (*self._busy.values(), self._idle) if trainer]

    def _step(self) -> None:
        self._hear_trainers()
        with self._turn:
            if self._follow_shops():
                for watch in self._watches.values():
                    if watch not in self._busy:
                        watch.poll(self._format)
                self._hand_out()
        idle = self._idle
        if idle and (idle.has_ended() or time.monotonic() > idle.heard_at + IDLE_SECONDS):
            self._idle = None
            self._retire(idle)
        self._ending = [trainer for trainer in self._ending if not trainer.has_ended()]

    def _follow_shops(self) -> bool:
        """Returns whether the main store answers. A shop that is set or restored starts afresh."""
        try:
            shops = {(shop.store, shop.revision): shop for shop in read_shops(self._main)}
        except Problem as error:
            if not self._is_outage:
                log_store_failure(error, None)
            self._is_outage = True
            return False
        self._is_outage = False
        for key in self._watches.keys() - shops.keys() - {None}:
            watch = self._watches.pop(key)
            if trainer := self._busy.pop(watch, None):
                log.info("stopping the training of a changed shop", extra=named(watch.shop))
                self._retire(trainer)
            watch.close()
        for key, shop in shops.items():
            if key not in self._watches:
                self._watches[key] = Watch(self._main, shop, self._planner)
            self._watches[key].shop = shop
        return True

    def _hand_out(self) -> None:
        now = time.monotonic()
        if any(now < trainer.busy_since + PATIENCE_SECONDS for trainer in self._busy.values()):
            return
        waiting = [watch for watch in self._watches.values() if watch.due]
        if waiting and len(self._busy) >= MOST_TRAINERS:
            self._kill_a_hung_trainer(now)
            return
        for watch in sorted(waiting, key=lambda watch: watch.due_since):
            watch.look(self._format)  # Another worker may have been quicker.
            if watch.due and not self._stopping.is_set():
                trainer = self._busy[watch] = self._idle or Trainer(self._start_trainer)
                self._idle = None
                trainer.give(watch.order())
                return

    def _kill_a_hung_trainer(self, now: float) -> None:
        watch, trainer = min(self._busy.items(), key=lambda each: each[1].heard_at)
        if now > trainer.heard_at + HUNG_SECONDS and not trainer.is_hung:
            log.warning("ending a training that makes no progress", extra=named(watch.shop))
            trainer.is_hung = True
            trainer.process.kill()

    def _hear_trainers(self) -> None:
        for watch, trainer in list(self._busy.items()):
            try:
                outcome = trainer.listen()
            except EOFError:
                del self._busy[watch]
                self._note_death(watch, trainer)
                continue
            if outcome:
                del self._busy[watch]
                self._format = outcome.format
                watch.note_ending(has_failed=outcome.has_failed)
                if self._idle:
                    self._retire(self._idle)
                self._idle = trainer

    def _note_death(self, watch: Watch, trainer: Trainer) -> None:
        watch.note_ending(has_failed=True)
        trainer.stop()
        if (code := trainer.wait()) in _STOPPED or self._stopping.is_set():
            return
        log.warning("the training's process died", extra=named(watch.shop) | {"code": code})
        error = HUNG if trainer.is_hung else ABANDONED
        arguments = watch.database, trainer.order, error
        threading.Thread(target=_record_death, args=arguments, daemon=True).start()

    def _retire(self, trainer: Trainer) -> None:
        self._ending.append(trainer)
        trainer.stop()


def _record_death(database: Database, order: Order, error: str) -> None:
    with suppress(Problem, OSError):
        lease.abandon(database, order.token, error)
