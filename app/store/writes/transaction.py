"""One write transaction, and the counts that must change with it."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from sqlalchemy import bindparam, select

from app.domain.attribution import Credit, attribute
from app.domain.events import Kind, order_events
from app.domain.money import revenue_of
from app.domain.orders import Line
from app.domain.records import Record
from app.domain.totals import Totals, recency_of
from app.domain.values import DAY, QUARTER_HOUR, quarter_of
from app.store import feed
from app.store.database import Database, Session
from app.store.database.dialects import DatabaseTime
from app.store.rows import OrderRow, UserRow
from app.store.tables import event_counts, totals, users, write_lock
from app.store.writes.revenue import add_shop_revenue

LONGEST_GAP = 7 * DAY
"""The most that the store's age grows in one step, so a clock that leaps ahead expires little."""

_STATE = write_lock.c
_LOCK = select(
    _STATE.seq, _STATE.data_seq, _STATE.last_user, _STATE.age, DatabaseTime() - _STATE.aged_at
).with_for_update()
_ADVANCE = write_lock.update().values(
    seq=bindparam("next"),
    data_seq=bindparam("data"),
    last_user=bindparam("last"),
    users=_STATE.users + bindparam("more_users"),
    events=_STATE.events + bindparam("more_events"),
)
_ALIASES = select(users.c.id).where(users.c.merged_into == bindparam("user_id"))


class _TotalChanges(dict[str, Totals]):
    def __missing__(self, product_id: str) -> Totals:
        change = self[product_id] = Totals(product_id)
        return change


