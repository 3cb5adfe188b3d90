"""How a candidate's kind and audience compare with those of the page and the shopper's products."""

from enum import auto

import numpy as np

from app.engine.arrays import Floats, Ints
from app.engine.jit import kernel
from app.model.history import NONE
from app.model.request import Request
from app.model.tables import Names
from app.model.taxonomy.audience import Audiences, clash

_LATEST, _DECAY = 32, 0.9


class Feature(Names):
    SAME_KIND = auto()
    OTHER_AUDIENCE = auto()


_COUNT = len(Feature)


def taxonomy_features(request: Request, slots: Ints) -> Floats:
    query, taxonomy = request.query, request.catalogue.taxonomy
    kind_count = len(taxonomy.kind_names)
    return _shares(taxonomy.kinds, kind_count, taxonomy.audiences, query.own, query.page, slots)


@kernel
def _shares(
    kinds: Ints, kind_count: int, audiences: Audiences, own: Ints, page: Ints, slots: Ints
) -> Floats:
    """The share of the latest products that are of its kind, and of those with an audience that
    are for another. The page's products come after the shopper's, and later ones count for more.
    """
    latest = np.minimum(np.concatenate((own[-_LATEST:], page))[-_LATEST:], len(kinds) - 1)
    by_kind, by_audience = np.zeros(kind_count + 1, np.float32), np.zeros(256, np.float32)
    met, met_count, weight, total = np.empty(_LATEST, np.uint8), 0, 1.0, 0.0
    for slot in latest[::-1]:
        by_kind[kinds[slot]] += weight
        if audiences[slot] and not by_audience[audiences[slot]]:
            met[met_count], met_count = audiences[slot], met_count + 1
        by_audience[audiences[slot]] += weight
        total, weight = total + weight, weight * _DECAY
    by_kind[NONE], with_audience = 0, by_audience[1:].sum()
    shares = np.zeros((_COUNT, len(slots)), np.float32)
    for n in range(len(slots) if total else 0):
        slot = min(slots[n], len(kinds) - 1)
        shares[Feature.SAME_KIND, n] = by_kind[kinds[slot]] / total
        for audience in met[:met_count]:
            if clash(audience, audiences[slot]):
                shares[Feature.OTHER_AUDIENCE, n] += by_audience[audience] / with_audience
    return shares
