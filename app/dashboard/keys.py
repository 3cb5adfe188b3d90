"""The Keys page, where an admin gives each person a key of their own and takes it back."""

from contextlib import suppress

from fastapi import Request, Response

from app.api.dependencies import ServiceDep
from app.dashboard.access import HolderDep, read_form
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.domain.errors import Invalid, NotFound
from app.domain.keys import LONGEST_NAME, Scope, parse_key_name
from app.runtime.service import Service
from app.store.keys import StoredKey, create_key, read_keys, revoke_key

OFFERED = {
    "viewer": "Reads the Overview, the reports and the experiments.",
    "merchandiser": "Also changes rules and explores products. Sees no customer.",
    "admin": "May do everything in this shop, which includes reading and erasing customers.",
    "write": "Is for your shop’s plugin. It sends orders and gets lists, and cannot sign in here.",
}

router = page_router(Scope.ADMIN)


@router.get("/keys")
async def keys_page(request: Request, service: ServiceDep) -> Response:
    return await _page(request, service)


@router.post("/keys")
async def make_key(request: Request, service: ServiceDep) -> Response:
    """A name is taken only once, so that a second click or a reload makes no second key."""
    form = await read_form(request)
    name, scope = form.get("name", ""), form.get("scope", "")
    if scope not in OFFERED:
        raise Invalid(f"must be one of {', '.join(OFFERED)}", "scope")

    def has_the_name(stored: StoredKey) -> bool:
        return _is_the_shops(stored) and stored.name.casefold() == name.casefold()

    try:
        if not (name := parse_key_name(name)):
            raise Invalid("is needed, since changes are shown under it")
        if not (key := await service.change(create_key, Scope(scope), name, has_the_name)):
            raise Invalid("has a key already. If that is lost, revoke it and make another")
    except Invalid as error:
        return await _page(request, service, 422, name=name, scope=scope, error=error.message)
    return await _page(request, service, made=(name, scope, key))


@router.post("/keys/revoke")
async def revoke(request: Request, service: ServiceDep, holder: HolderDep) -> Response:
    key_id = (await read_form(request)).get("id")
    if key_id == holder.key_id:
        raise Invalid("you are signed in with this key, so another admin must revoke it")
    if any(key_id == each.id for each in await _shops_keys(service)):
        with suppress(NotFound):
            await service.change(revoke_key, key_id)
    return redirect(request, "/keys")


async def _page(request: Request, service: Service, status: int = 200, **shown: object) -> Response:
    values = {"name": "", "scope": "viewer", "error": None, "made": None} | shown
    values |= {"keys": await _shops_keys(service), "offered": OFFERED, "longest": LONGEST_NAME}
    return await render(request, Page("keys", values), status)


async def _shops_keys(service: Service) -> list[StoredKey]:
    return list(filter(_is_the_shops, await service.ask(read_keys)))


def _is_the_shops(key: StoredKey) -> bool:
    """An operator's key is the installation's, so the main shop's admin cannot see or revoke it."""
    return key.scope != Scope.OPERATOR.value
