"""Starting and ending experiments, and counting the lists that each group asked for."""

import secrets
from collections.abc import Mapping

from sqlalchemy import bindparam, select

from app.domain.errors import Conflict
from app.domain.proof.experiment import Experiment, Group
from app.store.database import Database, Session
from app.store.tables import experiment_lists, experiments
from app.store.writes.transaction import write_transaction

_NEWEST_FIRST = select(experiments).order_by(experiments.c.number.desc())
_LISTS = select(experiment_lists.c.in_group, experiment_lists.c.lists).where(
    experiment_lists.c.experiment == bindparam("number")
)


def read_experiments(source: Database | Session) -> list[Experiment]:
    """Newest first. Only the newest can be running."""
    return source.load(Experiment, _NEWEST_FIRST)


def running_experiment(source: Database | Session) -> Experiment | None:
    return next((each for each in read_experiments(source) if each.ended_at is None), None)


def start_experiment(
    database: Database,
    control_share: float,
    number: int | None = None,
    *,
    at: int | None = None,
    salt: str | None = None,
) -> None:
    """Leaves a running experiment alone, and refuses if that one has another share.

    With a `number`, it refuses to start an experiment that would have any other.
    """
    with write_transaction(database) as write:
        if running := running_experiment(write.session):
            if running.control_share == control_share and number in (None, running.number):
                return
            raise Conflict(
                f"experiment {running.number} is running with {100 * running.control_share:g}% of "
                "visitors in its control group; end it before you start another"
            )
        due = len(read_experiments(write.session)) + 1
        if number not in (None, due):
            raise Conflict(f"the next experiment would be number {due}, and not {number}")
        started = Experiment(due, control_share, salt or secrets.token_hex(16), at or write.now)
        write.session.save(experiments, [started])
        write.changes.experiment = True


def end_experiment(
    database: Database, number: int | None = None, *, at: int | None = None
) -> int | None:
    """With a `number`, only that experiment is ended. Returns the number of any that runs on."""
    with write_transaction(database) as write:
        running = running_experiment(write.session)
        if running and number in (None, running.number):
            running.ended_at = max(at or write.now, running.started_at)
            write.session.save(experiments, [running])
            write.changes.experiment = True
    return running.number if running and running.ended_at is None else None


def count_group_lists(database: Database, counts: Mapping[tuple[int, Group], int]) -> None:
    """Add lists asked for, by the experiment's number and the group."""
    rows = [(number, int(group), count) for (number, group), count in counts.items()]
    with write_transaction(database) as write:
        write.session.upsert(experiment_lists, rows, add=True)


def read_group_lists(database: Database, number: int) -> dict[Group, int]:
    counts = {Group(group): lists for group, lists in database.rows(_LISTS, number=number)}
    return dict.fromkeys(Group, 0) | counts