class WriteTransaction:
    """Keeps the counts in step: writers count each row that they add (sign 1) or remove (-1)."""

    def __init__(self, session: Session, live: bool) -> None:
        self.session = session
        ((last, self._data_seq, self._last_user, age, gap),) = session.rows(_LOCK)
        self.seq: int = last + 1
        self.now = int(time.time())
        self.age: int = age + min(max(gap, 0), LONGEST_GAP)
        """The store's own clock, in seconds, by which views expire."""
        self.is_live = live
        """Whether the records are happening now. Otherwise they are history, as from a file."""
        self.default_time = self.now if live else None
        """The time of a new record that gives none."""
        self.changes = feed.ChangeSet()
        self.ignored: list[Record] = []
        self.totals = _TotalChanges()
        """What to add to each product's totals."""
        self.credits: list[tuple[int, Credit]] = []
        """What to add to the reports, each with its sign."""
        self.to_attribute: dict[str, list[int]] = {}
        """For users who click on lists, the times of the clicks and purchases that changed."""
        self._users: dict[str, UserRow] = {}
        self._had_data: set[str] = set()
        self._edited: dict[str, UserRow] = {}
        self._product_events: Counter[str] = Counter()
        self._quarters: Counter[tuple[int, int]] = Counter()
        self._revenue: dict[tuple[int, str], int] = defaultdict(int)

    def load_users(self, user_ids: Iterable[str | None]) -> None:
        """Loads these users, and the users that they were merged into. A new user gets a number."""
        wanted = [u for u in dict.fromkeys(user_ids) if u is not None and u not in self._users]
        if not wanted:
            return
        found = self.session.find(UserRow, users.c.id, wanted)
        self._users.update({user.id: user for user in found})
        self._had_data.update(user.id for user in found if user.has_data)
        new = [user_id for user_id in wanted if user_id not in self._users]
        self._users.update(zip(new, map(UserRow, new, count(self._last_user + 1)), strict=True))
        self._last_user += len(new)
        self.load_users([user.merged_into for user in found])

    def resolve(self, user_id: str) -> str:
        """The user that a loaded id means now, after any merge."""
        return self._users[user_id].merged_into or user_id

    def user(self, user_id: str) -> UserRow:
        return self._users[user_id]

    def users(self, user_ids: Iterable[str]) -> list[UserRow]:
        return [self._users[user_id] for user_id in user_ids]

    def aliases(self, user_id: str) -> list[UserRow]:
        """The rows of the ids that were merged into a user, also in this write, for editing."""
        self.load_users([alias for (alias,) in self.session.rows(_ALIASES, user_id=user_id)])
        return [self.edit_user(u.id) for u in self._users.values() if u.merged_into == user_id]

    def edit_user(self, user_id: str) -> UserRow:
        """A loaded user's row, which will be saved and named in the feed."""
        user = self._edited[user_id] = self._users[user_id]
        return user

    def count_events(
        self,
        sign: int,
        owners: Sequence[UserRow],
        product_ids: Iterable[str],
        kinds: Iterable[int],
        times: Sequence[int],
    ) -> None:
        """Counts events of any kind, given by column. An undated one has the time 0."""
        tally = Counter.update if sign > 0 else Counter.subtract
        tally(self._product_events, product_ids)
        tally(self._quarters, zip([at // QUARTER_HOUR for at in times], kinds, strict=True))
        for user, at in zip(owners, times, strict=True):
            self._edited[user.id] = user
            user.events += sign
            if at > user.active_at:
                user.active_at = at

    def count_sale(self, sign: int, product_id: str, quantity: float, recency: float) -> None:
        change = self.totals[product_id]
        change.sales += sign
        change.units += sign * quantity
        change.recency += sign * recency

    def count_revenue(self, sign: int, at: int, currency: str | None, revenue: int) -> None:
        """Counts a purchase in the whole shop's revenue, unless it is undated."""
        if at and revenue:
            self._revenue[quarter_of(at), currency or ""] += sign * revenue

    def count_order(self, sign: int, order: OrderRow, lines: dict[str, Line]) -> None:
        at, recency, is_from_list = order.at or 0, recency_of(order.at), False
        revenue = 0
        for product_id, line in lines.items():
            self.totals[product_id].events += sign
            self.count_sale(sign, product_id, line.quantity, recency)
            revenue += revenue_of(line.quantity, line.price)
            if line.recommendation_id:
                is_from_list = True
        self._quarters[at // QUARTER_HOUR, Kind.PURCHASE] += sign * len(lines)
        self.count_revenue(sign, at, order.currency, revenue)
        if order.user_id is not None:
            user = self.edit_user(order.user_id)
            user.events += sign * len(lines)
            user.active_at = max(user.active_at, at)
            self.reattribute(user, at, is_from_list)
        elif is_from_list:
            sales = order_events(order.id, None, order.at, order.currency, lines)
            self.credits += [(sign, credit) for credit in attribute(sales, {})]

    def reattribute(self, user: UserRow, at: int, is_from_list: bool = False) -> None:
        """Note that a click or a purchase has come or gone, if it can change what lists earned."""
        if is_from_list and user.credited is None:
            user.credited = "[]"
        if at and user.credited is not None:
            self.to_attribute.setdefault(user.id, []).append(at)

    def close(self) -> None:
        session, changes = self.session, self.changes
        for product_id, events in self._product_events.items():
            self.totals[product_id].events += events
        session.save(totals, [self.totals[each] for each in sorted(self.totals)], add=True)
        counts = [(q * QUARTER_HOUR, int(kind), n) for (q, kind), n in self._quarters.items() if n]
        session.upsert(event_counts, counts, add=True)
        add_shop_revenue(session, self._revenue)
        more_users = self._save_users()
        changes.totals.update(self.totals)
        if len(self._edited) > feed.MOST_USERS:
            changes.everything = True
        else:
            changes.users.update(map(feed.user_hash, self._edited))
        if changes != feed.ChangeSet():
            affects_training = self._edited or changes.products or changes.totals
            session.run(
                _ADVANCE,
                next=self.seq,
                data=self.seq if affects_training else self._data_seq,
                last=self._last_user,
                more_users=more_users,
                more_events=self._quarters.total(),
            )
            feed.append(session, self.seq, self.now, changes)

    def _save_users(self) -> int:
        """Returns by how much the number of users has grown."""
        kept, aliases, empty = [], [], []
        for user in self.users(sorted(self._edited)):
            if user.has_data:
                kept.append(user)
            elif user.merged_into:
                aliases.append(user)
            else:
                empty.append(user.id)
        self.session.save(users, kept + aliases)
        if empty:
            self.session.delete(users.c.id, empty)
        return len(kept) - len(self._edited.keys() & self._had_data)


@contextmanager
def write_transaction(database: Database, *, live: bool = True) -> Iterator[WriteTransaction]:
    """Writers take the write lock before they read anything, so none can deadlock."""
    with database.transaction() as session:
        write = WriteTransaction(session, live)
        yield write
        write.close()
