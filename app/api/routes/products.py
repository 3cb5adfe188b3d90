"""The calls that keep the catalogue."""

from datetime import tzinfo
from typing import Annotated, Any, Required, TypedDict

import msgspec
from fastapi import APIRouter, Body, Path, Response
from fastapi.responses import JSONResponse
from pydantic import Field, with_config

from app.api.dependencies import WRITE_CHECKS, ServiceDep
from app.api.fields import (
    FORBID_EXTRA,
    ID,
    LABEL,
    LABELS,
    Id,
    Parsed,
    in_shop_zone,
    optional,
    records,
)
from app.api.openapi import answers
from app.api.routes.writes import ONE_ACCEPTED, Accepted, accept
from app.api.routing import ApiRoute
from app.domain.errors import Invalid, NotFound
from app.domain.products import (
    LONGEST_HTML,
    LONGEST_SOURCE,
    LONGEST_TITLE,
    LONGEST_URL,
    ProductChange,
    ProductDeletion,
    parse_attributes,
    parse_field,
    trimmed_text,
)
from app.domain.values import as_list, as_rfc3339, parse_bound, parse_time
from app.store.reads.catalogue import read_product

router = APIRouter(prefix="/v1", tags=["Products"], route_class=ApiRoute, dependencies=WRITE_CHECKS)
_EXAMPLE = {
    "product_id": "example-mug",
    "title": "Example mug",
    "categories": ["Kitchen > Tea"],
    "price": 2.95,
}
_EXAMPLES = [
    _EXAMPLE,
    _EXAMPLE | {"product_id": "example-teapot", "title": "Example teapot", "price": 19},
]
_ATTRIBUTE = {"anyOf": [LABEL, {"type": "number"}, LABELS, {"type": "null"}]}
_TIME: dict[str, Any] = {"type": ["string", "integer", "null"]}
_YEAR_10000 = 253_402_300_800


def _field(name: str, **schema: Any) -> Parsed:
    def parse(value: Any) -> Any:
        # WordPress answers false for a missing picture or link.
        if value is False and name != "available":
            value = None
        return parse_field(name, as_list(value) if isinstance(value, dict) else value)

    if schema["type"] in ("string", "number"):
        schema["type"] = [schema["type"], "null"]
    return Parsed(parse, **schema)


def _sale_bound(is_end: bool) -> Parsed:
    def parse(value: Any, zone: tzinfo) -> int | None:
        seconds = parse_bound(value, zone)
        if seconds is None:
            return None
        if seconds >= _YEAR_10000:
            raise Invalid("is after the year 9999; give seconds rather than milliseconds")
        # A sale that ends on a date runs until the next day begins.
        if is_end and (last_second := parse_bound(value, zone, "23:59:59")) != seconds:
            return min((last_second or 0) + 1, _YEAR_10000 - 1)
        return seconds

    return Parsed(in_shop_zone(parse), **_TIME)


@with_config(FORBID_EXTRA)
class ProductFields(TypedDict, total=False):
    product_id: Required[Id]
    title: Annotated[str | None, _field("title", type="string", maxLength=LONGEST_TITLE)]
    categories: Annotated[
        list[str], _field("categories", **LABELS), Field(description="`A > B` is B inside A.")
    ]
    tags: Annotated[list[str], _field("tags", **LABELS)]
    brand: Annotated[str | None, _field("brand", **LABEL)]
    price: Annotated[
        float | None,
        _field("price", type="number", minimum=0),
        Field(description="The regular price. Sent without `sale_price`, it ends any sale."),
    ]
    sale_price: Annotated[
        float | None,
        _field("sale_price", type="number", minimum=0),
        Field(description="Replaces a higher `price` while the sale runs."),
    ]
    sale_starts_at: Annotated[int | None, _sale_bound(is_end=False)]
    sale_ends_at: Annotated[
        int | None, _sale_bound(is_end=True), Field(description="A date includes that whole day.")
    ]
    url: Annotated[str | None, _field("url", type="string", maxLength=LONGEST_URL)]
    image_url: Annotated[str | None, _field("image_url", type="string", maxLength=LONGEST_URL)]
    sku: Annotated[str | None, _field("sku", **ID)]
    parent_id: Annotated[
        str | None,
        _field("parent_id", **ID),
        Field(description="Makes this a variant. Lists hold parents."),
    ]
    available: Annotated[
        bool, _field("available", type="boolean"), Field(description="False hides it from lists.")
    ]
    boost: Annotated[
        float,
        _field("boost", type="number", minimum=0),
        Field(description="2 doubles its odds in a ranking."),
    ]
    description: Annotated[
        str | None,
        _field("description", type="string", maxLength=LONGEST_HTML),
        Field(description="Used to find similar products. HTML is dropped."),
    ]
    created_at: Annotated[
        int | None,
        Parsed(in_shop_zone(parse_time), **_TIME),
        Field(description="By default, when it was first sent, except in a first load."),
    ]
    attributes: Annotated[
        dict[str, Any],
        Parsed(parse_attributes, type="object", additionalProperties=_ATTRIBUTE),
        Field(description="Such as size, colour or margin, for filters and rules. Merged by name."),
    ]


class SentProduct(ProductFields, total=False):
    source: Annotated[
        str | None,
        Parsed(optional(trimmed_text(LONGEST_SOURCE)), type="string", maxLength=LONGEST_SOURCE),
        Field(description="Names the sender. Its `attributes` replace all that it set before."),
    ]


Products = Annotated[list[SentProduct], Field(fail_fast=True), records()]


@router.post(
    "/products", summary="Add or change products", responses=answers({"accepted": len(_EXAMPLES)})
)
async def post_products(
    service: ServiceDep, body: Annotated[Products, Body(examples=[_EXAMPLES])]
) -> Accepted:
    """
    One product or a list. The given fields are set and the rest are kept; null clears a field.
    """
    entries: list[Any] = body
    changes = [
        ProductChange(fields.pop("product_id"), fields, source=fields.pop("source", None))
        for fields in entries
    ]
    return await accept(service, changes)


@router.get(
    "/products/{product_id:id}",
    summary="A product's fields",
    response_model=ProductFields,
    responses=answers(_EXAMPLE),
)
async def get_product(
    service: ServiceDep, product_id: Annotated[Id, Path(examples=["example-mug"])]
) -> Response:
    product = await service.ask(read_product, product_id)
    if product is None or product.deleted:
        raise NotFound("the catalogue has no product with this id")
    fields = msgspec.structs.asdict(product)
    del fields["deleted"], fields["attribute_sources"], fields["is_missing"]
    for name in "created_at", "sale_starts_at", "sale_ends_at":
        fields[name] = fields[name] and as_rfc3339(fields[name])
    return JSONResponse(fields)


@router.delete(
    "/products/{product_id:id}", summary="Delete a product", responses=answers(ONE_ACCEPTED)
)
async def delete_product(
    service: ServiceDep, product_id: Annotated[Id, Path(examples=["example-pan"])]
) -> Accepted:
    """It is never listed again, whatever events or files arrive, until it is posted anew."""
    return await accept(service, [ProductDeletion(product_id)])
