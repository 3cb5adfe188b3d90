"""Whether a rule hides so much of the shop that a person should be asked first."""

from dataclasses import dataclass

from msgspec.structs import replace

from app.dashboard.rules.overlap import Neighbours, slots_in
from app.domain.rules import Action, Rule, is_same
from app.serving.state.catalogue import SALES
from app.serving.state.shop import Shop

MUCH, MOST = 1 / 5, 1 / 2


@dataclass(frozen=True)
class Hiding:
    """Each count is of products that lists may show."""

    hidden: int
    total: int
    share_of_sales: float
    left: int
    """When the other rules that hold in all the same places have hidden theirs too."""
    has_only_exceptions: bool


def hides_much(shop: Shop, rule: Rule | None, stored: Rule | None, now: float) -> Hiding | None:
    """None if `rule` may replace `stored` without a question."""
    if rule is None or rule.action is not Action.BLOCK or rule.paused or rule.has_ended(now):
        return None
    if stored and is_same(replace(stored, name=rule.name), rule):
        return None
    catalogue, rules = shop.catalogue, shop.rules
    with rules.trying_with(rule):
        listed = slots_in(catalogue.listed)
        others = Neighbours(shop, rule, now).among(rules.by_id.values(), Action.BLOCK)
        left = rules.unnamed_by([each.rule for each in others if each.is_whole], listed)
        hidden, left_after = rules.products_of(rule, listed), rules.unnamed_by([rule], left)
    sales = catalogue.totals[:, SALES]
    hiding = Hiding(
        hidden=len(hidden),
        total=len(listed),
        share_of_sales=float(sales[hidden].sum() / max(sales[listed].sum(), 1)),
        left=len(left_after),
        has_only_exceptions=rule.products.has_only_exceptions,
    )
    return hiding if _is_much(hiding, left_before=len(left)) else None


def _is_much(hiding: Hiding, left_before: int) -> bool:
    """One product is never much, unless it is the last. Exceptions also hide all later products."""
    if hiding.has_only_exceptions or hiding.left == 0 < left_before:
        return True
    return hiding.hidden > 1 and (
        hiding.hidden > MUCH * hiding.total
        or hiding.share_of_sales > MOST
        or hiding.left < MOST * hiding.total <= left_before
    )
