"""A control group, to learn whether the lists raise revenue."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BeforeValidator, Field

from app.api.dependencies import ADMIN_CHECKS, VIEWER_CHECKS, ServiceDep
from app.api.fields import FLAG, OBJECT, Parameters, Parsed, optional, whole_number
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.domain.proof.experiment import DEFAULT_CONTROL_SHARE, parse_control_share
from app.domain.proof.forecast import Forecast
from app.domain.proof.results import Takings
from app.domain.values import as_rfc3339, parse_number
from app.runtime.experiment import ExperimentFindings, findings_of
from app.runtime.writer import in_time
from app.store.proof.experiments import end_experiment, start_experiment

router = APIRouter(prefix="/v1/experiment", tags=["Reports"], route_class=ApiRoute)
_SHARE = {"type": "number", "minimum": 0.01, "maximum": 0.99}


class NewExperiment(Parameters):
    control_share: Annotated[
        float,
        Parsed(parse_control_share, **_SHARE),
        Field(description="The share of visitors who see no list. 0.5 gives an answer soonest."),
    ] = DEFAULT_CONTROL_SHARE
    forecast_only: Annotated[
        bool, FLAG, Field(description="Start nothing, and give the forecast for this share.")
    ] = False


class ExperimentToEnd(Parameters):
    number: Annotated[
        int | None,
        whole_number(0, 10**6),
        BeforeValidator(parse_number),  # An empty one must not end whichever is running.
        Field(description="Only this one is ended. No experiment has the number 0.", examples=[0]),
    ] = None


class WhichExperiment(Parameters):
    number: Annotated[
        int | None,
        whole_number(1, 10**6),
        Field(description="An earlier one. By default, the newest."),
    ] = None
    control_share: Annotated[
        float | None,
        Parsed(optional(parse_control_share), **_SHARE),
        Field(description="To forecast for. By default, the running experiment's, or else 0.5."),
    ] = None


@dataclass(frozen=True)
class ExperimentReport(Takings):
    """The figures at the top are in the currency with the most orders. `lists` counts the lists
    that each group asked for. `forecast` is null until the shop has 30 recent orders."""

    number: int | None
    running: bool
    control_share: float | None
    started_at: str | None
    ended_at: str | None
    summary: str
    warnings: list[str]
    lists: dict[str, int]
    other_currencies: list[Takings]
    forecast: Forecast | None


_EXAMPLE = {
    "currency": "EUR",
    "control": {"orders": 2410, "buyers": 2105, "revenue": 120480.0},
    "treatment": {"orders": 11020, "buyers": 9560, "revenue": 554208.0},
    "unassigned": {"orders": 31, "buyers": 0, "revenue": 1410.5},
    "uplift": {"estimate": 0.15, "low": 0.03, "high": 0.28},
    "verdict": "better",
    "number": 1,
    "running": True,
    "control_share": 0.2,
    "started_at": "2026-03-01T09:00:00Z",
    "ended_at": None,
    "summary": "Visitors who see our lists spend 15% more. The true gain is between 3% and 28%.",
    "warnings": [],
    "lists": {"control": 201400, "treatment": 812900, "unassigned": 950},
    "other_currencies": [],
    "forecast": None,
}
_FORECAST_ONLY = {"control_share": 0.2, "forecast_only": True}


@router.put(
    "", summary="Start a control group", dependencies=ADMIN_CHECKS, responses=answers(_EXAMPLE, 409)
)
async def put_experiment(
    service: ServiceDep,
    body: Annotated[NewExperiment, OBJECT, Body(examples=[_FORECAST_ONLY])],
) -> ExperimentReport:
    """
    From now on this share of your visitors gets empty lists. Sending the same share again changes
    nothing, and another share is a 409 until the running experiment is ended. To start one with
    the example, take out `forecast_only`.
    """
    if body.forecast_only:
        await in_time(service.recent_orders.keep_fresh())
    else:
        await service.change(start_experiment, body.control_share)
    return _report(await findings_of(service), body.control_share)


@router.get(
    "",
    summary="Whether the lists raise revenue",
    dependencies=VIEWER_CHECKS,
    responses=answers(_EXAMPLE, 404),
)
async def get_experiment(
    service: ServiceDep, query: Annotated[WhichExperiment, Query()]
) -> ExperimentReport:
    """
    The interval stays valid however often you look. Before an experiment, `forecast` says how
    long this shop would need.
    """
    await in_time(service.recent_orders.keep_fresh())
    return _report(await findings_of(service, query.number), query.control_share)


@router.delete(
    "", summary="End the control group", dependencies=ADMIN_CHECKS, responses=answers(_EXAMPLE)
)
async def delete_experiment(
    service: ServiceDep, query: Annotated[ExperimentToEnd, Query()]
) -> ExperimentReport:
    """
    Everyone gets lists again. The result stays, and later refunds still come off it. With a
    `number`, the call is safe to repeat, and still answers with the newest experiment.
    """
    await service.change(end_experiment, query.number)
    return _report(await findings_of(service))


def _report(findings: ExperimentFindings, planned_share: float | None = None) -> ExperimentReport:
    experiment = findings.experiment
    return ExperimentReport(
        **vars(findings.takings[0]),
        number=experiment.number if experiment else None,
        running=findings.is_running,
        control_share=experiment.control_share if experiment else None,
        started_at=as_rfc3339(experiment.started_at) if experiment else None,
        ended_at=as_rfc3339(experiment.ended_at) if experiment and experiment.ended_at else None,
        summary=findings.summary,
        warnings=list(map(str, findings.warnings)),
        lists={group.label: count for group, count in findings.lists.items()},
        other_currencies=findings.takings[1:],
        forecast=findings.forecast(planned_share),
    )
