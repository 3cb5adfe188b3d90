"""`alsobought serve`."""

import gc
import logging
import multiprocessing
import os
import shutil
import signal
import socket
import sys
import threading
from contextlib import ExitStack
from functools import partial

import uvicorn
lazy from starlette.types import ASGIApp
lazy from threadpoolctl import threadpool_limits

from app.cli.every_shop import prepare_to_serve
from app.cli.exiting import exit_on_sigterm, force_exit_after
from app.cli.kernels import provide_kernels
from app.cli.logs import start_logging
from app.cli.open_files import allow_many_files
from app.cli.stores import database_url, describe_store, open_store
from app.cli.supervisor import running_worker
from app.domain.keys import SHORTEST_KEY, Scope
from app.settings import Settings, read_settings
from app.shared_settings import sharing_settings
from app.store.database import Database
from app.store.keys import create_key, read_keys
lazy from app.api.app import create_app
lazy from app.dashboard.site import add_dashboard

SHUTDOWN_SECONDS = 9
"""How long requests that are under way may take to finish."""
EXIT_SECONDS = 4
"""How long an API process may then take to end."""
SWITCH_SECONDS = 0.0005
"""How long a background thread may hold the GIL while a request waits for it."""

log = logging.getLogger(__name__)


def serve(
    settings: Settings,
    host: str,
    port: int,
    workers: int,
    *,
    with_worker: bool,
    is_demo: bool = False,
) -> None:
    start_logging(settings.log_level)
    print(describe_store(settings))
    with open_store(settings) as database:
        _provide_key(settings, database)
        prepare_to_serve(settings, database)
    if workers > 1:
        # prometheus_client reads this as it is imported, in each API process.
        folder = settings.data_dir / "metrics" / f"{socket.gethostname()}-{port}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    address = address_of(host, port)
    print(f"Dashboard: {address}/\nAPI:       {address}/docs", flush=True)
    allow_many_files()
    # Uvicorn raises SIGTERM again after its shutdown, when the worker has yet to be stopped.
    exit_on_sigterm()
    with sharing_settings(settings), ExitStack() as stack:
        if workers == 1:
            # Before any training, which would compile many of the same kernels at the same time.
            provide_kernels(settings.data_dir)
        if with_worker:
            stack.enter_context(running_worker(settings))
        uvicorn.run(
            f"{__name__}:{'demo_application' if is_demo else 'application'}",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http="app.api.connection:BoundedConnection",
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,  # paths and queries hold user ids
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=60,
        )


def address_of(host: str, port: int) -> str:
    host = "localhost" if host in ("0.0.0.0", "::") else host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def application(is_demo: bool = False) -> ASGIApp:
    """Runs once in each API process."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    settings = read_settings()
    start_logging(settings.log_level)
    provide_kernels(settings.data_dir)
    sys.setswitchinterval(SWITCH_SECONDS)
    on_stop = partial(force_exit_after, EXIT_SECONDS)
    app = create_app(settings, Database(database_url(settings)), is_demo, on_stop)
    add_dashboard(app, is_demo)
    # A list's matrix product is so small that waking a second thread would take longer.
    # The limit reaches only libraries that are loaded, which `create_app` has just seen to.
    threadpool_limits(1, "blas")
    # Requests wait during a garbage collection. So exempt the libraries' objects from collections,
    # and keep the short-lived records of one large write from starting a collection.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    return app


def demo_application() -> ASGIApp:
    return application(is_demo=True)


def _end_with_parent() -> None:
    """An API process would outlive a parent that was killed, and keep its port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _provide_key(settings: Settings, database: Database) -> None:
    if settings.api_key is not None:
        if len(settings.api_key.get_secret_value()) < SHORTEST_KEY:
            log.warning("ALSOBOUGHT_API_KEY is short enough to guess; use `alsobought keys create`")
    elif settings.first_key:
        if key := create_key(database, Scope.ADMIN, "first key", unless=lambda _: True):
            print(f"Your admin key, shown only this once: {key}")
    elif not read_keys(database):
        print("There is no admin key yet. Make one with `alsobought keys create --scope admin`.")
