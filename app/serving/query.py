"""What a list is asked, and what it answers."""

from msgspec import Struct

from app.domain.filters import Filter


class ListQuery(Filter, frozen=True, gc=False):
    """Everything but the shopper. The fields are named as the HTTP parameters are."""

    list: str
    """A key of `lists.LISTS`."""
    product_id: tuple[str, ...] = ()
    by: str = ""
    """Empty for the list's usual order."""
    metric: str = "cosine"
    include_purchased: bool = False
    k: int = 10
    offset: int = 0
    max_per_category: int | None = None
    fallback: bool = True
    variety: bool = True
    details: bool = False
    placement: str | None = None
    """None stands for the list's name."""
    max_drop: int | None = None
    """Only for a list that reorders `only`."""


class Listed(Struct, gc=False):
    product_id: str
    score: float
    reason: str
    because_of: str | None


class Detailed(Listed, gc=False):
    title: str | None
    price: float | None
    url: str | None
    image_url: str | None
