"""What each list takes, in a query or in a batch."""

from typing import Annotated, Literal, Required

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from app.api.decoding import as_object
from app.api.fields import (
    CLOSED,
    ID,
    Amount,
    Id,
    Ids,
    MaybeId,
    Names,
    Read,
    SomeIds,
    choice,
    flag,
    optional,
    records,
    whole,
)
from app.domain.attribution import LONGEST_PLACEMENT, parse_placement
from app.domain.values import parse_id

MOST_K = 200
MOST_OFFSET = 1_000
MOST_LISTS = 20


def _about(description: str, *examples: object) -> object:
    return Field(description=description, examples=list(examples) or None)


class Common(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    k: Annotated[int, whole(1, MOST_K, 10), _about("How many products.")]
    offset: Annotated[int, whole(0, MOST_OFFSET, 0), _about("How many to skip, for paging.")]
    category: Annotated[Names, _about("In any of these. `A` matches `A > B` too.")]
    exclude_category: Annotated[Names, _about("In none of these.")]
    brand: Annotated[Names, _about("Of any of these brands.")]
    tag: Annotated[Names, _about("With any of these tags.")]
    min_price: Annotated[Amount, _about("A product with no price fails a price filter.")]
    max_price: Amount
    exclude: Annotated[Ids, _about("Never these products.")]
    only: Annotated[Ids, _about("Rank just these products.")]
    max_per_category: Annotated[int | None, whole(1, MOST_K), _about("For variety.")]
    fallback: Annotated[bool, flag(True), _about("Pad a short list with alike and popular ones.")]
    placement: Annotated[
        str | None,
        Read(optional(parse_placement), type="string", maxLength=LONGEST_PLACEMENT),
        _about("A label for reports, such as `home`. By default, the list's name."),
    ]
    details: Annotated[bool, flag(False), _about("Add the title, price, URL and image.")]


class Recommendations(Common, total=False):
    user_id: Annotated[MaybeId, _about("A customer or a guest.", "42")]
    product_id: Annotated[Ids, _about("The products on the page or in the cart.")]
    include_purchased: Annotated[
        bool | None, flag(), _about("Allow products bought or rated. By default, the setting.")
    ]
    by: Annotated[str, choice("likelihood", "rating")]


class Similar(Common, total=False):
    product_id: Required[
        Annotated[
            tuple[str],
            Read(lambda value: (parse_id(value),), **ID),
            _about("The product on the page.", "17"),
        ]
    ]
    metric: Annotated[str, choice("cosine", "euclidean")]


class BoughtTogether(Common):
    product_id: Annotated[SomeIds, _about("One product, or the whole cart.", ["17"])]


class Popular(Common, total=False):
    by: Annotated[str, choice("trending", "sales", "rating")]


class BuyAgain(Common):
    user_id: Annotated[Id, _about("A customer or a guest.", "42")]


class PredictedRatings(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    user_id: Annotated[MaybeId, _about("A customer or a guest.", "42")]
    product_id: Required[Annotated[SomeIds, _about("The products to rate.", ["17"])]]


class BatchRecommendations(Recommendations):
    list: Literal["recommendations"]


class BatchSimilar(Similar):
    list: Literal["similar"]


class BatchBoughtTogether(BoughtTogether):
    list: Literal["bought-together"]


class BatchPopular(Popular):
    list: Literal["popular"]


class BatchBuyAgain(BuyAgain):
    list: Literal["buy-again"]


AnyList = Annotated[
    BatchRecommendations | BatchSimilar | BatchBoughtTogether | BatchPopular | BatchBuyAgain,
    Field(discriminator="list"),
]


class Page(TypedDict, total=False):
    __pydantic_config__ = CLOSED  # type: ignore[misc]

    lists: Required[Annotated[list[AnyList], Field(max_length=MOST_LISTS), records(MOST_LISTS)]]
    distinct: Annotated[bool, flag(False), _about("Show no product twice; earlier lists win.")]


Batch = Annotated[Page, BeforeValidator(as_object)]
