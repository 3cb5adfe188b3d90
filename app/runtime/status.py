"""How the service is doing, for the status call and the dashboard."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, TypedDict

from app.domain.errors import StoreError
from app.domain.values import as_rfc3339
from app.runtime.service import Service
from app.store.database import Database
from app.store.lease import WorkerState, worker_state
from app.store.models import Published, recent_models
from app.store.reads.figures import count_events_and_users
from app.store.trainings import record_of

SILENT_SECONDS = 30


class ModelStatus(TypedDict):
    version: int
    trained_at: str
    training_seconds: float
    events: int
    gate: str | None
    """Why the model is not served as it was trained, if it is not."""
    report: dict[str, Any]


class WorkerStatus(TypedDict):
    alive: bool
    training: bool
    last_heartbeat: str | None
    last_error: str | None
    last_error_at: str | None


class Status(TypedDict):
    """`model` is the one that this process serves. `catalogue_only` is true while products known
    only from events are left out of lists. `failing_tasks` names this process's background tasks
    whose last attempt failed."""

    events: int
    users: int
    products: int
    listed_products: int
    catalogue_only: bool
    model: ModelStatus | None
    worker: WorkerStatus
    failing_tasks: list[str]


async def status_of(service: Service) -> Status:
    events, users, state, models = await service.ask(_read, service.main)
    shop = service.follower.memory.shop
    served = [each for each in models if shop.trained and each.version == shop.trained.version]
    return {
        "events": events,
        "users": users,
        "products": shop.catalogue.count(),
        "listed_products": int(shop.catalogue.listed.sum()),
        "catalogue_only": shop.catalogue.catalogue_only,
        "model": _model(served[0]) if served else None,
        "worker": {
            "alive": _is_alive(state),
            "training": state.training,
            "last_heartbeat": as_rfc3339(state.heartbeat) if state.heartbeat else None,
            "last_error": state.error,
            "last_error_at": as_rfc3339(state.error_at) if state.error_at else None,
        },
        "failing_tasks": sorted(service.failing_tasks),
    }


async def faults_of(service: Service) -> list[str]:
    """What keeps lists from following the shop's sales. The texts hold none of the shop's data."""
    state = await service.ask(state_of_worker, service.main)
    faults = [f"{task} is failing" for task in sorted(service.failing_tasks)]
    if not _is_alive(state):
        faults.append("no worker is running, so nothing is learnt; start `alsobought worker`")
    if state.error:
        faults.append("the last training failed, and /v1/status says why")
    return faults


def state_of_worker(database: Database, main: Database) -> WorkerState:
    """Workers leave their heartbeat in the main store alone."""
    state = worker_state(database)
    if main is not database:
        with suppress(StoreError):
            return replace(state, heartbeat=worker_state(main).heartbeat)
    return state


def _is_alive(state: WorkerState) -> bool:
    return abs(state.now - (state.heartbeat or 0)) < SILENT_SECONDS


def _read(database: Database, main: Database) -> tuple[int, int, WorkerState, list[Published]]:
    state = state_of_worker(database, main)
    return *count_events_and_users(database), state, recent_models(database)


def _model(published: Published) -> ModelStatus:
    record = record_of(published)
    return {
        "version": published.version,
        "trained_at": as_rfc3339(published.trained_at),
        "training_seconds": round(published.seconds, 2),
        "events": record.events,
        "gate": record.report.get("gate"),
        "report": record.report,
    }
