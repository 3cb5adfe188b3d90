"""An interval for a share that stays valid however often it is looked at.

It is the beta-binomial mixture confidence sequence: the two-outcome case of Lindon and Malek,
"Anytime-Valid Inference for Multinomial Count Data" (NeurIPS 2022).
"""

import math
from bisect import bisect_left
from dataclasses import astuple, dataclass
from typing import Literal

from msgspec import Struct

Verdict = Literal["better", "worse", "unclear"]

ERROR_RATE = 0.04
"""The chance that the interval ever misses the true share, over all looks together. We promise
5%, and keep the rest in hand because votes and revenue only approximate independent trials."""
_STEPS = 10**7


@dataclass(frozen=True)
class Interval:
    """None stands for a figure that the data do not yet give."""

    estimate: float | None = None
    low: float | None = None
    high: float | None = None

    def rounded(self) -> Interval:
        return Interval(*(figure and round(figure, 4) for figure in astuple(self)))


class Trials(Struct, frozen=True):
    """Independent trials that each went to our side or to the other."""

    ours: float
    theirs: float
    even_share: float
    """Our share if the two sides are equally good."""
    prior_trials: float
    """The weight of the prior, which is centred on `even_share`. Any weight gives a valid
    interval. A larger one finds small differences sooner, and large ones later."""

    def rules_out(self, share: float) -> bool:
        """Whether the trials are so much likelier under the prior than under this share.

        Under the true share that ratio is a martingale with mean 1, so by Ville's inequality it
        ever reaches 1 / ERROR_RATE with a chance of at most ERROR_RATE.
        """
        prior_ours = self.prior_trials * self.even_share
        prior_theirs = self.prior_trials - prior_ours
        posterior = _log_beta(prior_ours + self.ours, prior_theirs + self.theirs)
        mixture = posterior - _log_beta(prior_ours, prior_theirs)
        likelihood = self.ours * math.log(share) + self.theirs * math.log1p(-share)
        return mixture - likelihood >= -math.log(ERROR_RATE)

    def verdict(self) -> Verdict:
        if not self.rules_out(self.even_share):
            return "unclear"
        return "better" if self.ours > self.even_share * (self.ours + self.theirs) else "worse"

    def interval(self) -> Interval:
        """Our share of the trials, between the nearest shares that are ruled out."""
        if not self.ours + self.theirs:
            return Interval()
        estimate = self.ours / (self.ours + self.theirs)
        middle = min(max(round(estimate * _STEPS), 1), _STEPS - 1)
        below, above = range(middle, 0, -1), range(middle, _STEPS)

        def steps_allowed(steps: range) -> int:
            return bisect_left(steps, True, key=lambda step: self.rules_out(step / _STEPS))

        low, high = middle - steps_allowed(below), middle + steps_allowed(above)
        return Interval(estimate, low / _STEPS, high / _STEPS)


def _log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
