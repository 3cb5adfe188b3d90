"""The API's two route classes: plain FastAPI, and a faster one for the calls of a shop's pages."""

import inspect
from collections.abc import Callable, Coroutine, Iterator, Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.routing import APIRoute, iter_route_contexts
from pydantic import TypeAdapter
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.types import ASGIApp, Receive, Scope, Send

from app.api.decoding import PhpRequest, parse_query, read_json
from app.api.dependencies import RequireKey, ServiceDep, get_service, get_settings
from app.api.fields import current_settings, validate

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class IdConvertor(PathConvertor):
    """`{name:id}` ends a path, and may hold any character, slashes and line breaks included."""

    regex = "(?s:.+)"


register_url_convertor("id", IdConvertor())


class ApiRoute(APIRoute):
    """FastAPI's own handler, given a request that has our limits and accepts PHP's spellings."""

    @property
    def required_key(self) -> RequireKey | None:
        calls = (each.dependency for each in self.dependencies)
        return next((call for call in calls if isinstance(call, RequireKey)), None)

    def get_route_handler(self) -> Handler:
        fastapi_handler, required_key = super().get_route_handler(), self.required_key

        async def handle(request: Request) -> Response:
            current_settings.set(await get_settings(request))
            request = PhpRequest(request.scope, request.receive)
            # FastAPI wants the body before it runs dependencies. A caller whom `RequireKey` is
            # about to refuse gets no body read, so that a stranger cannot fill our memory.
            if self.body_field and (required_key is None or await required_key.admits(request)):
                await request.load_body()
            return await fastapi_handler(request)

        return handle


class StorefrontRoute(ApiRoute):
    """For the calls that a shop's page waits for. It skips FastAPI's handler, which takes
    longer than all the rest of a cached list.

    It awaits each of the route's dependencies with the request, validates the query or the body,
    and calls the endpoint. So there is no dependency injection, `dependency_overrides` and
    dependencies given to `include_router` have no effect, and `response_model` only documents the
    answer. A route that needs more raises TypeError when it is declared.
    """

    def get_route_handler(self) -> Handler:
        endpoint = self.endpoint
        checks: list[Any] = [each.dependency for each in self.dependencies]
        self._require_fit(checks)
        _, given = inspect.signature(endpoint).parameters.values()
        adapter, source = TypeAdapter[Any](given.annotation), given.name

        async def handle(request: Request) -> Response:
            current_settings.set(await get_settings(request))
            for check in checks:
                await check(request)
            if source == "query":
                sent = parse_query(request.scope["query_string"])
            else:
                sent = await read_json(request)
            service = await get_service(request)
            response: Response = await endpoint(service, validate(adapter, sent, source))
            return response

        return handle

    def _require_fit(self, checks: list[Any]) -> None:
        signature, source = inspect.signature(self.endpoint), "body" if self.body_field else "query"
        if not _is_async_taking(self.endpoint, "service", source):
            fault = f"be an async function of `service` and `{source}` alone"
        elif signature.parameters["service"].annotation is not ServiceDep:
            fault = "declare `service` as a ServiceDep"
        elif not (self.body_field or self.dependant.query_params):
            fault = "take `query` from the URL's query"
        elif signature.return_annotation is not Response:
            fault = "return a Response"
        elif self.param_convertors:
            fault = "have no parameter in its path"
        elif not all(_is_async_taking(check, "request") for check in checks):
            fault = "depend only on async functions of `request` alone"
        else:
            return
        raise TypeError(f"{self.name} must {fault} to be a StorefrontRoute; or else use ApiRoute")


class Shortcut:
    """The innermost middleware. It finds a `StorefrontRoute` by one look-up and answers for it,
    because FastAPI's way to a route takes a tenth of a list that is not cached.

    Anything else, such as another method for the same path, goes on to FastAPI.
    """

    def __init__(self, app: ASGIApp, api: FastAPI) -> None:
        self._app = app
        self._error_handlers: Mapping[Any, Any] = api.exception_handlers
        self._routes = {
            (method, route.path): (route, route.get_route_handler())
            for route in api_routes(api)
            if isinstance(route, StorefrontRoute)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if not (found := self._routes.get((scope.get("method", ""), path))):
            return await self._app(scope, receive, send)
        scope["route"], handle = found
        request = Request(scope, receive)
        try:
            response = await handle(request)
        except Exception as error:
            handlers = map(self._error_handlers.get, type(error).__mro__)
            if not (on_error := next(filter(None, handlers), None)):
                raise
            response = await on_error(request, error)
        return await response(scope, receive, send)


def api_routes(app: FastAPI) -> Iterator[ApiRoute]:
    for context in iter_route_contexts(app.routes):
        if isinstance(context.original_route, ApiRoute):
            yield context.original_route


def _is_async_taking(call: Any, *names: str) -> bool:
    is_async = inspect.iscoroutinefunction(call) or inspect.iscoroutinefunction(call.__call__)
    return is_async and tuple(inspect.signature(call).parameters) == names
