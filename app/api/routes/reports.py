"""What the lists earned."""

from datetime import tzinfo
from typing import Annotated, Any, NotRequired, TypedDict

from fastapi import APIRouter, Query, Response
from msgspec.structs import asdict
from pydantic import Field

from app.api.dependencies import VIEWER_CHECKS, ServiceDep, SettingsDep
from app.api.fields import Parameters, Parsed, choice, in_shop_zone
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.api.spreadsheets import csv_response
from app.domain.errors import Invalid
from app.domain.proof.votes import Comparison
from app.domain.values import LAST_TIME, parse_bound
from app.store.database import Database
from app.store.proof.clicks import read_comparisons
from app.store.reads.figures import ReportRow, daily_report, placement_report
from app.store.reads.revenue import ProductRow, product_report, revenue_totals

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
    by: Annotated[str, choice("placement", "day", "product")] = Field(
        "placement",
        description="`day` gives each placement a row for each of the shop's days. `product` gives "
        "`products` in place of `placements`.",
    )
    format: Annotated[str, choice("json", "csv")] = Field(
        "json", description="`csv` gives the rows as a file for a spreadsheet."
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


class Product(TypedDict):
    product_id: str
    title: NotRequired[str]
    currency: NotRequired[str]
    units: float
    revenue: float


class Total(TypedDict):
    """`revenue` is the lists', and `share` is that as a fraction of `shop_revenue`."""

    currency: NotRequired[str]
    revenue: float
    shop_revenue: float
    share: NotRequired[float]


class Report(TypedDict):
    placements: NotRequired[list[Placement]]
    products: NotRequired[list[Product]]
    totals: list[Total]


_COLUMNS = {
    "placement": ReportRow.__struct_fields__,
    "day": ("day", *ReportRow.__struct_fields__),
    "product": ProductRow.__struct_fields__,
}
_ROW = {
    "placement": "home",
    "currency": "EUR",
    "served": 900,
    "clicks": 41,
    "orders": 5,
    "revenue": 212.5,
}
_TOTAL = {"currency": "EUR", "revenue": 212.5, "shop_revenue": 1700.0, "share": 0.125}
_ANSWERS = answers({"placements": [_ROW], "totals": [_TOTAL]})
_ANSWERS[200]["content"]["text/csv"] = {
    "example": "placement,currency,served,clicks,orders,revenue\r\nhome,EUR,900,41,5,212.5\r\n"
}


@router.get(
    "/reports",
    summary="What the lists earned, by placement, day or product",
    response_model=Report,
    responses=_ANSWERS,
)
async def report(
    service: ServiceDep, settings: SettingsDep, query: Annotated[Period, Query()]
) -> dict[str, object] | Response:
    """
    A purchase earns for the list whose `recommendation_id` it carries, or else for the shopper's
    last click on that product within seven days. A click is a view or cart event with such an id.
    That is attribution, not proven uplift. There is a row for each placement and currency, and
    `served` and `clicks` are the whole placement's. A placement whose lists were asked for with
    `against` has a `comparison`. `totals` sets the lists' revenue beside the whole shop's.
    """
    start, end = query.start or 0, min(query.end or LAST_TIME, LAST_TIME)
    if start > end:
        raise Invalid("is after `to`", "from")
    await service.update_reports()
    rows = await service.ask(_read_rows, query.by, start, end, settings.timezone)
    if query.format == "csv":
        return csv_response(f"report-by-{query.by}", _COLUMNS[query.by], rows)
    if query.by == "placement":
        comparisons = await service.ask(read_comparisons, start, end)
        rows = [row | {"comparison": comparisons.get(row["placement"])} for row in rows]
    totals = [
        asdict(total) | {"share": total.share and round(total.share, 4)}
        for total in await service.ask(revenue_totals, start, end)
    ]
    return {
        "products" if query.by == "product" else "placements": list(map(_without_nulls, rows)),
        "totals": list(map(_without_nulls, totals)),
    }


def _read_rows(
    database: Database, by: str, start: int, end: int, zone: tzinfo
) -> list[dict[str, Any]]:
    if by == "day":
        days = daily_report(database, start, end, zone)
        return [{"day": str(day), **asdict(row)} for day in days for row in days[day]]
    if by == "product":
        return list(map(asdict, product_report(database, start, end)))
    return list(map(asdict, placement_report(database, start, end)))


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
