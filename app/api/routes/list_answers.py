"""From a list's parameters to its answer: empty for a control group, interleaved, or cached."""

import asyncio

import msgspec
from fastapi import Response

from app.api.fields import current_settings
from app.api.routes import list_parameters as takes
from app.domain.proof.experiment import Group, visitor_of
from app.domain.proof.interleaving import with_pairs
from app.runtime.follower import Memory
from app.runtime.service import Service
from app.serving.interleaving import interleave
from app.serving.query import ListQuery
from app.serving.state.shoppers import NOBODY, Shopper

_QUERY_FIELDS = frozenset(ListQuery.__struct_fields__) - {"list"}


async def find_shopper(memory: Memory, user_id: str | None) -> Shopper | None:
    return NOBODY if user_id is None else await memory.shoppers.get(user_id)


async def find_shoppers(
    memory: Memory, user_ids: set[str | None]
) -> dict[str | None, Shopper | None]:
    """Several shoppers wait for the database side by side. One needs no task for that."""
    if len(user_ids - {None}) <= 1:
        return {user_id: await find_shopper(memory, user_id) for user_id in user_ids}
    found = await asyncio.gather(*(find_shopper(memory, user_id) for user_id in user_ids))
    return dict(zip(user_ids, found, strict=True))


async def answer_one(service: Service, parameters: takes.ListParameters) -> Response:
    memory = service.follower.memory
    text, _ = list_as_json(service, memory, parameters, await find_shopper(memory, parameters.user))
    return Response(text, media_type="application/json")


def list_as_json(
    service: Service, memory: Memory, parameters: takes.ListParameters, shopper: Shopper | None
) -> tuple[bytes, tuple[str, ...]]:
    """The list as JSON, and its product ids. `shopper` is None if their history came too late."""
    is_control, control_field = False, b""
    if experiment := service.follower.experiment:
        group = experiment.group_of(visitor_of(parameters.visitor_id, parameters.user))
        service.impressions.by_group[experiment.number, group] += 1
        is_control = group is Group.CONTROL
        control_field = b'"control":true,' if is_control else b'"control":false,'
    issued = service.impressions.issue(parameters.placement or parameters.name, is_control)
    product_ids: tuple[str, ...]
    if is_control:
        products, product_ids = b"[]", ()
    elif parameters.against:
        drawn = interleave(memory.shop, _query(parameters), shopper or NOBODY, parameters.against)
        issued, products = with_pairs(issued, drawn.pairs), msgspec.json.encode(drawn.products)
        product_ids = tuple([each.product_id for each in drawn.products])
    else:
        answer = memory.answers.get(_query(parameters), shopper or NOBODY)
        products, product_ids = answer.products, answer.product_ids
    trained = memory.shop.trained
    text = b'{"recommendation_id":"%b","model":%b,"degraded":%b,%b"products":%b}' % (
        issued.encode(),
        b"%d" % trained.version if trained else b"null",
        b"true" if shopper is None else b"false",
        control_field,
        products,
    )
    return text, product_ids


def _query(parameters: takes.ListParameters) -> ListQuery:
    given = {
        name: getattr(parameters, name) for name in parameters.model_fields_set & _QUERY_FIELDS
    }
    if given.get("include_purchased") is None:
        given["include_purchased"] = current_settings.get().include_purchased
    return ListQuery(parameters.name, **given)
