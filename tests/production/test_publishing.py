"""The lease, and what a training that is cut short leaves behind."""

import ctypes
import signal

import numba
import numpy as np
import pytest

from app.domain.errors import Conflict, Unavailable
from app.domain.events import Event, Kind, Scale
from app.domain.values import DAY
from app.model.file import FORMAT
from app.store import lease, models
from app.store.apply import apply
from app.store.codecs import as_json
from app.store.trainings import TrainingRecord
from app.training import run
from app.training.job import Job
from app.training.options import Options
from app.training.schedule import Schedule
from tests.production.promises import check_no_debris, sql


def store(database, token, content):
    return models.publish(database, token, content, 0, 0, "{}")


def job_of(database, folder):
    return Job(database, Options(), Scale(0, 5), folder)


def test_a_standby_takes_over_a_lapsed_lease_and_the_first_worker_cannot_publish(
    database, tmp_path
):
    standby = Schedule(database, Options(), 3600)
    first = lease.acquire(database)
    lease.request_training(database)
    assert lease.acquire(database) is None
    assert not standby.due(lease.worker_state(database), FORMAT)

    sql(database, "UPDATE worker SET lease_until = lease_until - 60, requested = 0")
    assert standby.due(lease.worker_state(database), FORMAT)
    second = lease.acquire(database)
    with pytest.raises(Conflict):
        store(database, first, b"stale")
    lease.release(database, first)
    assert store(database, second, b"fresh").version == 1
    check_no_debris(database)


def test_the_next_training_sweeps_what_a_killed_one_stored(database, tmp_path):
    token = lease.acquire(database)
    for content in (b"1", b"2", b"3"):
        store(database, token, content)
    sql(database, "INSERT INTO model_chunks VALUES ('half', 0, 'a model')")
    run.train(job_of(database, tmp_path), token, lambda _: None)
    check_no_debris(database)


def test_a_training_that_fills_the_disk_frees_it_and_says_so(database, tmp_path):
    def fill(_step):
        sql(database, "INSERT INTO model_chunks VALUES ('half', 0, 'a model')")
        raise Unavailable("the disk is full")

    with pytest.raises(Unavailable):
        run.train(job_of(database, tmp_path), lease.acquire(database), fill)
    check_no_debris(database)
    state = lease.worker_state(database)
    assert (state.error, state.training) == ("the disk is full", False)


def test_a_stop_during_a_kernel_is_not_a_failed_training(database, tmp_path):
    send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))

    @numba.njit
    def interrupted(number):
        send(number)
        return np.zeros(1), np.zeros(1)

    interrupted(0)  # This sends nothing, and compiles the kernel.
    usual = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    token, number = lease.acquire(database), int(signal.SIGUSR1)
    with pytest.raises(KeyboardInterrupt):
        run.train(job_of(database, tmp_path), token, lambda _: interrupted(number))
    signal.signal(signal.SIGUSR1, usual)
    state = lease.worker_state(database)
    assert (state.error, state.training) == (None, False)


def test_a_damaged_copy_is_fetched_again_and_damaged_stored_bytes_are_replaced(database, tmp_path):
    content = bytes(range(256)) * 5_000
    token = lease.acquire(database)
    checksum = store(database, token, content).checksum
    path = models.model_file(database, checksum, tmp_path / "models")
    path.write_bytes(content[::-1])
    assert models.model_file(database, checksum, path.parent).read_bytes() == content

    path.unlink()
    sql(database, "DELETE FROM model_chunks WHERE n = 1")
    with pytest.raises(models.DamagedModel):
        models.model_file(database, checksum, path.parent)

    store(database, token, content)
    assert models.model_file(database, checksum, path.parent).read_bytes() == content


def test_a_dead_training_is_due_again_unless_another_worker_took_over(database):
    lease.abandon(database, lease.new_token(), "died before it took the lease")
    assert Schedule(database, Options(), 3600).due(lease.worker_state(database), FORMAT)
    token = lease.acquire(database)
    lease.abandon(database, lease.new_token(), "another died")
    state = lease.worker_state(database)
    assert (state.training, state.error) == (True, "died before it took the lease")
    lease.abandon(database, token, "died")
    state = lease.worker_state(database)
    assert (state.training, state.abandoned, state.error) == (False, True, "died")


def schedule_after_training(database, folder, events):
    """The schedule of a shop whose model has learnt from so many events."""
    job, token = job_of(database, folder), lease.acquire(database)
    record = TrainingRecord(FORMAT, repr(job.options), events)
    models.publish(database, token, b"", 0, 0, as_json(record))
    lease.release(database, token)
    return Schedule(database, job.options, 3600)


def is_due_with(database, schedule, events):
    apply(
        database, [Event(f"user-{n}", "mug", Kind.PURCHASE, 1_750_000_000) for n in range(events)]
    )
    return any(schedule.due(lease.worker_state(database), FORMAT) for _ in range(2))


def test_the_rest_of_a_small_backfill_does_not_wait_out_the_interval(database, tmp_path):
    schedule = schedule_after_training(database, tmp_path, 86)
    assert not is_due_with(database, schedule, 90)
    assert is_due_with(database, schedule, 208)


def test_times_from_a_clock_that_was_a_year_ahead_do_not_hold_up_training(database, tmp_path):
    schedule = schedule_after_training(database, tmp_path, 86)
    ahead = lease.worker_state(database).now + 365 * DAY
    sql(database, f"UPDATE models SET trained_at = {ahead}")
    sql(database, f"UPDATE worker SET lease_until = {ahead}, error_at = {ahead}")
    assert is_due_with(database, schedule, 87)
    assert lease.acquire(database)


@pytest.mark.parametrize("signal", [SystemExit, KeyboardInterrupt])
def test_a_signal_in_a_transaction_is_not_taken_for_an_outage(database, signal):
    def interrupted():
        with database.transaction() as session:
            session.cursor.execute("UPDATE worker SET requested = 1")
            session.cursor.connection.close()  # as PyMySQL does when a read is cut short
            raise signal

    with pytest.raises(signal):
        interrupted()
    assert not lease.worker_state(database).requested
