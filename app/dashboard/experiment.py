"""The Overview's forms, which start and end an experiment."""

from fastapi import Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.access import read_form
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.domain.errors import Conflict
from app.domain.keys import Scope
from app.domain.proof.experiment import parse_control_share
from app.domain.values import parse_number
from app.store.proof.experiments import end_experiment, start_experiment

router = page_router(Scope.ADMIN)


@router.post("/experiment/start")
async def start(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    try:
        await service.change(start_experiment, parse_control_share(form.get("control_share")))
    except Conflict as error:
        return await render(request, Page("not_started", {"error": error}), 409)
    return redirect(request, "/#experiment")


@router.post("/experiment/end")
async def end(request: Request, service: ServiceDep) -> Response:
    form = await read_form(request)
    # A page that was left open must not end a later experiment.
    await service.change(end_experiment, int(parse_number(form.get("number"))))
    return redirect(request, "/#experiment")
