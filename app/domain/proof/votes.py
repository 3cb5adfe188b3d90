"""From clicks on interleaved lists to a verdict.

A draw is one interleaved list, with its coin tosses. Clicks are not independent trials: one
visitor's clicks share a taste, and all clicks on one draw, as on a cached page, share its tosses.
So clicks are gathered into votes, and no visitor and no draw has a part in more than one vote.
"""

from dataclasses import dataclass
from typing import NamedTuple

lazy import numpy as np
lazy from numpy.typing import NDArray

from app.domain.proof.evidence import Interval, Trials, Verdict
from app.domain.proof.interleaving import Side

type Integers = NDArray[np.int64]
UNKNOWN_VISITOR = 0
PRIOR_VOTES = 30
"""The prior's weight, which suits preferences of about 60:40."""


class Clicks(NamedTuple):
    """Parallel arrays, oldest click first. Draws and visitors are numbered from 0."""

    draws: Integers
    visitors: Integers
    sides: Integers


def count_votes(clicks: Clicks) -> Trials:
    """Each vote goes to the side with more clicks, and a tie is no vote."""
    draws, visitors, sides = clicks
    size = int(max(draws.max(initial=0), visitors.max(initial=0))) + 1
    is_known = visitors != UNKNOWN_VISITOR

    # A visitor has one vote for all the draws that only they clicked on.
    last_clicker = np.zeros(size, np.int64)
    last_clicker[draws] = visitors
    other_clickers = np.bincount(draws, visitors != last_clicker[draws], size)
    is_private = is_known & (other_clickers[draws] == 0)
    visitor_leads = np.bincount(visitors[is_private], sides[is_private], size)

    # A visitor with no draw of their own has one voice in the vote of the first draw they clicked.
    has_vote = np.bincount(visitors[is_private], minlength=size) > 0
    first_draw = np.zeros(size, np.int64)
    clickers, first_clicks = np.unique(visitors, return_index=True)
    first_draw[clickers] = draws[first_clicks]
    is_voice = is_known & ~has_vote[visitors] & (draws == first_draw[visitors])
    voices = np.sign(np.bincount(visitors[is_voice], sides[is_voice], size))

    # A shared draw has one vote, decided by its voices and by the clicks of unknown visitors.
    draw_leads = np.bincount(first_draw, voices, size)
    draw_leads += np.bincount(draws[~is_known], sides[~is_known], size)

    leads = np.concatenate([visitor_leads, draw_leads])
    return Trials(int((leads > 0).sum()), int((leads < 0).sum()), 0.5, PRIOR_VOTES)


@dataclass(frozen=True)
class Votes:
    ours: int
    shop: int


@dataclass(frozen=True)
class Comparison:
    """`ours` and `shop` count clicks. The verdict rests on `votes`, of which each visitor and
    each draw has at most one. `share` is our share of those, with its 95% interval."""

    ours: int
    shop: int
    neither: int
    votes: Votes
    share: Interval
    verdict: Verdict
    summary: str


def compare(clicks: Clicks) -> Comparison:
    is_contested = clicks.sides != Side.NEITHER
    evidence = count_votes(Clicks._make(column[is_contested] for column in clicks))
    votes, verdict = Votes(int(evidence.ours), int(evidence.theirs)), evidence.verdict()
    return Comparison(
        ours=int((clicks.sides == Side.OURS).sum()),
        shop=int((clicks.sides == Side.SHOP).sum()),
        neither=int((~is_contested).sum()),
        votes=votes,
        share=evidence.interval().rounded(),
        verdict=verdict,
        summary=_summary(votes, verdict),
    )


def _summary(votes: Votes, verdict: Verdict) -> str:
    if verdict == "better":
        return f"Shoppers prefer our list to yours, by {votes.ours:,} votes to {votes.shop:,}."
    if verdict == "worse":
        return f"Shoppers prefer your list to ours, by {votes.shop:,} votes to {votes.ours:,}."
    if not (total := votes.ours + votes.shop):
        return "No click has chosen between the two lists yet."
    return f"There is no clear winner: our list has {votes.ours:,} of {total:,} votes."
