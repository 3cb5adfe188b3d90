"""What a restore keeps of an experiment: its end, and the groups of its later orders."""

from msgspec.structs import replace
from sqlalchemy import func, select

from app.domain.proof.experiment import Experiment
from app.store.database import Database
from app.store.database.paging import Scan
from app.store.proof.experiments import read_experiments, running_experiment
from app.store.rows import SaleRow
from app.store.tables import experiment_sales, experiments, orders, users
from app.store.writes.transaction import WriteTransaction

_SALES = Scan(select(experiment_sales))
_LATEST_TIMES = select(func.max(orders.c.at)), select(func.max(users.c.active_at))


def carry_experiment(
    replaced: Database, write: WriteTransaction, *, resume: bool
) -> Experiment | None:
    """Gives the backup's running experiment the end that it has in the replaced store.

    If that store does not know the experiment, it is ended and returned, unless `resume` is set.
    It may have ended long ago, and running it again would hide the lists from many visitors.
    """
    if (running := running_experiment(write.session)) is None:
        return None
    later = next((each for each in read_experiments(replaced) if each.salt == running.salt), None)
    if later:
        running.ended_at = later.ended_at
        _keep_groups(replaced, write, running.number)
    elif not resume:
        latest = max(write.session.rows(statement)[0][0] or 0 for statement in _LATEST_TIMES)
        running.ended_at = max(min(latest, write.now), running.started_at)
    write.session.save(experiments, [running])
    return None if later or resume else running


def _keep_groups(replaced: Database, write: WriteTransaction, number: int) -> None:
    """An order that the restore undoes counts for nothing until it is sent again. It then has the
    group that it had, even if it comes from a file that names no visitor."""
    for page in _SALES.pages(replaced):
        sales = {sale.id: sale for row in page if (sale := SaleRow(*row)).experiment == number}
        for known in write.session.find(SaleRow, experiment_sales.c.id, sales):
            del sales[known.id]
        write.session.save(experiment_sales, [replace(s, revenue=None) for s in sales.values()])
