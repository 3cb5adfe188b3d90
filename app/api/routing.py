"""The route class of every call. It checks the key first, and reads requests as PHP sends them."""

import inspect
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from typing import Any
from urllib.parse import unquote_to_bytes

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import TypeAdapter, ValidationError
from starlette.convertors import PathConvertor, register_url_convertor

from app.api.decoding import PhpRequest, parse_query
from app.api.dependencies import RequireKey, check_shop_token, get_settings
from app.api.fields import Parameters, current_settings
from app.domain.errors import Invalid
from app.domain.keys import Scope

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class IdConvertor(PathConvertor):
    """`{name:id}` ends a path, and may hold any character, slashes and line breaks included."""

    regex = "(?s:.+)"


register_url_convertor("id", IdConvertor())


class ApiRoute(APIRoute):
    """A route takes its query parameters as one model named `query`, and its body as `body`."""

    @property
    def key_check(self) -> RequireKey | None:
        calls = (each.dependency for each in self.dependencies)
        return next((call for call in calls if isinstance(call, RequireKey)), None)

    def get_route_handler(self) -> Handler:
        fastapi_handler, key_check = super().get_route_handler(), self.key_check
        endpoint: Callable[..., Awaitable[Response]] = self.endpoint
        signature = inspect.signature(endpoint)
        types = {name: each.annotation for name, each in signature.parameters.items()}
        query_type = TypeAdapter[Any](types.get("query", Parameters))
        body_type = TypeAdapter[Any](types.get("body", Any))
        # FastAPI takes as long to fill in a route's arguments as we take to make a list. A route
        # that needs only what we have read, and that makes its own response, is called with that.
        is_direct = (
            types.keys() in ({"request", "query"}, {"request", "body"})
            and signature.return_annotation is Response
            and len(self.dependencies) == 1
        )
        is_write = key_check and key_check.needed >= Scope.WRITE and self.methods != {"GET"}

        async def handle(request: Request) -> Response:
            current_settings.set(await get_settings(request))
            if key_check:
                # FastAPI reads the body before it runs dependencies, and a stranger's is not read.
                await key_check(request)
                if is_write:
                    await check_shop_token(request)
                query = _validate(query_type, parse_query(request.scope["query_string"]), "query")
                if is_direct and "query" in types:
                    return await endpoint(request=request, query=query)
            _check_path(request)
            request = PhpRequest(request.scope, request.receive)
            if self.body_field:
                await request.read_json()
                if is_direct and (value := await request.json()) is not None:
                    return await endpoint(request=request, body=_validate(body_type, value, "body"))
            return await fastapi_handler(request)

        return handle


def api_routes(app: FastAPI) -> Iterator[ApiRoute]:
    for context in iter_route_contexts(app.routes):
        if isinstance(context.original_route, ApiRoute):
            yield context.original_route


def _validate(adapter: TypeAdapter[Any], value: Any, source: str) -> Any:
    try:
        return adapter.validate_python(value, from_attributes=True)
    except ValidationError as error:
        faults = [{**each, "loc": (source, *each["loc"])} for each in error.errors()]
        raise RequestValidationError(faults) from None


def _check_path(request: Request) -> None:
    """The server turns bytes that are not UTF-8 into U+FFFD, which would make two ids one."""
    for name in request.path_params:
        try:
            unquote_to_bytes(request.scope["raw_path"]).decode()
        except UnicodeDecodeError:
            raise Invalid("is not UTF-8", name) from None
