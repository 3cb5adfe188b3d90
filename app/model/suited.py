"""More candidates for a product's page, where variety would pass over nearly all the usual ones."""

import numpy as np

from app.engine.arrays import Doubles, Floats, Ints
from app.engine.cosine import closest_with_rotated_ties
from app.engine.jit import inlined, kernel
from app.model.history import NONE
from app.model.related import alike, linked, of_matching_kinds
from app.model.request import Request
from app.model.taxonomy.audience import Audiences, clash

_ENOUGH = 32


def for_its_audience(request: Request) -> Ints:
    """The most alike products that are not for another audience."""
    return _alike_apart_from(request, NONE)


def of_other_kinds(request: Request) -> Ints:
    """The most alike products that are neither of the page's kind nor for another audience."""
    taxonomy, page = request.catalogue.taxonomy, request.query.page.item(0)
    return _alike_apart_from(request, NONE if taxonomy.has_broad_kinds else taxonomy.kind_of(page))


def _alike_apart_from(request: Request, kind: int) -> Ints:
    page, (_, _, content, taxonomy) = request.query.page.item(0), request.catalogue
    audience = taxonomy.audience_of(page)
    if kind == NONE and not audience:
        return request.query.page[:0]
    usual = [alike(request), linked(request)]
    usual += [] if kind == NONE else [of_matching_kinds(request)]
    page, similarities, _ = content.around(page)
    apart = taxonomy.kinds, kind, taxonomy.audiences, audience
    return _closest(np.concatenate(usual), similarities, page, content.ring, *apart)


@kernel
def _closest(
    usual: Ints,
    similarities: Floats,
    page: int,
    ring: Doubles,
    kinds: Ints,
    kind: int,
    audiences: Audiences,
    audience: int,
) -> Ints:
    count = 0
    for slot in np.minimum(usual, len(kinds) - 1):
        count += not _is_apart(kinds[slot], kind, audiences[slot], audience)
    if count >= _ENOUGH:
        return usual[:0]
    others = np.zeros(len(similarities), np.float32)
    for slot in range(min(len(others), len(kinds))):
        is_apart = _is_apart(kinds[slot], kind, audiences[slot], audience)
        others[slot] = 0 if is_apart else similarities[slot]
    return closest_with_rotated_ties(others, page, ring, _ENOUGH)


@inlined
def _is_apart(kind: int, shunned_kind: int, audience: int, wanted_audience: int) -> bool:
    return clash(audience, wanted_audience) | ((kind != NONE) & (kind == shunned_kind))
