"""The calls that keep the catalogue."""

from typing import Annotated, Any, Required

import msgspec
from pydantic import Field
from typing_extensions import TypedDict

from app.api.calls import Calls, Context
from app.api.decoding import as_list
from app.api.fields import CLOSED, ID, LABEL, LABELS, Id, Read, records
from app.api.writes import ONE, Accepted, accept
from app.domain.errors import NotFound
from app.domain.keys import Scope
from app.domain.products import (
    LONGEST_TITLE,
    LONGEST_URL,
    ProductChange,
    ProductDeletion,
    parse_field,
)

calls = Calls("Products")
_EXAMPLE = {
    "product_id": "17",
    "title": "Copper pan",
    "categories": ["Kitchen > Pans"],
    "price": 39,
}


def _field(name: str, **schema: Any) -> Read:
    def parse(value: Any) -> Any:
        # WordPress answers false for a missing picture or link.
        if value is False and name != "available":
            value = None
        return parse_field(name, as_list(value) if isinstance(value, dict) else value)

    if schema["type"] in ("string", "number"):
        schema["type"] = [schema["type"], "null"]
    return Read(parse, **schema)


class ProductFields(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    product_id: Required[Id]
    title: Annotated[str | None, _field("title", type="string", maxLength=LONGEST_TITLE)]
    categories: Annotated[
        list[str], _field("categories", **LABELS), Field(description="`A > B` is B inside A.")
    ]
    tags: Annotated[list[str], _field("tags", **LABELS)]
    brand: Annotated[str | None, _field("brand", **LABEL)]
    price: Annotated[float | None, _field("price", type="number", minimum=0)]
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


@calls.add("POST /v1/products", Scope.WRITE, Accepted, ONE, body_example=[_EXAMPLE])
async def post_products(
    context: Context, body: Annotated[list[ProductFields], Field(fail_fast=True), records()]
) -> Accepted:
    """Add or change products

    One product or a list. The given fields are set and the rest are kept; null clears a field.
    """
    entries: list[Any] = body
    changes = [ProductChange(fields.pop("product_id"), fields) for fields in entries]
    return await accept(context, changes, len(changes))


@calls.add("GET /v1/products/{product_id}", Scope.WRITE, ProductFields, _EXAMPLE, errors=(404,))
async def get_product(context: Context, product_id: str) -> dict[str, Any]:
    """A product's fields"""
    catalogue = context.service.follower.memory.shop.catalogue
    slot = catalogue.slots.get(product_id)
    product = None if slot is None else catalogue.products[slot]
    if product is None or product.deleted:
        raise NotFound("the catalogue has no product with this id")
    return {k: v for k, v in msgspec.structs.asdict(product).items() if k != "deleted"}


@calls.add("DELETE /v1/products/{product_id}", Scope.WRITE, Accepted, ONE)
async def delete_product(context: Context, product_id: str) -> Accepted:
    """Delete a product

    It is never listed again, whatever events arrive, until it is posted anew.
    """
    return await accept(context, [ProductDeletion(product_id)])
