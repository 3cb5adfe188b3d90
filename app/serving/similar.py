"""Alternatives to one product: by the shoppers that they share, and by the catalogue."""

import numpy as np

from app.engine.arrays import Floats, Ints
from app.model.history import NONE
from app.model.reasons import Reason
from app.serving.popular import logs
from app.serving.selection import Source, Why
from app.serving.shop import Shop, Trained

STAND_IN = 0.8
LEAST_SIMILARITY = 0.01
"""Below this, embeddings are unrelated but for rounding."""


def similar(shop: Shop, trained: Trained, slot: int, metric: str) -> Source:
    """The mean of the two similarities. An embedding counts as far as its shoppers back it, and
    beyond that the catalogue stands in for it."""
    catalogue, likeness = shop.catalogue, shop.likeness
    taste = likeness.taste(np.array([slot], np.int32), np.ones(1, np.float32))
    all_alike, number = likeness.everything.fits(taste), catalogue.numbers[slot]

    def parts(slots: Ints) -> tuple[Floats, Floats]:
        alike, numbers = all_alike.take(slots, mode="clip"), catalogue.numbers.take(slots)
        if number == NONE:
            return alike * (1 + STAND_IN), np.zeros_like(alike)
        trust = trained.trust.take(numbers) * trained.trust[number] * (numbers != NONE)
        near = _nearness(trained, number, numbers, metric) * trust
        return alike * (1 + STAND_IN * (1 - trust)), near * (near > LEAST_SIMILARITY)

    def explain(slots: Ints) -> Why:
        alike, near = parts(slots)
        return np.where(near >= alike, Reason.SIMILAR, Reason.ALIKE).tolist(), [slot] * len(slots)

    return Source(lambda slots: logs(np.add(*parts(slots)) / 2), explain, is_log=True)


def _nearness(trained: Trained, number: int, numbers: Ints, metric: str) -> Floats:
    embeddings = trained.model.blend.embeddings
    if 4 * len(numbers) < len(embeddings):
        dots = embeddings.take(numbers, axis=0) @ embeddings[number]
    else:
        dots = (embeddings @ embeddings[number]).take(numbers)
    own, lengths = trained.lengths[number], trained.lengths.take(numbers)
    if metric == "cosine":
        near = dots / (own * lengths)
    else:
        # Falls with the distance, and is the cosine where two lengths are equal.
        near = 1 - (own**2 + lengths**2 - 2 * dots) / (2 * own**2)
    return near  # type: ignore[no-any-return]
