"""Telling a click from a reload of its page, and from a click that has expired and is sent again.

Either is stored as a plain view or cart, so every stored click is one that the reports count.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sqlalchemy import select

from app.domain.attribution import RELOAD_WINDOW, WINDOW
from app.domain.events import BROWSING, Event
from app.domain.products import top_parent
from app.store.codecs import id_digest
from app.store.reads.catalogue import read_parents
from app.store.reads.histories import events_between
from app.store.rows import EventRow, UserRow
from app.store.tables import events
from app.store.writes.deletions import Deleted, deleted_at, record_deletions_at
from app.store.writes.transaction import WriteTransaction

_CLICKS = select(events).where(events_between(*BROWSING), events.c.recommendation_id.is_not(None))


class CountedClicks:
    """The clicks that are already counted, and that the clicks of one write may repeat.

    A link stands for one shopper, one list and one product, with variants as their parent.
    """

    def __init__(self, write: WriteTransaction, clicks: Sequence[Event]) -> None:
        self._write, self._clicks = write, clicks
        self.parents = read_parents(write.session, {click.product_id for click in clicks})
        list_ids = {click.recommendation_id or "" for click in clicks}
        self._expired = deleted_at(write, Deleted.EXPIRED_CLICKS, list_ids)
        self._times: dict[str, list[int]] = defaultdict(list)

    def link(self, shopper: str | None, click: Event | EventRow) -> str:
        product_id = top_parent(click.product_id, self.parents)
        return id_digest(f"{shopper or ''}\0{click.recommendation_id}\0{product_id}")

    def add(self, link: str, at: int) -> None:
        self._times[link].append(at)

    def add_histories(self, users: Iterable[UserRow], retried: Iterable[EventRow]) -> None:
        """Notes these users' stored clicks. An undated retry has the time of its `retried` row."""
        session, ids = self._write.session, {user.number: user.id for user in users if user.events}
        if ids:
            times = [click.at or self._write.now for click in self._clicks]
            times += [row.at for row in retried if row.at]
            start, end = min(times) - WINDOW, max(times) + WINDOW
            rows = session.load(EventRow, _CLICKS, keys=ids, start=start, end=end)
            self.parents |= read_parents(session, {row.product_id for row in rows})
            for row in rows:
                self.add(self.link(ids[row.user_number], row), row.at)

    def admit(self, shopper: str | None, click: Event | EventRow, at: int) -> bool:
        """Whether this is a new click. If so, it is noted, so that its reloads are not."""
        link, window = self.link(shopper, click), WINDOW if shopper else RELOAD_WINDOW
        if at < self._expired.get(click.recommendation_id or "", 0):
            return False
        if any(abs(at - counted) <= window for counted in self._times[link]):
            return False
        self.add(link, at)
        return True


def record_expiry(write: WriteTransaction, clicks: Iterable[tuple[str, int]]) -> None:
    """Takes the list ids and times of clicks that expire. The record names no shopper."""
    ends: dict[str, int] = {}
    for list_id, at in clicks:
        # The record covers the click's reloads too.
        ends[list_id] = max(ends.get(list_id, 0), at + 1, min(at + WINDOW + 1, write.now))
    record_deletions_at(write, Deleted.EXPIRED_CLICKS, ends, write.seq)
