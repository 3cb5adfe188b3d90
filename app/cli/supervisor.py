"""Running the worker, beside the API or as `alsobought worker`."""

import logging
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.connection import Connection
from subprocess import Popen
from typing import NoReturn

from app.cli.children import start_child
from app.cli.exiting import exit_on_sigterm
from app.cli.logs import start_logging
from app.cli.open_files import allow_many_files
from app.cli.stores import describe_store, open_store
from app.settings import Settings
from app.store.database import Database
from app.store.shops import HostedShop
from app.training.job import Plan
from app.training.worker import Worker

log = logging.getLogger(__name__)


def work(settings: Settings) -> NoReturn:
    exit_on_sigterm()
    start_logging(settings.log_level)
    log.info(describe_store(settings))
    allow_many_files()
    with running_worker(settings):
        while True:
            signal.pause()


@contextmanager
def running_worker(settings: Settings) -> Iterator[None]:
    """The scheduler runs on threads of this process, and each training in a child."""

    def plan(shop: HostedShop | None, stored: Mapping[str, str]) -> Plan:
        own = settings.for_shop(shop, stored) if shop else settings
        return Plan(own.training, own.scale, own.model_dir, own.train_interval)

    def start_trainer() -> tuple[Popen[bytes], Connection]:
        return start_child("app.cli.trainer", settings.log_level)

    # One loop looks at every shop, so it must not wait for one whose tables are locked.
    with open_store(settings) as checked:
        main = Database(checked.engine.url, *checked.dialect.impatient)
    worker = Worker(main, plan, start_trainer, settings.heartbeat_file)
    worker.start()
    try:
        yield
    finally:
        worker.stop()
