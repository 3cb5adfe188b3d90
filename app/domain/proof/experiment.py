"""Experiments: which visitors are the control group, who see none of our lists."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from app.domain.errors import Invalid
from app.domain.users import is_email_hash
from app.domain.values import NOBODY, Labelled, parse_number, shown

DEFAULT_CONTROL_SHARE = 0.5
"""Equal groups give an answer soonest."""
SMALLEST_GROUP_SHARE = 0.01
ANONYMOUS = "anonymous"
"""The `visitor_id` of a customer who had no id while they browsed, and so is in neither group."""


class Group(Labelled):
    """The numbers are stored, so they never change."""

    CONTROL = 0
    TREATMENT = 1
    UNASSIGNED = 2


class Experiment(Struct):
    number: int
    control_share: float
    salt: str
    """Each experiment has its own, so that the same visitors are not always the control."""
    started_at: int
    ended_at: int | None = None

    def covers(self, at: int) -> bool:
        return self.started_at <= at <= (self.ended_at or at)

    def group_of(self, visitor: str | None) -> Group:
        if visitor is None:
            return Group.UNASSIGNED
        digest = hashlib.blake2s(visitor.encode(), digest_size=8, key=self.salt.encode()).digest()
        is_control = int.from_bytes(digest) < self.control_share * 2**64
        return Group.CONTROL if is_control else Group.TREATMENT


class Sale(NamedTuple):
    """An order as the statistics see it."""

    buyer: str | None
    currency: str | None
    revenue: int
    """In the unit of `revenue_of`."""
    group: Group = Group.UNASSIGNED


def parse_control_share(value: object) -> float:
    share = parse_number(value)
    if not SMALLEST_GROUP_SHARE <= share <= 1 - SMALLEST_GROUP_SHARE:
        raise Invalid(f"{shown(value)} is not a share from 0.01 to 0.99; 0.2 means a fifth")
    return share


def visitor_of(visitor_id: str | None, user_id: str | None) -> str | None:
    """The id that decides a group. It is taken as sent, so that no merge moves anyone.

    A guest known by an e-mail address gave it at the checkout, after seeing any lists, and
    so is in neither group.
    """
    if visitor_id and visitor_id != NOBODY:
        return None if visitor_id == ANONYMOUS else visitor_id
    return None if user_id is None or user_id == NOBODY or is_email_hash(user_id) else user_id


def main_currency(sales: Iterable[Sale]) -> str | None:
    orders = Counter(sale.currency for sale in sales)
    return max(orders, key=lambda currency: (orders[currency], currency or ""), default=None)
