"""What an experiment found, for the API and the dashboard."""

from dataclasses import dataclass

from msgspec.structs import replace

from app.domain.errors import NotFound
from app.domain.proof.experiment import DEFAULT_CONTROL_SHARE, Experiment, Group, Sale
from app.domain.proof.forecast import Forecast, RecentOrders
from app.domain.proof.results import (
    FEWEST_TO_JUDGE,
    Doubt,
    Takings,
    summary_of,
    takings_by_currency,
    warnings_about,
)
from app.runtime.service import Service
from app.store.database import Database
from app.store.proof.experiments import (
    read_experiments,
    read_group_lists,
)
from app.store.proof.sales import read_sales


@dataclass(frozen=True)
class ExperimentFindings:
    experiment: Experiment | None
    """None if there has never been one."""
    takings: list[Takings]
    """One for each currency. The first currency decides the verdict."""
    lists: dict[Group, int]
    summary: str
    warnings: list[Doubt]
    recent: RecentOrders | None
    """What to forecast from. None if the shop has too few recent orders."""

    @property
    def is_running(self) -> bool:
        return self.experiment is not None and self.experiment.ended_at is None

    def forecast(self, control_share: float | None = None) -> Forecast | None:
        """By default, for the running experiment's share."""
        usual = self.experiment.control_share if self.experiment and self.is_running else None
        share = control_share or usual or DEFAULT_CONTROL_SHARE
        return self.recent.forecast(share) if self.recent else None


async def findings_of(service: Service, number: int | None = None) -> ExperimentFindings:
    """By default, of the newest experiment."""
    await service.update_reports()
    return await service.ask(_read_findings, number, service.recent_orders.latest)


async def all_findings(service: Service) -> list[ExperimentFindings]:
    """Of every experiment, newest first."""
    await service.update_reports()
    recent = service.recent_orders.latest
    experiments = await service.ask(read_experiments)
    return [await service.ask(_findings, each, recent) for each in experiments]


def _read_findings(
    database: Database, number: int | None, recent: RecentOrders | None
) -> ExperimentFindings:
    wanted = (each for each in read_experiments(database) if number in (None, each.number))
    experiment = next(wanted, None)
    if experiment is None:
        if number is not None:
            raise NotFound(f"there has been no experiment number {number}")
        nothing, lists = takings_by_currency([], DEFAULT_CONTROL_SHARE), dict.fromkeys(Group, 0)
        return ExperimentFindings(
            None, nothing, lists, "No experiment has been started.", [], recent
        )
    return _findings(database, experiment, recent)


def _findings(
    database: Database, experiment: Experiment, recent: RecentOrders | None
) -> ExperimentFindings:
    sales = read_sales(database, experiment.number)
    lists = read_group_lists(database, experiment.number)
    takings = takings_by_currency(sales, experiment.control_share)
    return ExperimentFindings(
        experiment=experiment,
        takings=takings,
        lists=lists,
        summary=summary_of(takings[0]),
        warnings=list(warnings_about(takings[0], sales, lists, experiment.control_share)),
        recent=recent if experiment.ended_at else _without_unassigned(recent, sales),
    )


def _without_unassigned(recent: RecentOrders | None, sales: list[Sale]) -> RecentOrders | None:
    """Lengthens the forecast by the share of orders that are in no group, and so tell nothing."""
    if recent is None or len(sales) < FEWEST_TO_JUDGE:
        return recent
    assigned = sum(sale.group is not Group.UNASSIGNED for sale in sales)
    return replace(recent, days=recent.days * len(sales) / assigned) if assigned else None
