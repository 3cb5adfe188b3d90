"""The calls that a shop page makes."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypedDict

from fastapi import APIRouter, Body, Query, Response

from app.api.dependencies import READ_CHECKS, ServiceDep
from app.api.openapi import answers
from app.api.routes import list_parameters as takes
from app.api.routes.list_answers import (
    MsgspecResponse,
    ProductList,
    answer_list,
    answer_one,
    find_shopper,
    find_shoppers,
)
from app.api.routing import StorefrontRoute
from app.model.reasons import Reason
from app.serving.sources.ratings import predicted_ratings
from app.serving.state.shoppers import ANONYMOUS

router = APIRouter(
    prefix="/v1", tags=["Lists"], route_class=StorefrontRoute, dependencies=READ_CHECKS
)
Endpoint = Callable[..., Awaitable[Response]]


class ProductLists(TypedDict):
    lists: list[ProductList]


class PredictedRating(TypedDict):
    product_id: str
    rating: float


class PredictedRatings(TypedDict):
    products: list[PredictedRating]
    degraded: bool


def _example(reason: Reason, because_of: str | None = None) -> dict[str, Any]:
    product = {
        "product_id": "example-teapot",
        "score": 3.1,
        "reason": reason.label,
        "because_of": because_of,
    }
    list_id = "5f0c9a7e41d2b683.aG9tZQ"
    return {"recommendation_id": list_id, "model": 12, "degraded": False, "products": [product]}


def _list_route(path: str, summary: str, example: dict[str, Any]) -> Callable[[Endpoint], Endpoint]:
    return router.get(path, summary=summary, response_model=ProductList, responses=answers(example))


@_list_route(
    "/recommendations", "Products for this shopper", _example(Reason.BOUGHT_NEXT, "example-mug")
)
async def recommendations(
    service: ServiceDep, query: Annotated[takes.Recommendations, Query()]
) -> Response:
    """Their newest event counts at once. An unknown shopper gets popular products."""
    return await answer_one(service, query)


@_list_route("/similar", "Alternatives to a product", _example(Reason.SIMILAR, "example-mug"))
async def similar(service: ServiceDep, query: Annotated[takes.Similar, Query()]) -> Response:
    """By who buys them and by the catalogue, so a product posted a moment ago has some too."""
    return await answer_one(service, query)


@_list_route(
    "/bought-together",
    "What completes a product or a cart",
    _example(Reason.BOUGHT_TOGETHER, "example-mug"),
)
async def bought_together(
    service: ServiceDep, query: Annotated[takes.BoughtTogether, Query()]
) -> Response:
    return await answer_one(service, query)


@_list_route(
    "/popular", "Trending, best-selling, best-rated or newest products", _example(Reason.TRENDING)
)
async def popular(service: ServiceDep, query: Annotated[takes.Popular, Query()]) -> Response:
    """The same for everyone. A sale is an order line, whatever its quantity."""
    return await answer_one(service, query)


@_list_route(
    "/buy-again", "A shopper's own purchases, the most due first", _example(Reason.BUY_AGAIN)
)
async def buy_again(service: ServiceDep, query: Annotated[takes.BuyAgain, Query()]) -> Response:
    """By the shopper's usual gap between purchases, or else the product's. It is never padded."""
    return await answer_one(service, query)


@_list_route(
    "/recently-viewed", "What a shopper looked at, the latest first", _example(Reason.SEEN)
)
async def recently_viewed(
    service: ServiceDep, query: Annotated[takes.RecentlyViewed, Query()]
) -> Response:
    """Each product is there once, and the list is never padded."""
    return await answer_one(service, query)


@_list_route(
    "/rerank",
    "The shop's own products, in the best order for this shopper",
    _example(Reason.SIMILAR_SHOPPERS),
)
async def rerank(service: ServiceDep, query: Annotated[takes.Rerank, Query()]) -> Response:
    """For a category or search page. Every id comes back once, with unlisted ones last.

    For search results, add `max_drop`, which also limits how far an unlisted one falls.
    """
    return await answer_one(service, query)


_PAGE = {
    "lists": [
        {"list": "similar", "product_id": "example-mug", "k": 4},
        {"list": "recommendations", "user_id": "example-ada", "k": 4},
    ],
    "distinct": True,
}


@router.post(
    "/batch",
    summary="A whole page's lists in one call",
    response_model=ProductLists,
    responses=answers(
        {"lists": [_example(Reason.SIMILAR, "example-mug"), _example(Reason.SIMILAR_SHOPPERS)]}
    ),
)
async def batch(
    service: ServiceDep, body: Annotated[takes.BatchBody, Body(examples=[_PAGE])]
) -> Response:
    """Each entry names its `list`, and takes that list's parameters."""
    memory = service.follower.memory
    shoppers = await find_shoppers(memory, {entry.user for entry in body.lists})
    lists: list[ProductList] = []
    shown: tuple[str, ...] = ()
    for entry in body.lists:
        if shown and isinstance(entry, takes.FilterParameters):
            entry.exclude += shown
        answer, product_ids = answer_list(service, memory, entry, shoppers[entry.user])
        lists.append(answer)
        if body.distinct:
            shown += product_ids
    return MsgspecResponse(ProductLists(lists=lists))


@router.get(
    "/predicted-ratings",
    summary="The ratings that a shopper would give",
    response_model=PredictedRatings,
    responses=answers(
        {"products": [{"product_id": "example-mug", "rating": 4.3}], "degraded": False}
    ),
)
async def predict(service: ServiceDep, query: Annotated[takes.ProductsToRate, Query()]) -> Response:
    """
    One for each id, in the order given. A shopper with no ratings gets each product's mean,
    shrunk toward the shop's.
    """
    memory, product_ids = service.follower.memory, query.product_id
    shopper = await find_shopper(memory, query.user_id)
    ratings = predicted_ratings(memory.shop, shopper or ANONYMOUS, product_ids).round(4)
    rated = zip(product_ids, ratings.tolist(), strict=True)
    products = [PredictedRating(product_id=each, rating=rating) for each, rating in rated]
    return MsgspecResponse(PredictedRatings(products=products, degraded=shopper is None))
