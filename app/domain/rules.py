"""The rules by which a shop's staff steer the lists."""

from enum import StrEnum, auto

from msgspec import Struct, field
from msgspec.structs import replace

from app.domain.errors import Conflict, Invalid
from app.domain.filters import EVERY_PRODUCT, Filter

MOST_RULES = 2_000
MOST_PINNED = 200
LAST_POSITION = 200
WEAKEST, STRONGEST = 0.1, 10.0
LONGEST_NAME = 200
LATEST_MOMENT = 253_370_764_800
"""The start of the year 9999, so that a rule's days can be shown in any time zone."""
NO_REVISION, FIRST_REVISION = 0, 1
"""Of an id that is unused, and of a rule from before changes were kept. Changes count on."""


class Action(StrEnum):
    PIN = auto()
    BOOST = auto()
    BLOCK = auto()


class Rule(Struct, frozen=True, gc=False, kw_only=True, omit_defaults=True):
    """Writing a rule replaces the one with its id. A condition that is left out always holds."""

    id: str
    name: str | None = None
    action: Action
    products: Filter
    position: int | None = None
    """Of a pin's first product, from 1."""
    strength: float | None = None
    lists: tuple[str, ...] = ()
    placements: tuple[str, ...] = ()
    page: Filter = EVERY_PRODUCT
    """The product on the page, or one in the cart, must meet this."""
    starts: int | None = field(default=None, name="from")
    ends: int | None = field(default=None, name="until")
    paused: bool = False
    updated_at: int | None = None
    """The store sets this and the two fields below."""
    updated_by: str | None = None
    revision: int = FIRST_REVISION
    """The number of the change that made the rule what it is."""

    def runs_at(self, now: float) -> bool:
        has_begun = self.starts is None or self.starts <= now
        return has_begun and not self.paused and not self.has_ended(now)

    @property
    def has_page(self) -> bool:
        return self.page != EVERY_PRODUCT

    def has_ended(self, now: float) -> bool:
        return self.ends is not None and self.ends <= now

    def covers(self, list_name: str, placement: str | None) -> bool:
        return (not self.lists or list_name in self.lists) and (
            not self.placements or placement in self.placements
        )


class RuleWrite(Struct, frozen=True, kw_only=True):
    """Stores a rule, or deletes it. A write that would leave it as it is does nothing."""

    rule_id: str
    rule: Rule | None
    by: str
    """The name of the key."""
    revision: int | None = None
    """The one that the writer saw. If this is given and there is a later one, the write fails."""
    is_undo: bool = False


class RuleChange(Struct, frozen=True, kw_only=True):
    """What a write did. A rule that is None did not exist."""

    number: int
    rule_id: str
    at: int
    by: str
    before: Rule | None
    after: Rule | None
    is_undo: bool


class StaleRule(Conflict):
    """The rule was changed or deleted after the writer saw it."""


def is_same(one: Rule | None, other: Rule | None) -> bool:
    """Whether they say the same, whoever wrote them and when."""
    return _unstamped(one) == _unstamped(other)


def _unstamped(rule: Rule | None) -> Rule | None:
    return rule and replace(rule, updated_at=None, updated_by=None, revision=FIRST_REVISION)


def check_rule(rule: Rule) -> None:
    """Refuses a rule whose fields, each valid alone, do not make sense together."""
    if rule.products == EVERY_PRODUCT:
        raise Invalid("is empty; name some products, or a category or another filter", "products")
    if rule.action is Action.PIN:
        if not rule.products.only:
            raise Invalid("is needed for a pin; name the products in order", "products.only")
        if len(rule.products.only) > MOST_PINNED:
            raise Invalid(f"may name at most {MOST_PINNED} products in a pin", "products.only")
    elif rule.position is not None:
        raise Invalid("is only for a pin", "position")
    if rule.action is not Action.BOOST:
        if rule.strength is not None:
            raise Invalid("is only for a boost", "strength")
    elif not WEAKEST <= (rule.strength or 0) <= STRONGEST:
        raise Invalid(f"must be from {WEAKEST:g} to {STRONGEST:g}", "strength")
    if rule.starts is not None and rule.has_ended(rule.starts):
        raise Invalid("must be later than the start", "until")
