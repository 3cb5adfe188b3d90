"""Removing the last traces of erased users from a SQLite file.

SQLite overwrites a deleted row. But when it moves rows between pages, it can leave copies in a
page's unused space, and only rewriting the whole file removes those.
"""

import math
import time

from sqlalchemy import bindparam, select

from app.domain.values import DAY
from app.store.database import Database
from app.store.tables import write_lock

MOST_BYTES_RUNNING = 100 << 20
"""Writers wait for a rewrite, which takes about a second for each 100 MB."""
LONGEST_WAIT = 7 * DAY
"""How long a larger file's rewrite waits for a time without writes."""

_DUE = select(write_lock.c.scrub_due)
_DUE_AND_LAST_WRITE = select(write_lock.c.scrub_due, write_lock.c.seq)
_DONE = write_lock.update().where(write_lock.c.scrub_due == bindparam("due")).values(scrub_due=0)


def rewrite_after_erasures(database: Database, most_bytes: float = math.inf) -> None:
    """Does nothing unless somebody has been erased since the file was last rewritten.

    A rewrite that is killed changes nothing, and stays due.
    """
    if database.is_local:
        ((due,),) = database.rows(_DUE)
        if due and database.rewrite_file(most_bytes):
            database.run(_DONE, due=due)
            database.scrub()


class Rewriter:
    """For a running service: a small file at once, and a large one when no writer would notice."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_write: int | None = None
        self._clean_at = time.monotonic()

    def step(self) -> None:
        """The shop counts as quiet if nothing has been written since the last step."""
        if not self._database.is_local:
            return
        ((due, last_write),) = self._database.rows(_DUE_AND_LAST_WRITE)
        is_quiet, self._last_write = last_write == self._last_write, last_write
        if not due:
            self._clean_at = time.monotonic()
        elif is_quiet or time.monotonic() - self._clean_at > LONGEST_WAIT:
            rewrite_after_erasures(self._database)
        else:
            rewrite_after_erasures(self._database, MOST_BYTES_RUNNING)
