"""How much more revenue the visitors who see lists bring.

The hash puts a known share of visitors in each group. If lists change nothing, the groups divide
the revenue in those shares, so nobody needs to count the visitors who bought nothing.
"""

from collections.abc import Collection

from msgspec import Struct

from app.domain.proof.evidence import Interval, Trials

PRIOR_BUYERS = 100
"""The prior's weight, which suits uplifts of about 10% to 50%."""


class Spending(Struct, frozen=True):
    """Sums over the buyers of a group, each with all of their orders added up."""

    total: float = 0
    squares: float = 0

    @classmethod
    def of(cls, amounts: Collection[float]) -> Spending:
        return cls(float(sum(amounts)), float(sum(amount**2 for amount in amounts)))


def revenue_evidence(treatment: Spending, control: Spending, control_share: float) -> Trials:
    """The treated group's share of revenue, as so many trials of equal weight.

    Buyers who spend very different amounts are worth fewer trials: Kish's effective sample size
    is total² / squares. Pooling the groups' squares guards against a group that has yet to meet
    its big spender. Taking each group's own guards against groups that really differ in spread.
    The more cautious of the two is used.
    """
    total, squares = treatment.total + control.total, treatment.squares + control.squares
    if treatment.total and control.total:
        odds = treatment.total / control.total
        squares = max(squares, treatment.squares / odds + control.squares * odds)
    trials_per_unit = total / squares if squares else 0
    ours, theirs = treatment.total * trials_per_unit, control.total * trials_per_unit
    return Trials(ours, theirs, 1 - control_share, PRIOR_BUYERS)


def share_at(uplift: float, control_share: float) -> float:
    """The treated group's share of revenue under this uplift."""
    treated = (1 - control_share) * (1 + uplift)
    return treated / (treated + control_share)


def uplift_interval(evidence: Trials) -> Interval:
    """As a fraction of the control's revenue per visitor. While that could be 0, it has no top."""
    even_odds = evidence.even_share / (1 - evidence.even_share)

    def uplift_at(share: float | None) -> float | None:
        return None if share is None or share == 1 else share / (1 - share) / even_odds - 1

    shares = evidence.interval()
    return Interval(uplift_at(shares.estimate), uplift_at(shares.low), uplift_at(shares.high))
