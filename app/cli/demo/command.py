"""Fill a throwaway store, train on it, and serve it."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from tempfile import TemporaryDirectory

from rich.console import Console

from app.cli import serving
from app.cli.demo.catalogue import product_changes, read_shelves
from app.cli.demo.shopping import DAYS, EXAMPLE_CUSTOMER, Shopping
from app.cli.exiting import exit_on_sigterm
from app.cli.stores import open_store
from app.cli.training import training_job
from app.domain.keys import Scope
from app.serving.state.loading import load_shop
from app.settings import PREFIX, Settings, read_settings
from app.store import lease
from app.store.apply import apply
from app.store.database import Database
from app.store.keys import create_key
from app.store.proof.experiments import count_group_lists, end_experiment, start_experiment
from app.store.reads.figures import count_events_and_users
from app.store.writes.attribution import count_served
from app.training.run import train

KEPT_SETTINGS = {PREFIX + name for name in ("API_KEY", "LOG_LEVEL", "ROOT_PATH", "TIMEZONE")}
"""Every other setting describes the real shop."""

WELCOME = """
The demo is ready. Its data is generated, and is deleted when you press Ctrl-C.

Admin key: {key}
Sign in to the dashboard with it. On the API page, press Authorize and paste it.

Try a customer's list:
  curl -H 'X-API-Key: {key}' '{address}/v1/recommendations?user_id={user_id}&k=3&details=true'
"""


def serve(host: str, port: int, workers: int, *, with_worker: bool) -> None:
    exit_on_sigterm()
    # If the port is taken, fail now rather than after the training.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    socket.create_server((host, port), family=family).close()
    with _temporary_installation():
        settings = read_settings()
        with open_store(settings) as database:
            _prepare(settings, database)
            key = create_key(database, Scope.ADMIN, "demo")
        address = serving.address_of(host, port)
        print(WELCOME.format(key=key, address=address, user_id=EXAMPLE_CUSTOMER))
        serving.serve(settings, host, port, workers, with_worker=with_worker, is_demo=True)


@contextmanager
def _temporary_installation() -> Iterator[None]:
    """Drops the real shop's variables and leaves its `.env` behind, also for child processes."""
    for name in list(os.environ):
        # Settings are read in any case of letters.
        if name.upper().startswith(PREFIX) and name.upper() not in KEPT_SETTINGS:
            del os.environ[name]
    with TemporaryDirectory(prefix="alsobought-demo-") as folder, chdir(folder):
        yield


def _prepare(settings: Settings, database: Database) -> None:
    console = Console(highlight=False, markup=False, soft_wrap=True)
    with console.status("Generating a shop") as status:
        shelves = read_shelves()
        products = [product for shelf in shelves.values() for product in shelf]
        shopping = Shopping(shelves, int(time.time()))
        apply(database, [change for product in products for change in product_changes(product)])
        _store_shopping(database, shopping)
        events, users = count_events_and_users(database)
        console.print(
            f"Generated a home and garden shop: {len(products)} products, {users:,} customers, "
            f"{events:,} events over {DAYS} days.\n"
            "Training. The first run also compiles the engine for this processor, which can "
            "take a minute; later runs take seconds."
        )
        token = lease.acquire(database)
        assert token, "nobody else knows this store"
        train(training_job(settings, database), token, lambda step: status.update(step.stage))
        status.update("Preparing the lists")
        # This compiles what serving needs, so that the first list is already personal.
        load_shop(database, settings.serving, settings.model_dir)


def _store_shopping(database: Database, shopping: Shopping) -> None:
    past = shopping.experiment
    start_experiment(database, past.control_share, at=past.started_at, salt=past.salt)
    end_experiment(database, at=past.ended_at)
    apply(database, shopping.records)
    count_served(database, shopping.served)
    count_group_lists(database, shopping.lists_by_group)
