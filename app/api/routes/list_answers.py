"""From a list's parameters to its answer: empty for a control group, interleaved, or cached."""

import asyncio
from typing import Annotated, NotRequired, TypedDict

import msgspec
from fastapi import Response
from pydantic import GetPydanticSchema

from app.api.fields import Parsed, current_settings
from app.api.routes import list_parameters as takes
from app.domain.proof.experiment import Group, visitor_of
from app.domain.proof.interleaving import with_pairs
from app.model.reasons import Reason
from app.runtime.follower import Memory
from app.runtime.service import Service
from app.serving.interleaving import interleave
from app.serving.query import ListQuery
from app.serving.state.shoppers import ANONYMOUS, Shopper

_QUERY_FIELDS = frozenset(ListQuery.__struct_fields__) - {"list"}


class MsgspecResponse(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return msgspec.json.encode(content)


class ListedProduct(TypedDict):
    product_id: str
    score: float
    reason: Annotated[str, Parsed(str, type="string", enum=[reason.label for reason in Reason])]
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
    # The cache holds the products as finished JSON, which `Raw` puts into the answer as it is.
    products: Annotated[msgspec.Raw, GetPydanticSchema(lambda _, build: build(list[ListedProduct]))]


async def find_shopper(memory: Memory, user_id: str | None) -> Shopper | None:
    return ANONYMOUS if user_id is None else await memory.shoppers.get(user_id)


async def find_shoppers(
    memory: Memory, user_ids: set[str | None]
) -> dict[str | None, Shopper | None]:
    """Reads several histories side by side. A single one is spared the cost of a task."""
    if len(user_ids - {None}) <= 1:
        return {user_id: await find_shopper(memory, user_id) for user_id in user_ids}
    found = await asyncio.gather(*(find_shopper(memory, user_id) for user_id in user_ids))
    return dict(zip(user_ids, found, strict=True))


async def answer_one(service: Service, parameters: takes.ListParameters) -> Response:
    memory = service.follower.memory
    shopper = await find_shopper(memory, parameters.user)
    answer, _ = answer_list(service, memory, parameters, shopper)
    return MsgspecResponse(answer)


def answer_list(
    service: Service, memory: Memory, parameters: takes.ListParameters, shopper: Shopper | None
) -> tuple[ProductList, tuple[str, ...]]:
    """The answer, and the ids of its products. `shopper` is None if the history came too late."""
    is_control = False
    if experiment := service.follower.experiment:
        group = experiment.group_of(visitor_of(parameters.visitor_id, parameters.user))
        service.impressions.by_group[experiment.number, group] += 1
        is_control = group is Group.CONTROL
    list_id = service.impressions.issue(parameters.placement or parameters.name, is_control)
    product_ids: tuple[str, ...]
    if is_control:
        products, product_ids = b"[]", ()
    elif parameters.against:
        mixed = interleave(
            memory.shop, _query(parameters), shopper or ANONYMOUS, parameters.against
        )
        list_id, products = with_pairs(list_id, mixed.pairs), msgspec.json.encode(mixed.products)
        product_ids = tuple(each.product_id for each in mixed.products)
    else:
        cached = memory.answers.get(_query(parameters), shopper or ANONYMOUS)
        products, product_ids = cached.products, cached.product_ids
    trained = memory.shop.trained
    answer: ProductList = {
        "recommendation_id": list_id,
        "model": trained.version if trained else None,
        "degraded": shopper is None,
        "products": msgspec.Raw(products),
    }
    if experiment:
        answer["control"] = is_control
    return answer, product_ids


def _query(parameters: takes.ListParameters) -> ListQuery:
    given = {
        name: getattr(parameters, name) for name in parameters.model_fields_set & _QUERY_FIELDS
    }
    if given.get("include_purchased") is None:
        given["include_purchased"] = current_settings.get().include_purchased
    return ListQuery(parameters.name, **given)
