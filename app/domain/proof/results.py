"""What an experiment has shown so far, and what casts doubt on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.domain.money import as_amount
from app.domain.proof.evidence import Interval, Trials, Verdict
from app.domain.proof.experiment import Group, Sale, main_currency
from app.domain.proof.uplift import Spending, revenue_evidence, uplift_interval

NOTABLE_SHARE = 0.2
"""A warning is due if a larger share of orders or lists has no visitor, or if one buyer has a
larger share of the revenue."""
FEWEST_TO_JUDGE = 20
WIDEST_USUAL_RATIO = 1.5
"""Groups that differ by more, in their buyers or their lists, need an explanation."""
WIDEST_BELIEVABLE_RATIO = 10
"""No list multiplies the number of buyers by this much."""
LISTS_PER_TRIAL = 20
"""Lists come in runs from one visitor, so this many count as one independent trial."""


@dataclass(frozen=True)
class GroupFigures:
    orders: int
    buyers: int
    revenue: float


@dataclass(frozen=True)
class Takings:
    """The groups in one currency. `uplift` is a fraction of the control's revenue per visitor,
    with its 95% interval. `unassigned` has the orders that came with no visitor."""

    currency: str | None
    control: GroupFigures
    treatment: GroupFigures
    unassigned: GroupFigures
    uplift: Interval
    verdict: Verdict


@dataclass(frozen=True)
class Doubt:
    """A reason not to trust a result. `sign` is for anyone, and `remedy` for a programmer."""

    sign: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.sign} {self.remedy}".rstrip()


def takings_by_currency(sales: Sequence[Sale], control_share: float) -> list[Takings]:
    """The currency with the most orders comes first, and is there even with none."""
    by_currency: dict[str | None, list[Sale]] = defaultdict(list, {main_currency(sales): []})
    for sale in sales:
        by_currency[sale.currency].append(sale)
    return [_takings(currency, each, control_share) for currency, each in by_currency.items()]


def _takings(currency: str | None, sales: Sequence[Sale], control_share: float) -> Takings:
    orders = Counter(sale.group for sale in sales)
    spent: dict[Group, Counter[str | None]] = {group: Counter() for group in Group}
    for sale in sales:
        spent[sale.group][sale.buyer] += sale.revenue

    def figures(group: Group) -> GroupFigures:
        buyers = len(spent[group].keys() - {None})
        return GroupFigures(orders[group], buyers, as_amount(spent[group].total()))

    evidence = revenue_evidence(
        treatment=Spending.of(spent[Group.TREATMENT].values()),
        control=Spending.of(spent[Group.CONTROL].values()),
        control_share=control_share,
    )
    return Takings(
        currency=currency,
        control=figures(Group.CONTROL),
        treatment=figures(Group.TREATMENT),
        unassigned=figures(Group.UNASSIGNED),
        uplift=uplift_interval(evidence).rounded(),
        verdict=evidence.verdict(),
    )


def summary_of(takings: Takings) -> str:
    estimate, low, high = takings.uplift.estimate, takings.uplift.low, takings.uplift.high
    if estimate is None or low is None or high is None or not takings.treatment.revenue:
        if takings.verdict == "unclear":
            return "The groups have too few orders to compare."
        return "One group has almost all of the revenue."
    if takings.verdict == "better":
        return (
            f"Visitors who see our lists spend {estimate:,.0%} more. "
            f"The true gain is between {low:,.0%} and {high:,.0%}."
        )
    if takings.verdict == "worse":
        return (
            f"Visitors who see our lists spend {-estimate:,.0%} less. "
            f"The true loss is between {-high:,.0%} and {-low:,.0%}."
        )
    return (
        "There is no clear difference. Visitors who see our lists spend "
        f"between {abs(low):.0%} less and {high:,.0%} more."
    )


def warnings_about(
    takings: Takings, sales: Sequence[Sale], lists: Mapping[Group, int], control_share: float
) -> Iterator[Doubt]:
    """Signs that the shop's calls do not divide its visitors as the statistics assume."""
    assigned = takings.control.orders + takings.treatment.orders
    unassigned = takings.unassigned.orders
    if unassigned > NOTABLE_SHARE * (assigned + unassigned):
        yield Doubt(
            f"{unassigned / (assigned + unassigned):.0%} of orders came with no visitor and are in "
            "neither group.",
            "Send each order with the visitor_id that its lists were given.",
        )
    all_lists = sum(lists.values())
    if all_lists >= FEWEST_TO_JUDGE and lists[Group.UNASSIGNED] > NOTABLE_SHARE * all_lists:
        yield Doubt(
            f"{lists[Group.UNASSIGNED] / all_lists:.0%} of lists were asked for with no visitor, "
            "so the control group may have seen them. That makes any effect look smaller."
        )
    if assigned >= FEWEST_TO_JUDGE and not all_lists:
        yield Doubt("Your shop has asked for no lists, so both groups have seen the same pages.")
    for what, treated, controls in _lopsided_counts(takings, lists, control_share):
        yield Doubt(
            "The groups' sizes look wrong: the control has "
            f"{controls / (treated + controls):.0%} of the {what}, and should have about "
            f"{control_share:.0%}. Do not trust the verdict.",
            "Check that every list and every order is sent, with its own visitor's id.",
        )
    spent: Counter[str] = Counter()
    for sale in sales:
        if sale.buyer and sale.currency == takings.currency:
            spent[sale.buyer] += sale.revenue
    if assigned >= FEWEST_TO_JUDGE and not spent.total():
        yield Doubt("The orders have no prices, so there is no revenue to compare.")
    elif assigned >= FEWEST_TO_JUDGE and max(spent.values()) > NOTABLE_SHARE * spent.total():
        yield Doubt(
            f"One buyer has {max(spent.values()) / spent.total():.0%} of the revenue, which widens "
            "the interval.",
            "Check for a mistaken price, or an id that many people share.",
        )


