"""What routes depend on: the running service, the settings, and the checks of a request."""

from typing import Annotated, Any
from urllib.parse import unquote_to_bytes

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyHeader
from pydantic import TypeAdapter

from app.api.decoding import parse_query
from app.api.fields import Parameters, validate
from app.api.hosting.host import Host
from app.api.hosting.open_shop import OpenShop
from app.domain.errors import Invalid
from app.domain.keys import Holder, Scope
from app.runtime.service import Service
from app.settings import Settings
from app.store.connected_shop import read_connected_shop

_NO_PARAMETERS = TypeAdapter(Parameters)


def shop_of(request: Request) -> OpenShop:
    shop: OpenShop = request.scope["shop"]
    return shop


async def get_service(request: Request) -> Service:
    return shop_of(request).service


async def get_settings(request: Request) -> Settings:
    return shop_of(request).settings


async def get_host(request: Request) -> Host:
    """For the operator's call and page, which a hosted shop does not have."""
    if shop_of(request).name:
        raise HTTPException(404)
    host: Host = request.app.state.host
    return host


HostDep = Annotated[Host, Depends(get_host)]
ServiceDep = Annotated[Service, Depends(get_service)]
SettingsDep = Annotated[Settings, Depends(get_settings)]


async def key_holder(request: Request) -> Holder | None:
    """None without a known key. The key is looked up once, and kept as `request.auth`."""
    if "auth" not in request.scope:
        service = await get_service(request)
        request.scope["auth"] = service.keyring.holder_of(_presented_key(request))
    holder: Holder | None = request.auth
    return holder


def _presented_key(request: Request) -> bytes:
    """From the raw headers, because a key is compared as the bytes that were sent."""
    headers: dict[bytes, bytes] = dict(request.scope["headers"])
    if key := headers.get(b"x-api-key"):
        return key
    scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
    return credentials.strip() if scheme.lower() == b"bearer" else b""


class RequireKey(APIKeyHeader):
    """Refuses a request unless `X-API-Key` or `Authorization: Bearer` has a key that covers one
    of these scopes."""

    def __init__(self, *needed: Scope) -> None:
        super().__init__(name="X-API-Key", scheme_name="key")
        self.needed = needed
        self._admitted = [each for each in Scope if any(map(each.covers, needed))]

    async def admits(self, request: Request) -> bool:
        holder = await key_holder(request)
        return holder is not None and holder.scope in self._admitted

    async def __call__(self, request: Request) -> None:  # type: ignore[override]
        if await self.admits(request):
            return
        if holder := await key_holder(request):
            needed = self.needed[0]
            command = "alsobought" if needed is Scope.OPERATOR else shop_of(request).command
            raise HTTPException(
                403,
                f"this key's scope is {holder.scope.value}; make one with "
                f"`{command} keys create --scope {needed.value}`",
            )
        has_key = _presented_key(request)
        advice = (
            "this key is unknown or revoked" if has_key else "send a key in the X-API-Key header"
        )
        raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


async def check_shop_token(request: Request) -> None:
    """Refuses a write from a copy of the connected shop.

    A plugin that is replacing its token sends both the old and the new one, with a space between.
    """
    presented = request.headers.get("x-shop-token")
    if presented is not None and request.method not in ("GET", "HEAD"):
        connected = await (await get_service(request)).ask(read_connected_shop)
        if connected.token not in presented.split():
            raise HTTPException(412, "this shop is not the connected one; see its settings page")


async def check_url(request: Request) -> None:
    """Refuses two mistakes that FastAPI lets through."""
    # FastAPI ignores the query of a route that declares no parameters.
    query = request.scope["query_string"]
    if query and not request.scope["route"].dependant.query_params:
        validate(_NO_PARAMETERS, parse_query(query), "query")
    # The server turns bytes that are not UTF-8 into U+FFFD, which would make two ids one.
    for name in request.path_params:
        try:
            unquote_to_bytes(request.scope["raw_path"]).decode()
        except UnicodeDecodeError:
            raise Invalid("is not UTF-8", name) from None


def _checks(key: RequireKey, *more: Any) -> list[Any]:
    return [Depends(check) for check in (key, *more, check_url)]


ANY_KEY_CHECKS = _checks(RequireKey(Scope.READ, Scope.VIEWER))
READ_CHECKS = _checks(RequireKey(Scope.READ))
WRITE_CHECKS = _checks(RequireKey(Scope.WRITE), check_shop_token)
EARNINGS_CHECKS = _checks(RequireKey(Scope.WRITE, Scope.VIEWER))
VIEWER_CHECKS = _checks(RequireKey(Scope.VIEWER))
MERCHANDISER_CHECKS = _checks(RequireKey(Scope.MERCHANDISER), check_shop_token)
ADMIN_CHECKS = _checks(RequireKey(Scope.ADMIN), check_shop_token)
OPERATOR_CHECKS = _checks(RequireKey(Scope.OPERATOR))
