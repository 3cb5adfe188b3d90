"""The calls that a shop page makes."""

from typing import Annotated, Any, NotRequired

from fastapi import APIRouter, Body, Query, Response
from fastapi.responses import JSONResponse
from typing_extensions import TypedDict

from app.api.dependencies import READ_CHECKS, ServiceDep
from app.api.fields import Read
from app.api.openapi import answers
from app.api.routes import list_parameters as takes
from app.api.routes.list_answers import answer_one, find_shopper, find_shoppers, list_as_json
from app.api.routing import StorefrontRoute
from app.model.reasons import Reason
from app.serving.sources.ratings import predicted_ratings
from app.serving.state.shoppers import NOBODY

router = APIRouter(
    prefix="/v1", tags=["Lists"], route_class=StorefrontRoute, dependencies=READ_CHECKS
)


class ListedProduct(TypedDict):
    product_id: str
    score: float
    reason: Annotated[str, Read(str, type="string", enum=[reason.label for reason in Reason])]
    because_of: str | None
    title: NotRequired[str | None]
    price: NotRequired[float | None]
    url: NotRequired[str | None]
    image_url: NotRequired[str | None]


class ProductList(TypedDict):
    """Send `recommendation_id` back with a view or cart event, and it counts as a click.

    `degraded` says that the shopper's history could not be had in time, so this is the list for
    an anonymous visitor. `control` is given only while an experiment runs. It is true for a
    visitor in the control group, who gets no products.
    """

    recommendation_id: str
    model: int | None
    degraded: bool
    control: NotRequired[bool]
    products: list[ListedProduct]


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
    issued = "5f0c9a7e41d2b683.aG9tZQ"
    return {"recommendation_id": issued, "model": 12, "degraded": False, "products": [product]}


@router.get(
    "/recommendations",
    summary="Products for this shopper",
    response_model=ProductList,
    responses=answers(_example(Reason.BOUGHT_NEXT, "example-mug")),
)
async def recommendations(
    service: ServiceDep, query: Annotated[takes.Recommendations, Query()]
) -> Response:
    """Their newest event counts at once. An unknown shopper gets popular products."""
    return await answer_one(service, query)


@router.get(
    "/similar",
    summary="Alternatives to a product",
    response_model=ProductList,
    responses=answers(_example(Reason.SIMILAR, "example-mug")),
)
async def similar(service: ServiceDep, query: Annotated[takes.Similar, Query()]) -> Response:
    """By who buys them and by the catalogue, so a product posted a moment ago has some too."""
    return await answer_one(service, query)


@router.get(
    "/bought-together",
    summary="What completes a product or a cart",
    response_model=ProductList,
    responses=answers(_example(Reason.BOUGHT_TOGETHER, "example-mug")),
)
async def bought_together(
    service: ServiceDep, query: Annotated[takes.BoughtTogether, Query()]
) -> Response:
    return await answer_one(service, query)


@router.get(
    "/popular",
    summary="Trending, best-selling, best-rated or newest products",
    response_model=ProductList,
    responses=answers(_example(Reason.TRENDING)),
)
async def popular(service: ServiceDep, query: Annotated[takes.Popular, Query()]) -> Response:
    """The same for everyone. A sale is an order line, whatever its quantity."""
    return await answer_one(service, query)


@router.get(
    "/buy-again",
    summary="A shopper's own purchases, the most due first",
    response_model=ProductList,
    responses=answers(_example(Reason.BUY_AGAIN)),
)
async def buy_again(service: ServiceDep, query: Annotated[takes.BuyAgain, Query()]) -> Response:
    """By the shopper's usual gap between purchases, or else the product's. It is never padded."""
    return await answer_one(service, query)


@router.get(
    "/recently-viewed",
    summary="What a shopper looked at, the latest first",
    response_model=ProductList,
    responses=answers(_example(Reason.SEEN)),
)
async def recently_viewed(
    service: ServiceDep, query: Annotated[takes.RecentlyViewed, Query()]
) -> Response:
    """Each product is there once, and the list is never padded."""
    return await answer_one(service, query)


@router.get(
    "/rerank",
    summary="The shop's own products, in the best order for this shopper",
    response_model=ProductList,
    responses=answers(_example(Reason.SIMILAR_SHOPPERS)),
)
async def rerank(service: ServiceDep, query: Annotated[takes.Rerank, Query()]) -> Response:
    """For a category or search page. Every id comes back once, with unlisted ones last."""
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
    lists: list[bytes] = []
    shown: tuple[str, ...] = ()
    for entry in body.lists:
        if shown and isinstance(entry, takes.FilterParameters):
            entry.exclude += shown
        text, product_ids = list_as_json(service, memory, entry, shoppers[entry.user])
        lists.append(text)
        if body.distinct:
            shown += product_ids
    return Response(b'{"lists":[%b]}' % b",".join(lists), media_type="application/json")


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
    ratings = predicted_ratings(memory.shop, shopper or NOBODY, product_ids).round(4)
    rated = zip(product_ids, ratings.tolist(), strict=True)
    products = [PredictedRating(product_id=each, rating=rating) for each, rating in rated]
    return JSONResponse(PredictedRatings(products=products, degraded=shopper is None))
