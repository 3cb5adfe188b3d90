"""What routes depend on: the running service, the settings and a key of the right scope."""

import base64
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyHeader

from app.domain.keys import Scope
from app.runtime.service import Service
from app.settings import Settings
from app.store.connected_shop import read_connected_shop


async def get_service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def get_settings(request: Request) -> Settings:
    settings: Settings = request.app.state.settings
    return settings


ServiceDep = Annotated[Service, Depends(get_service)]
SettingsDep = Annotated[Settings, Depends(get_settings)]


class RequireKey(APIKeyHeader):
    """Refuses a request whose key lacks the scope, and otherwise gives the key's own scope.

    The key is in `X-API-Key` or `Authorization: Bearer`. HTTP Basic is for pages only: a browser
    sends it unasked, so with it another site could make the owner's browser call the API.
    """

    def __init__(self, needed: Scope, *, allow_basic: bool = False) -> None:
        super().__init__(name="X-API-Key", scheme_name="key")
        self.needed, self._allow_basic = needed, allow_basic

    async def __call__(self, request: Request) -> Scope:  # type: ignore[override]
        key = self._presented_key(request)
        service = await get_service(request)
        scope = service.keyring.scope_of(key)
        if scope is None:
            advice = (
                "this key is unknown or revoked" if key else "send a key in the X-API-Key header"
            )
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        if scope < self.needed:
            raise HTTPException(
                403,
                f"this key's scope is {scope.label}; make one with "
                f"`alsobought keys create --scope {self.needed.label}`",
            )
        return scope

    def _presented_key(self, request: Request) -> bytes:
        headers: dict[bytes, bytes] = dict(request.scope["headers"])
        if key := headers.get(b"x-api-key"):
            return key
        scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
        if scheme.lower() == b"bearer":
            return credentials.strip()
        if scheme.lower() == b"basic" and self._allow_basic:
            with suppress(ValueError):
                name, _, password = base64.b64decode(credentials).partition(b":")
                return password or name
        return b""


async def check_shop_token(request: Request) -> None:
    """Refuses a write from a copy of the connected shop.

    A plugin that is replacing its token sends both the old and the new one, with a space between.
    """
    if (presented := request.headers.get("x-shop-token")) is not None:
        connected = await (await get_service(request)).ask(read_connected_shop)
        if connected.token not in presented.split():
            raise HTTPException(412, "this shop is not the connected one; see its settings page")


READ_KEY = Depends(RequireKey(Scope.READ))
WRITE_KEY = Depends(RequireKey(Scope.WRITE))
ADMIN_KEY = Depends(RequireKey(Scope.ADMIN))
