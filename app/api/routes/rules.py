"""The calls that pin, boost and block products."""

from datetime import tzinfo
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Body, Path, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, Field

from app.api.dependencies import MERCHANDISER_CHECKS, ServiceDep, key_holder
from app.api.fields import (
    FLAG,
    FORBID_EXTRA,
    OBJECT,
    TIME,
    Id,
    OptionalId,
    Parsed,
    as_object,
    choice,
    in_shop_zone,
    optional,
    repeated,
    whole_number,
)
from app.api.openapi import answers
from app.api.routes.list_parameters import FilterParameters
from app.api.routes.writes import ONE_ACCEPTED, Accepted, accept
from app.api.routing import ApiRoute
from app.domain.attribution import parse_placement
from app.domain.errors import Invalid
from app.domain.filters import Filter
from app.domain.rules import (
    LAST_POSITION,
    LATEST_MOMENT,
    LONGEST_NAME,
    STRONGEST,
    WEAKEST,
    Action,
    Rule,
    RuleWrite,
    check_rule,
)
from app.domain.values import as_rfc3339, parse_bound, parse_number, parse_text, shown
from app.runtime.service import Service
from app.serving.lists import LISTS, parse_list_name

router = APIRouter(
    prefix="/v1", tags=["Rules"], route_class=ApiRoute, dependencies=MERCHANDISER_CHECKS
)
_EXAMPLE = {
    "action": "pin",
    "products": {"only": ["example-mug"]},
    "position": 2,
    "lists": ["bought-together"],
    "page": {"only": ["example-teapot"]},
}
_STORED = {
    "id": "example-rule",
    **_EXAMPLE,
    "paused": False,
    "updated_at": "2027-03-01T09:30:00Z",
    "updated_by": "Ada",
}
_ONLY_ANSWERED = "updated_at", "updated_by"


def _parse_moment(value: object, zone: tzinfo) -> int | None:
    seconds = parse_bound(value, zone)
    if seconds is not None and seconds > LATEST_MOMENT:
        raise Invalid(f"{shown(value)} is too far ahead; give seconds rather than milliseconds")
    return seconds


RuleId = Annotated[Id, Path(examples=["example-rule"])]
Moment = Annotated[int | None, Parsed(in_shop_zone(_parse_moment), **TIME)]
ProductFilter = Annotated[FilterParameters, BeforeValidator(lambda value: as_object(value or {}))]


class RuleFields(BaseModel):
    """A condition that is left out always holds."""

    model_config = FORBID_EXTRA

    action: Annotated[str, choice(*Action)]
    products: Annotated[ProductFilter, Field(description="A pin needs `only`, in order.")]
    position: Annotated[
        int | None, whole_number(1, LAST_POSITION), Field(description="Of a pin. By default, 1.")
    ] = None
    strength: Annotated[
        float | None,
        Parsed(optional(parse_number), type="number", minimum=WEAKEST, maximum=STRONGEST),
        Field(description="Of a boost. 2 doubles a product's odds."),
    ] = None
    lists: Annotated[
        tuple[str, ...], repeated(parse_list_name, {"type": "string", "enum": list(LISTS)})
    ] = ()
    placements: Annotated[tuple[str, ...], repeated(parse_placement, {"type": "string"})] = ()
    page: Annotated[
        ProductFilter,
        Field(description="The product on the page, or any in the cart, must pass these."),
    ] = FilterParameters()
    starts: Annotated[Moment, Field(alias="from")] = None
    ends: Annotated[Moment, Field(alias="until")] = None
    name: Annotated[
        str | None,
        Parsed(optional(lambda value: parse_text(value, LONGEST_NAME)), type="string"),
        Field(description="What the dashboard calls the rule."),
    ] = None
    paused: Annotated[
        bool, FLAG, Field(description="A paused rule does nothing, and keeps its dates.")
    ] = False
    updated_at: Annotated[
        str | None, Field(description="Given in answers: when it last changed, if that is known.")
    ] = None
    updated_by: Annotated[
        str | None, Field(description="Given in answers: the name of the key that changed it.")
    ] = None
    id: Annotated[
        OptionalId, Field(description="Given in answers. The path's id is what counts.")
    ] = None


class AllRules(BaseModel):
    rules: list[RuleFields]


@router.put("/rules/{rule_id:id}", summary="Add or replace a rule", responses=answers(ONE_ACCEPTED))
async def put_rule(
    request: Request,
    service: ServiceDep,
    rule_id: RuleId,
    body: Annotated[RuleFields, OBJECT, Body(examples=[_EXAMPLE])],
) -> Accepted:
    """It holds for every list and fallback, and starts and ends by itself."""
    given = {name: value for name, value in body if name not in _ONLY_ANSWERED}
    fields: dict[str, Any] = given | {
        "id": rule_id,
        "action": Action(body.action),
        "products": Filter(**dict(body.products)),
        "page": Filter(**dict(body.page)),
    }
    check_rule(rule := Rule(**fields))
    return await _write(request, service, rule_id, rule)


@router.get(
    "/rules",
    summary="Every rule",
    response_model=AllRules,
    responses=answers({"rules": [_STORED]}),
)
async def list_rules(service: ServiceDep) -> Response:
    """In the order of their ids. One that has ended stays until it is deleted."""
    rules = service.follower.memory.shop.rules.by_id.values()
    return JSONResponse({"rules": [_as_fields(rule) for rule in rules]})


@router.get(
    "/rules/{rule_id:id}", summary="A rule", response_model=RuleFields, responses=answers(_STORED)
)
async def get_rule(service: ServiceDep, rule_id: RuleId) -> Response:
    return JSONResponse(_as_fields(service.follower.memory.shop.rules.get(rule_id)))


@router.delete("/rules/{rule_id:id}", summary="Delete a rule", responses=answers(ONE_ACCEPTED))
async def delete_rule(request: Request, service: ServiceDep, rule_id: RuleId) -> Accepted:
    return await _write(request, service, rule_id, None)


async def _write(request: Request, service: Service, rule_id: str, rule: Rule | None) -> Accepted:
    holder = await key_holder(request)
    assert holder is not None, "the route's checks have admitted a key"
    return await accept(service, [RuleWrite(rule_id=rule_id, rule=rule, by=holder.name)])


def _as_fields(rule: Rule) -> dict[str, Any]:
    fields = {name: value for name, value in msgspec.to_builtins(rule).items() if value}
    fields.pop("revision", None)
    for name in fields.keys() & ("from", "until", "updated_at"):
        fields[name] = as_rfc3339(fields[name])
    return fields | {"paused": rule.paused} | {name: fields.get(name) for name in _ONLY_ANSWERED}
