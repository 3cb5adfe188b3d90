"""One training from the store to a published model, under the lease."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple

from app.domain.errors import Conflict, Problem, StoreError
from app.engine.memory import release_freed_memory
from app.model.file import FORMAT, Unreadable, from_file, to_bytes
from app.model.model import Model
from app.store import lease, models
from app.store.codecs import as_json
from app.store.database import Database
from app.store.trainings import Loss, TrainingRecord
from app.training.dataset import load
from app.training.fit import fit
from app.training.job import Job
from app.training.options import Progress, Step
from app.training.timeline import timeline_of

RENEW_SECONDS = 2


def train(job: Job, token: str, progress: Progress) -> models.Published | None:
    """Train once, under the lease that `token` holds. With no events there is no model."""
    with _holding(job.database, token):
        try:
            published = _train(job, token, progress)
        except Conflict:
            raise
        except Exception as error:
            _pass_on_a_stop(error)
            kind = "" if isinstance(error, Problem) else f"{type(error).__name__}: "
            # A database with no room for a model may well have room for the error.
            with suppress(StoreError):
                lease.note_outcome(job.database, f"{kind}{error}"[:1_000])
            raise
        lease.note_outcome(job.database, None)
        return published


def _pass_on_a_stop(error: BaseException | None) -> None:
    """A signal that comes during a kernel ends in a SystemError, though nothing has failed."""
    while isinstance(error, SystemError):
        error = error.__cause__
    if isinstance(error, SystemExit | KeyboardInterrupt):
        raise error from None


def _train(job: Job, token: str, progress: Progress) -> models.Published | None:
    started, database, losses = time.monotonic(), job.database, []

    def recorded(step: Step) -> None:
        if step.training_loss is not None:
            losses.append(Loss(*astuple(step)))
        progress(step)

    models.sweep(database, token)
    read_at = models.data_seq(database)
    progress(Step("Reading events"))
    log, data = load(database, job.scale)
    if not len(log):
        return None
    # The worker compares this count with the store's, to tell whether the shop has grown.
    events = len(log) + data.unread_events
    log = timeline_of(log, job.options.seed)  # In its place, since both would take much memory.
    model = fit(log, data, job.options, recorded, _previous(job))
    progress(Step("Publishing"))
    report = model.report()
    record = as_json(
        TrainingRecord(
            FORMAT, repr(job.options), events, log.user_count, log.product_count, losses, report
        )
    )
    del log, data  # Writing the file takes twice the model's size.
    release_freed_memory()
    content = to_bytes(model)
    return models.publish(database, token, content, time.monotonic() - started, read_at, record)


def _previous(job: Job) -> Model | None:
    if published := models.newest_model(job.database):
        # The previous model only saves time, so a full or swept folder is no reason to fail.
        with suppress(Unreadable, OSError):
            path = models.model_file(job.database, published.checksum, job.model_dir)
            return from_file(path, Model)
    return None


@contextmanager
def _holding(database: Database, token: str) -> Iterator[None]:
    done = threading.Event()

    def keep() -> None:
        # A lost lease needs no handling here: publishing checks it, and refuses.
        while not done.wait(RENEW_SECONDS):
            with suppress(Problem), database.transaction() as session:
                lease.renew(session, token)

    threading.Thread(target=keep, daemon=True).start()
    is_stopping = False
    try:
        yield
    except SystemExit, KeyboardInterrupt:
        is_stopping = True  # There is only time to give the lease back. The next training sweeps.
        raise
    finally:
        done.set()
        if not is_stopping:
            with suppress(Problem):
                models.sweep(database, token)
        with suppress(StoreError):
            lease.release(database, token)
