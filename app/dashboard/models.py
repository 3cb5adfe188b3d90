"""The Models page: one training in detail, and the past ones in a table."""

from fastapi import Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, render
from app.dashboard.trainings import comparisons, loss_curves, numbers
from app.domain.errors import NotFound
from app.domain.keys import Scope
from app.store.database import Database
from app.store.models import KEPT_RECORDS, recent_models
from app.store.trainings import record_of

router = page_router(Scope.ADMIN)


@router.get("/models")
async def models(request: Request, service: ServiceDep, version: str | None = None) -> Response:
    trained = service.follower.memory.shop.trained
    in_use = trained.version if trained else None
    return await render(request, await service.ask(_page, version, in_use))


def _page(database: Database, asked: str | None, in_use: int | None) -> Page:
    trainings = [(each, record_of(each)) for each in recent_models(database)]
    chosen = [(each, record) for each, record in trainings if asked in (None, str(each.version))]
    if not chosen:
        if asked is not None:
            raise NotFound(f"there is no such model among the last {KEPT_RECORDS}")
        return Page("untrained", {})
    model, record = chosen[0]
    return Page(
        "models",
        {
            "model": model,
            "record": record,
            "in_use": in_use,
            "gate": record.report.get("gate"),
            "comparisons": comparisons(record.report),
            "reliance": numbers(record.report.get("reliance")),
            "settings": numbers(record.report.get("settings")),
            "curves": loss_curves(record.losses),
            "trainings": [(each, past, comparisons(past.report)) for each, past in trainings],
        },
    )
