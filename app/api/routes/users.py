"""The calls about one shopper: interests, logins and privacy requests."""

from typing import Annotated, Any, NotRequired, TypedDict

from fastapi import APIRouter, Body, Path
from pydantic import with_config

from app.api.dependencies import WRITE_CHECKS, ServiceDep
from app.api.fields import FORBID_EXTRA, OBJECT, Id, LabelList
from app.api.openapi import answers
from app.api.routes.writes import ONE_ACCEPTED, Accepted, accept
from app.api.routing import ApiRoute
from app.domain.errors import NotFound
from app.domain.events import Event
from app.domain.users import Erasure, Interests, Merge
from app.domain.values import as_rfc3339
from app.store.reads.addresses import read_email_hashes
from app.store.reads.histories import read_user

router = APIRouter(prefix="/v1", tags=["Users"], route_class=ApiRoute, dependencies=WRITE_CHECKS)
Login = TypedDict("Login", {"from": Id, "into": Id})
with_config(FORBID_EXTRA)(Login)


@with_config(FORBID_EXTRA)
class UserFields(TypedDict, total=False):
    interests: LabelList


class HeldEvent(TypedDict):
    product_id: str
    type: str
    timestamp: str | None
    rating: NotRequired[float]
    quantity: NotRequired[float]
    price: NotRequired[float]
    currency: NotRequired[str]
    order_id: NotRequired[str]
    event_id: NotRequired[str]
    recommendation_id: NotRequired[str]


class HeldUser(TypedDict):
    user_id: str
    interests: list[str]
    email_hashes: NotRequired[list[str]]
    events: list[HeldEvent]


UserId = Annotated[Id, Path(examples=["example-ada"])]
_INTERESTS = {"interests": ["Kitchen"]}
_VIEW = {"product_id": "example-mug", "type": "view", "timestamp": "2026-03-01T14:00:00Z"}
_LOGIN = {"from": "example-guest", "into": "example-ada"}


@router.put(
    "/users/{user_id:id}", summary="Set a shopper's interests", responses=answers(ONE_ACCEPTED)
)
async def put_user(
    service: ServiceDep,
    user_id: UserId,
    body: Annotated[UserFields, OBJECT, Body(examples=[_INTERESTS])],
) -> Accepted:
    """Categories or tags that they chose. They replace the earlier choice."""
    if not body:
        return {"accepted": 1}
    return await accept(service, [Interests(user_id, body["interests"])])


@router.get(
    "/users/{user_id:id}",
    summary="Everything held on a shopper",
    response_model=HeldUser,
    responses=answers({"user_id": "example-ada", **_INTERESTS, "events": [_VIEW]}),
)
async def get_user(service: ServiceDep, user_id: UserId) -> dict[str, Any]:
    """A merged id answers for the customer that it now means, and an address for its guest."""
    user = await service.ask(read_user, user_id)
    hashes = await service.ask(read_email_hashes, user.user_id)
    if user.is_empty and not hashes:
        raise NotFound("nothing is held on this user")
    events = list(map(_held, user.events))
    held = {"user_id": user.user_id, "interests": user.interests, "events": events}
    return held | {"email_hashes": hashes} if hashes else held


@router.delete("/users/{user_id:id}", summary="Erase a shopper", responses=answers(ONE_ACCEPTED))
async def erase_user(
    service: ServiceDep, user_id: Annotated[Id, Path(examples=["example-cleo"])]
) -> Accepted:
    """
    Everything goes, with every id merged into them. An e-mail address also means its guest. From
    then on, whatever is dated before the erasure is ignored, and later activity counts.
    """
    return await accept(service, [Erasure(user_id)])


@router.post("/merges", summary="A guest logged in", responses=answers(ONE_ACCEPTED, 409))
async def merge(
    service: ServiceDep, body: Annotated[Login, OBJECT, Body(examples=[_LOGIN])]
) -> Accepted:
    """From now on `from` means `into`. Merging an id into a second customer is a 409."""
    return await accept(service, [Merge(body["from"], body["into"])])


def _held(event: Event) -> dict[str, Any]:
    held: dict[str, Any] = {
        "product_id": event.product_id,
        "type": event.kind.label,
        "timestamp": None if event.at is None else as_rfc3339(event.at),
    }
    for name in sorted(HeldEvent.__optional_keys__):
        if (value := getattr(event, name)) is not None:
            held[name] = value
    return held
