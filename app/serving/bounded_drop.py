"""`max_drop`: the order that is nearest to ours while no product falls far below the shop's."""

from collections.abc import Sequence

from msgspec.structs import replace

from app.serving.query import Listed


def with_bounded_drop(ranked: list[Listed], given: Sequence[str], max_drop: int) -> list[Listed]:
    """`ranked` holds each given id once, best first. A repeated id counts at its first place.

    Each place goes to the product that may fall no further, or else to the best one left. No two
    products have the same last place, so choosing the best never leaves a later place overbooked.
    Each place keeps its score, so that scores never rise.
    """
    left = {each.product_id: each for each in ranked}
    due_at = dict(enumerate(dict.fromkeys(given), max_drop))
    best = (each.product_id for each in ranked if each.product_id in left)
    bounded = []
    for place, displaced in enumerate(ranked):
        chosen = left.pop(due_at.get(place, ""), None) or left.pop(next(best))
        bounded.append(replace(chosen, score=displaced.score))
    return bounded
