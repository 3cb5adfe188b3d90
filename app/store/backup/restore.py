"""Replacing a store's contents with a backup's."""

import secrets
import time

from sqlalchemy import Table, bindparam, select

from app.domain.proof.experiment import Experiment
from app.store import feed, lease
from app.store.backup.carrying import carry_over
from app.store.backup.experiments import carry_experiment
from app.store.backup.tables import LEFT_OUT, copy_rows
from app.store.database import Database, Session
from app.store.tables import metadata, shops, tokens, worker, write_lock
from app.store.tokens import Token
from app.store.writes.transaction import write_transaction

DELETED_AT_ONCE = 500_000
"""MySQL's client gives up on a statement that takes minutes."""

_LOCK = select(write_lock.c.seq).with_for_update()
_ADVANCE = write_lock.update().values(seq=bindparam("next"), data_seq=bindparam("next"))


def replace_store(
    database: Database, backup: Database, *, resume: bool = False
) -> Experiment | None:
    """One transaction, so readers see the old store or the new one, and a failure changes nothing.

    `backup` is a scratch copy, which is changed on the way. `carry_experiment` explains `resume`
    and the result.
    """
    # Other processes wait for the one row of these two tables, so it must never be missing.
    kept = write_lock, worker
    # The list of hosted shops is the installation's, and no part of the main shop's data.
    emptied = [table for table in metadata.tables.values() if table not in (*kept, shops)]
    with database.transaction() as session:
        ((last_seq,),) = session.rows(_LOCK)
        with write_transaction(backup) as write:
            carry_over(database, backup, write)
            ended = carry_experiment(database, write, resume=resume)
        _empty(session, [table for table in emptied if table.name not in LEFT_OUT])
        with backup.connection() as source:
            copy_rows(metadata.tables.values(), source, session)
        # A training that is under way has read the old data, and must not publish.
        lease.revoke(session)
        _empty(session, [table for table in emptied if table.name in LEFT_OUT])
        session.upsert(tokens, [(Token.STORE_ID.value, secrets.token_hex(16))])
        ((backups_seq,),) = session.rows(_LOCK)
        seq = max(last_seq, backups_seq) + 1
        session.run(_ADVANCE, next=seq)
        feed.append(session, seq, int(time.time()), feed.ChangeSet(everything=True))
    database.scrub()
    return ended


def _empty(session: Session, tables: list[Table]) -> None:
    for table in tables:
        delete = table.delete().with_dialect_options(mysql_limit=DELETED_AT_ONCE)
        while session.run(delete) >= DELETED_AT_ONCE:
            pass