def _lopsided_counts(
    takings: Takings, lists: Mapping[Group, int], control_share: float
) -> Iterator[tuple[str, int, int]]:
    """The counts, of the treated and of the control, that no effect of the lists explains.

    Lists may well double the buyers, who then open more pages too. So buyers are in doubt only if
    the orders in neither group could fill half the gap, and lists only where they outrun buyers.
    """
    buyers = treated, controls = takings.treatment.buyers, takings.control.buyers
    even_odds = (1 - control_share) / control_share
    missing = max(treated / even_odds - controls, controls * even_odds - treated)
    may_be_lost = takings.unassigned.orders >= missing / 2
    widest = WIDEST_USUAL_RATIO if may_be_lost else WIDEST_BELIEVABLE_RATIO
    if _is_outside(1 / widest, widest, *buyers, control_share):
        yield "buyers", *buyers
    is_effect_known = min(buyers) and sum(buyers) >= FEWEST_TO_JUDGE
    effect = treated / controls / even_odds if is_effect_known else 1
    least, most = min(effect, 1) / WIDEST_USUAL_RATIO, max(effect, 1) * WIDEST_USUAL_RATIO
    ours, theirs = lists[Group.TREATMENT], lists[Group.CONTROL]
    if _is_outside(least, most, ours / LISTS_PER_TRIAL, theirs / LISTS_PER_TRIAL, control_share):
        yield "lists", ours, theirs


def _is_outside(
    least: float, most: float, treated: float, controls: float, control_share: float
) -> bool:
    """Whether the ratio of the groups' counts for each visitor is surely outside this range."""
    excess = uplift_interval(Trials(treated, controls, 1 - control_share, prior_trials=2))
    is_high = excess.low is not None and 1 + excess.low > most
    is_low = excess.high is not None and 1 + excess.high < least
    return is_high or is_low
