"""What the lists earned."""

from datetime import tzinfo
from typing import Annotated, NotRequired, TypedDict

from fastapi import APIRouter, Query
from msgspec.structs import asdict
from pydantic import Field

from app.api.dependencies import VIEWER_CHECKS, ServiceDep, SettingsDep
from app.api.fields import Parameters, Parsed, choice, in_shop_zone
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.domain.errors import Invalid
from app.domain.proof.votes import Comparison
from app.domain.values import LAST_TIME, parse_bound
from app.store.proof.clicks import read_comparisons
from app.store.reads.figures import ReportRow, daily_report, placement_report

router = APIRouter(prefix="/v1", tags=["Reports"], route_class=ApiRoute, dependencies=VIEWER_CHECKS)


def _parse_end(value: object, zone: tzinfo) -> int | None:
    return parse_bound(value, zone, "23:59:59")


class Period(Parameters):
    start: Annotated[int | None, Parsed(in_shop_zone(parse_bound), type="string")] = Field(
        None, alias="from", description="A date or a time. By default, the beginning."
    )
    end: Annotated[int | None, Parsed(in_shop_zone(_parse_end), type="string")] = Field(
        None, alias="to", description="A date, which counts whole, or a time. By default, now."
    )
    by: Annotated[str, choice("placement", "day")] = Field(
        "placement", description="`day` gives a row for each of the shop's days."
    )


class Placement(TypedDict):
    day: NotRequired[str]
    placement: str
    currency: NotRequired[str]
    served: int
    clicks: int
    orders: int
    revenue: float
    comparison: NotRequired[Comparison]


class Report(TypedDict):
    placements: list[Placement]


_ROW = {
    "placement": "home",
    "currency": "EUR",
    "served": 900,
    "clicks": 41,
    "orders": 5,
    "revenue": 212.5,
}


@router.get(
    "/reports",
    summary="Lists served, clicks, orders and revenue by placement",
    response_model=Report,
    responses=answers({"placements": [_ROW]}),
)
async def report(
    service: ServiceDep, settings: SettingsDep, query: Annotated[Period, Query()]
) -> dict[str, object]:
    """
    A purchase earns for the list whose `recommendation_id` it carries, or else for the shopper's
    last click on that product within seven days. A click is a view or cart event with such an id.
    That is attribution, not proven uplift. There is a row for each placement and currency, and
    `served` and `clicks` are the whole placement's. A placement whose lists were asked for with
    `against` has a `comparison`.
    """
    start, end = query.start or 0, min(query.end or LAST_TIME, LAST_TIME)
    if start > end:
        raise Invalid("is after `to`", "from")
    await service.update_reports()
    if query.by != "day":
        rows = await service.ask(placement_report, start, end)
        comparisons = await service.ask(read_comparisons, start, end)
        return {"placements": [_as_fields(row, comparisons.get(row.placement)) for row in rows]}
    days = await service.ask(daily_report, start, end, settings.timezone)
    return {
        "placements": [{"day": str(day), **_as_fields(row)} for day in days for row in days[day]]
    }


def _as_fields(row: ReportRow, comparison: Comparison | None = None) -> dict[str, object]:
    fields = asdict(row) | {"comparison": comparison}
    return {name: value for name, value in fields.items() if value is not None}
