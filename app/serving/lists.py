"""What each list is: the sources that it draws on, and how it treats the shopper.

Sources are yielded one at a time, so a source that the list never reaches costs nothing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from app.domain.errors import Invalid
from app.domain.values import shown
from app.engine.arrays import Mask
from app.serving.context import RequestContext
from app.serving.sources.buy_again import due_again
from app.serving.sources.content import by_interests
from app.serving.sources.newest import newest
from app.serving.sources.personal import PersonalRanking, is_known
from app.serving.sources.popular import popular
from app.serving.sources.ratings import by_predicted_rating, top_rated
from app.serving.sources.recently_viewed import recently_viewed
from app.serving.sources.related import bought_together, loosely_related, similar
from app.serving.sources.source import Source
from app.serving.variety.by_list import for_a_shopper, for_alternatives, for_complements
from app.serving.variety.order import Variety


@dataclass(frozen=True)
class ListDefinition:
    sources: Callable[[RequestContext], Iterator[Source]]
    variety: Callable[[RequestContext, Mask], Variety | None] | None = None
    """Gives its rules for kinds and audiences. A list with none keeps its sources' order."""
    is_personal: bool = False
    """Whether it reads the shopper. Any other list is the same for everyone."""
    is_padded: bool = True
    """Whether alike and popular products fill it up, unless the query says `fallback=false`."""
    allows_repeats: bool = False
    """Whether it holds bought products even without `include_purchased`."""
    takes_pins: bool = True
    is_rerank: bool = False
    """Whether it gives back every id in `only`, and no other."""
    is_cached: bool = True
    """The cache misses changes of an order that depends on the time or on prices."""


def _recommendations(context: RequestContext) -> Iterator[Source]:
    query, trained = context.query, context.shop.trained
    if query.by == "rating":
        if context.has_rated and trained and trained.model.ratings:
            yield by_predicted_rating(context)
        elif query.fallback:
            yield top_rated(context.shop)
    elif trained and is_known(context):
        yield PersonalRanking(context, trained).source()
    elif context.shopper.interests:
        yield by_interests(context)


def _similar(context: RequestContext) -> Iterator[Source]:
    if len(context.page):
        yield similar(context)
        yield loosely_related(context)


def _bought_together(context: RequestContext) -> Iterator[Source]:
    if len(context.page):
        yield bought_together(context)
        if context.query.fallback:
            yield replace(similar(context), relevant=0)
            yield loosely_related(context)


def _popular(context: RequestContext) -> Iterator[Source]:
    by = context.query.by
    if by == "newest":
        yield newest(context.shop)
    else:
        yield top_rated(context.shop) if by == "rating" else popular(context.shop, by)


def _buy_again(context: RequestContext) -> Iterator[Source]:
    yield due_again(context)


def _recently_viewed(context: RequestContext) -> Iterator[Source]:
    yield recently_viewed(context)


LISTS = {
    "recommendations": ListDefinition(_recommendations, for_a_shopper, is_personal=True),
    "similar": ListDefinition(_similar, for_alternatives),
    "bought-together": ListDefinition(_bought_together, for_complements),
    "popular": ListDefinition(_popular),
    "buy-again": ListDefinition(
        _buy_again,
        is_personal=True,
        is_padded=False,
        allows_repeats=True,
        takes_pins=False,
        is_cached=False,
    ),
    "recently-viewed": ListDefinition(
        _recently_viewed, is_personal=True, is_padded=False, allows_repeats=True, takes_pins=False
    ),
    "rerank": ListDefinition(_recommendations, is_personal=True, takes_pins=False, is_rerank=True),
}


def parse_list_name(value: object) -> str:
    if not isinstance(value, str) or value not in LISTS:
        raise Invalid(f"{shown(value)} is not one of {', '.join(LISTS)}")
    return value
