"""The summary that a plugin shows the shop's owner. Unlike a report, it needs only a write key."""

import time
from typing import TypedDict

from fastapi import APIRouter

from app.api.dependencies import EARNINGS_CHECKS, ServiceDep
from app.api.openapi import answers
from app.api.routing import ApiRoute
from app.domain.values import DAY, LAST_TIME
from app.store.proof.clicks import read_comparisons
from app.store.reads.figures import placement_report

router = APIRouter(
    prefix="/v1", tags=["Reports"], route_class=ApiRoute, dependencies=EARNINGS_CHECKS
)
DAYS = 30


class Money(TypedDict):
    amount: float
    currency: str | None


class PlacementEarnings(TypedDict):
    placement: str
    clicks: int
    orders: int
    revenue: list[Money]


class PlacementVerdict(TypedDict):
    placement: str
    ours: int
    shop: int
    verdict: str


class Earnings(TypedDict):
    placements: list[PlacementEarnings]
    comparisons: list[PlacementVerdict]


_REVENUE = [{"amount": 212.5, "currency": "EUR"}]
_EXAMPLE = {
    "placements": [{"placement": "related", "clicks": 41, "orders": 5, "revenue": _REVENUE}],
    "comparisons": [{"placement": "related", "ours": 212, "shop": 131, "verdict": "better"}],
}


@router.get("/earnings", summary="The last 30 days in brief", responses=answers(_EXAMPLE))
async def earnings(service: ServiceDep) -> Earnings:
    """
    One entry for each placement, with its revenue in each currency. `comparisons` count every
    click so far, since a verdict on a sliding window would not stay valid under daily looks.
    """
    rows = await service.ask(placement_report, int(time.time()) - DAYS * DAY, LAST_TIME)
    placements: dict[str, PlacementEarnings] = {}
    for row in rows:
        entry = placements.setdefault(
            row.placement,
            {"placement": row.placement, "clicks": row.clicks, "orders": 0, "revenue": []},
        )
        entry["orders"] += row.orders
        if row.orders:
            entry["revenue"].append({"amount": row.revenue, "currency": row.currency})
    comparisons = await service.ask(read_comparisons, 0, LAST_TIME)
    return {
        "placements": list(placements.values()),
        "comparisons": [
            {"placement": placement, "ours": each.ours, "shop": each.shop, "verdict": each.verdict}
            for placement, each in comparisons.items()
        ],
    }
