"""What each list takes, in a query or in a batch."""

from functools import reduce
from operator import or_
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, Field, create_model

from app.api.fields import (
    FLAG,
    FORBID_EXTRA,
    ID,
    OBJECT,
    Amount,
    Id,
    Ids,
    Names,
    OneOrMoreIds,
    OptionalId,
    Parameters,
    Parsed,
    choice,
    optional,
    parse_each,
    records,
    repeated,
    whole_number,
)
from app.domain.attribution import LONGEST_PLACEMENT, parse_placement
from app.domain.filters import LONGEST_CONDITION, MOST_DAYS, MOST_VALUES, parse_attribute_condition
from app.domain.values import as_list, parse_id, parse_text

MOST_K = 200
MOST_OFFSET = 1_000
MOST_LISTS = 20


def _field(description: str, *examples: object) -> Any:
    return Field(description=description, examples=list(examples) or None)


def _parse_condition(value: object) -> str:
    parse_attribute_condition(text := parse_text(value, LONGEST_CONDITION))
    return text


def _parse_only(value: object) -> tuple[str, ...] | None:
    """An empty JSON list matches nothing, while an empty parameter counts as omitted."""
    return parse_each(parse_id, value) or (None if as_list(value) else ())


Conditions = Annotated[tuple[str, ...], repeated(_parse_condition, {"type": "string"})]
_USER = _field("A customer or a guest.", "example-ada")


class FilterParameters(Parameters):
    """A product must meet every filter that is given, and one value of a filter is enough."""

    category: Annotated[Names, _field("In any of these. `A` matches `A > B` too.")] = ()
    exclude_category: Annotated[Names, _field("In none of these.")] = ()
    brand: Annotated[Names, _field("Of any of these brands.")] = ()
    tag: Annotated[Names, _field("With any of these tags.")] = ()
    exclude_tag: Annotated[Names, _field("With none of these tags.")] = ()
    attribute: Annotated[
        Conditions,
        _field(
            "`size:M`, a range such as `margin:0.3..`, or `size:` for no size. "
            "One variant must meet every name."
        ),
    ] = ()
    exclude_attribute: Annotated[Conditions, _field("That variant has none of these.")] = ()
    min_price: Annotated[Amount, _field("A product with no price fails a price filter.")] = None
    max_price: Amount = None
    newer_than: Annotated[
        int | None,
        whole_number(1, MOST_DAYS),
        _field("Created at most this many days ago. A product with no `created_at` fails."),
    ] = None
    exclude: Annotated[Ids, _field("Never these products.")] = ()
    only: Annotated[
        tuple[str, ...] | None,
        Parsed(_parse_only, type="array", items=ID, maxItems=MOST_VALUES),
        _field("Just these products. In JSON, `[]` matches nothing."),
    ] = None


class ListParameters(Parameters):
    """What every list takes. A parameter is copied to the `ListQuery` field of the same name."""

    name: ClassVar[str]
    """The list's key in `app.serving.lists.LISTS`."""

    placement: Annotated[
        str | None,
        Parsed(optional(parse_placement), type="string", maxLength=LONGEST_PLACEMENT),
        _field("A label for reports and rules, such as `home`. By default, the list's name."),
    ] = None
    details: Annotated[bool, FLAG, _field("Add the title, price, URL and image.")] = False
    variety: Annotated[
        bool, FLAG, _field("Mind the products' kinds and audiences, in the lists that do.")
    ] = True
    against: Annotated[
        Ids, _field("The products that your shop would have shown, in order, to compare with.")
    ] = ()
    visitor_id: Annotated[
        OptionalId, _field("Decides the group while an experiment runs. By default, `user_id`.")
    ] = None

    @property
    def user(self) -> str | None:
        """The shopper's id, in a list that takes one."""
        return vars(self).get("user_id")


class FilteredList(FilterParameters, ListParameters):
    k: Annotated[int, whole_number(1, MOST_K), _field("How many products.")] = 10
    offset: Annotated[
        int, whole_number(0, MOST_OFFSET), _field("How many to skip, for paging.")
    ] = 0
    max_per_category: Annotated[
        int | None, whole_number(1, MOST_K), _field("At most so many products of one category.")
    ] = None
    fallback: Annotated[bool, FLAG, _field("Pad a short list with alike and popular ones.")] = True


class Recommendations(FilteredList):
    name = "recommendations"

    user_id: Annotated[OptionalId, _USER] = None
    product_id: Annotated[Ids, _field("The products on the page or in the cart.")] = ()
    include_purchased: Annotated[
        bool | None, FLAG, _field("Allow products bought or rated. By default, the setting.")
    ] = None
    by: Annotated[str, choice("likelihood", "rating")] = "likelihood"


class Similar(FilteredList):
    name = "similar"

    product_id: Annotated[
        tuple[str],
        Parsed(lambda value: (parse_id(value),), **ID),
        _field("The product on the page.", "example-mug"),
    ]
    metric: Annotated[str, choice("cosine", "euclidean")] = "cosine"


class BoughtTogether(FilteredList):
    name = "bought-together"

    product_id: Annotated[OneOrMoreIds, _field("One product, or the whole cart.", ["example-mug"])]


class Popular(FilteredList):
    name = "popular"

    by: Annotated[str, choice("trending", "sales", "rating", "newest")] = "trending"


class BuyAgain(FilteredList):
    name = "buy-again"

    user_id: Annotated[Id, _USER]


class RecentlyViewed(FilteredList):
    name = "recently-viewed"

    user_id: Annotated[Id, _USER]
    product_id: Annotated[Ids, _field("The product on the page, which is left out.")] = ()


class Rerank(ListParameters):
    name = "rerank"

    user_id: Annotated[OptionalId, _USER] = None
    only: Annotated[Ids, _field("The products to order.", ["example-mug", "example-teapot"])]
    max_drop: Annotated[
        int | None,
        whole_number(0, MOST_VALUES),
        _field("No product ends more than this many places below its place in `only`."),
    ] = None


class ProductsToRate(Parameters):
    user_id: Annotated[OptionalId, _USER] = None
    product_id: Annotated[OneOrMoreIds, _field("The products to rate.", ["example-mug"])]


def _batch_entry(model: type[ListParameters]) -> type[ListParameters]:
    """In a batch, each list above takes one more field, `list`, which holds its name."""
    name: Any = Literal[model.name]
    return create_model(f"Batch{model.__name__}", __base__=model, list=name)


LISTS_WITH_A_PAGE = {
    model.name for model in FilteredList.__subclasses__() if "product_id" in model.model_fields
}

if TYPE_CHECKING:
    BatchEntry = ListParameters
else:
    _ENTRIES = [_batch_entry(model) for model in (*FilteredList.__subclasses__(), Rerank)]
    BatchEntry = Annotated[reduce(or_, _ENTRIES), Field(discriminator="list")]


class PageLists(BaseModel):
    model_config = FORBID_EXTRA

    lists: Annotated[list[BatchEntry], Field(max_length=MOST_LISTS), records(MOST_LISTS)]
    distinct: Annotated[bool, FLAG, _field("Show no product twice; earlier lists win.")] = False


BatchBody = Annotated[PageLists, OBJECT]
