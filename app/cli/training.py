"""`alsobought train` and `alsobought worker`."""

import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from rich.console import Console

from app.cli.exiting import exit_on_sigterm, force_exit_after
from app.cli.logs import start_logging
from app.cli.stores import describe_store, open_store
from app.settings import Settings
from app.store import lease
from app.store.database import Database
from app.training.options import Step
from app.training.run import Job, train
from app.training.worker import work

NICENESS = 19
EXIT_SECONDS = 2
"""How long a stopped training has to release its lease, which a frozen database may prevent."""

log = logging.getLogger(__name__)


def train_once(settings: Settings) -> None:
    exit_on_sigterm(within=EXIT_SECONDS)
    console = Console(highlight=False, markup=False, soft_wrap=True)
    with open_store(settings) as database, console.status("Training") as status:
        while not (token := lease.acquire(database)):
            status.update("Waiting for another training to end")
            time.sleep(0.25)

        def show(step: Step) -> None:
            status.update(step.stage)
            console.print(_progress_line(step))

        model = train(training_job(settings, database), token, show)
    if model is None:
        print("There are no events yet, so there is no model. Load some with `alsobought import`.")
    else:
        print(f"Published model {model.version} after {model.seconds:.1f} s.")


def worker(settings: Settings, with_parent: bool) -> NoReturn:
    exit_on_sigterm(within=EXIT_SECONDS)
    start_logging(settings.log_level)
    log.info(describe_store(settings))
    _lower_priority()
    if with_parent:
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    work(
        training_job(settings, open_store(settings)),
        settings.train_interval,
        settings.heartbeat_file,
    )


def _lower_priority() -> None:
    """Lets the shop have the processor first, and has Linux kill the worker if memory runs out."""
    os.nice(NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def training_job(settings: Settings, database: Database) -> Job:
    return Job(database, settings.training, settings.scale, settings.model_dir)


def _progress_line(step: Step) -> str:
    if step.iteration is None:
        return step.stage
    losses = {"training": step.training_loss, "validation": step.validation_loss}
    shown = [f"{name} loss {loss:.5g}" for name, loss in losses.items() if loss is not None]
    return ", ".join([f"  {step.stage}: iteration {step.iteration}", *shown])


def _exit_with_parent() -> None:
    """The parent holds the other end of standard input, which closes however the parent dies."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    # Python runs no signal handler until a compiled kernel has returned.
    force_exit_after(EXIT_SECONDS)
