"""The calls for whoever runs the service."""

from typing import Annotated, TypedDict

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api.dependencies import (
    ADMIN_CHECKS,
    ANY_KEY_CHECKS,
    OPERATOR_CHECKS,
    READ_CHECKS,
    HostDep,
    ServiceDep,
    key_holder,
    shop_of,
)
from app.api.hosting.health import ShopHealth, Shops, health_of_all
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.domain.errors import Unavailable
from app.domain.keys import Holder
from app.runtime.status import Status, faults_of, status_of
from app.store.lease import request_training

router = APIRouter(tags=["Operation"], route_class=ApiRoute)


class State(TypedDict):
    status: str


class CurrentKey(TypedDict):
    scope: str


_STATUS: Status = {
    "events": 48_210,
    "users": 5_120,
    "products": 830,
    "listed_products": 790,
    "catalogue_only": True,
    "model": None,
    "worker": {
        "alive": True,
        "training": True,
        "last_heartbeat": "2026-03-01T14:00:00Z",
        "last_error": None,
        "last_error_at": None,
    },
    "failing_tasks": [],
}


@router.get(
    "/v1/status",
    summary="Counts, the model and the worker",
    dependencies=ADMIN_CHECKS,
    responses=answers(_STATUS),
)
async def status(service: ServiceDep) -> Status:
    return await status_of(service)


_HEALTH: ShopHealth = {
    "name": "tea",
    "health": "working",
    "faults": [],
    "events": 48_210,
    "users": 5_120,
    "products": 830,
    "trained_at": "2026-03-01T14:00:00Z",
}


@router.get(
    "/v1/shops",
    summary="Every shop's health and size",
    dependencies=OPERATOR_CHECKS,
    responses=answers({"shops": [_HEALTH], "main": _HEALTH | {"name": ""}}),
)
async def shops(host: HostDep) -> Shops:
    """For an installation that hosts several shops. It is at the main address only."""
    return await health_of_all(host)


@router.post(
    "/v1/train",
    summary="Ask the worker to train now",
    dependencies=ADMIN_CHECKS,
    status_code=202,
    responses=answers({"status": "requested"}, status=202),
)
async def train(service: ServiceDep) -> State:
    """It trains on its own interval anyway. `/v1/status` shows the new model when it is ready."""
    await service.ask(request_training)
    return {"status": "requested"}


@router.get(
    "/v1/keys/current",
    summary="Test a key, and learn its scope",
    dependencies=ANY_KEY_CHECKS,
    responses=answers({"scope": "write"}),
)
async def current_key(holder: Annotated[Holder, Depends(key_holder)]) -> CurrentKey:
    return {"scope": holder.scope.value}


@router.get(
    "/healthz", summary="Whether the process is alive", responses=answers({"status": "alive"})
)
async def health() -> State:
    return {"status": "alive"}


@router.get(
    "/readyz",
    summary="Whether the process is warm and caught up",
    responses=answers({"status": "ready"}, 503),
)
async def readiness(service: ServiceDep) -> State:
    """It stays ready while its lists answer, and says if the database or a task is failing."""
    service.database.check_file()
    follower = service.follower
    if not follower.is_ready:
        raise Unavailable("the model and the shoppers are still loading")
    if follower.is_stuck:
        raise Unavailable("this process cannot follow the database, and its log says why")
    if follower.memory.shoppers.is_outage:
        return {"status": "ready, but without the database"}
    if failing := ", ".join(sorted(service.failing_tasks)):
        return {"status": f"ready, but failing at {failing}"}
    return {"status": "ready"}


@router.get("/uptime", include_in_schema=False)
async def uptime(service: ServiceDep) -> State:
    """For an uptime monitor. Unlike `/readyz`, it fails for any fault that needs a person."""
    await readiness(service)
    if faults := await faults_of(service):
        raise HTTPException(503, "; ".join(faults))
    return {"status": "working"}


@router.get(
    "/metrics",
    summary="Prometheus metrics",
    dependencies=READ_CHECKS,
    response_class=PlainTextResponse,
    responses=answers("alsobought_model_age_seconds 1204.0\n"),
)
async def metrics(request: Request) -> Response:
    """Requests, latency, feed lag, the model's age and its training time."""
    return Response(await shop_of(request).metrics.scrape(), media_type=CONTENT_TYPE_PLAIN_0_0_4)
