"""Our list and the shop's as one, and whose product a click on it chose.

The method is team draft (Radlinski, Kurup and Joachims, "How Does Clickthrough Data Reflect
Retrieval Quality?", CIKM 2008). Only products that face each other in a pair are credited, so a
liking for high positions helps neither side.
"""

import base64
import hashlib
from collections import deque
from collections.abc import Callable, Collection, Iterable, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from app.domain.values import LONGEST_ID

_MARK_BYTES = 3
_MARK_LENGTH = 4
"""A product's mark in a recommendation id is three bytes, which are four characters of base64."""
_NO_PAIRS = "0"
MOST_PAIRS = 20
"""A recommendation id has room for no more."""


class Side(IntEnum):
    """Whose product it is. The numbers are stored, and their sum is our lead."""

    OURS = 1
    NEITHER = 0
    SHOP = -1


class Pair(NamedTuple):
    """Two products in neighbouring places, in an order that a coin chose."""

    ours: str
    shop: str

    def swapped_in(self, product_ids: Iterable[str]) -> list[str]:
        partners = {self.ours: self.shop, self.shop: self.ours}
        return [partners.get(each, each) for each in product_ids]


class Draft(NamedTuple):
    order: list[str]
    pairs: list[Pair]


def team_draft(
    ours: Sequence[str], shop: Sequence[str], common: Collection[str], toss: Callable[[], bool]
) -> Draft:
    """In each turn both sides give their best product that is not yet placed.

    A `common` product is placed as soon as a side reaches it, and takes no turn. Once a side has
    run out, the other's products follow unpaired.
    """
    placed: dict[str, None] = {}
    pairs: list[Pair] = []
    our_rest, shop_rest = deque(ours), deque(shop)
    while True:
        for rest in our_rest, shop_rest:
            while rest and rest[0] in placed:
                rest.popleft()
        if not our_rest or not shop_rest:
            return Draft(list(dict.fromkeys([*placed, *our_rest, *shop_rest])), pairs)
        pair = Pair(our_rest[0], shop_rest[0])
        turn = [pair.ours, pair.shop] if toss() else [pair.shop, pair.ours]
        agreed = [product for product in turn if product in common or pair.ours == pair.shop]
        placed.update(dict.fromkeys(agreed or turn))
        if not agreed:
            pairs.append(pair)


def pairs_shown(draft: Draft, shown: Sequence[str]) -> list[Pair]:
    """The pairs that a page of the draft puts to the test: those that are still neighbours.

    Half a pair at the end of the page counts only if there is no whole one. Otherwise a crawler
    that follows every link would always favour a side, where it should make a tie.
    """
    neighbours = {frozenset(each) for each in pairwise(shown)}
    if whole := [pair for pair in draft.pairs if frozenset(pair) in neighbours]:
        return whole
    cut = [pair for pair in draft.pairs if shown and shown[-1] in pair]
    return [pair for pair in cut if shown[-1] == min(pair, key=draft.order.index)]


def with_pairs(recommendation_id: str, pairs: Sequence[Pair]) -> str:
    """The id with a mark for each paired product, so that serving a list stores nothing.

    Pairs that would make the id too long are left out, and favour neither side.
    """
    room = (LONGEST_ID - len(recommendation_id) - 1) // (2 * _MARK_LENGTH)
    marks = [_mark(recommendation_id, product) for pair in pairs[:room] for product in pair]
    return f"{recommendation_id}.{''.join(marks) or _NO_PAIRS}"


def draw_of(recommendation_id: str) -> str | None:
    """The serial number of an interleaved list, or None for any other."""
    return recommendation_id.partition(".")[0] if recommendation_id.count(".") == 2 else None


def side_of(recommendation_id: str, product_ids: Iterable[str]) -> Side:
    """The side of the first of these products that the id marks, such as a variant's parent."""
    plain_id, _, text = recommendation_id.rpartition(".")
    marks = [text[start : start + _MARK_LENGTH] for start in range(0, len(text), _MARK_LENGTH)]
    for product_id in product_ids:
        if (mark := _mark(plain_id, product_id)) in marks:
            return Side.SHOP if marks.index(mark) % 2 else Side.OURS
    return Side.NEITHER


def _mark(plain_id: str, product_id: str) -> str:
    """It depends on the id too, so two products that collide in one list do not in the next."""
    digest = hashlib.blake2s(f"{plain_id}\0{product_id}".encode(), digest_size=_MARK_BYTES)
    return base64.urlsafe_b64encode(digest.digest()).decode()
