"""The OpenAPI document, made from the declared calls."""

import inspect
from collections.abc import Iterator, Sequence
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter

from app.api.calls import Call
from app.api.fields import ID
from app.api.problems import JSON, PROBLEM_JSON, ProblemDetails
from app.domain.keys import Scope

INTRODUCTION = """
Product recommendations for your shop. Press **Authorize**, paste your key, and try a call.

1. Send orders to `POST /v1/events`, or load a file with `alsobought import`.
2. A model trains by itself. `GET /v1/status` shows it.
3. Ask `GET /v1/recommendations` for a shopper's list.

Ids are opaque text, compared exactly. Call from your server: a key must never reach a browser.
Errors are `application/problem+json`, and `detail` says what to change.
"""
_ID_EXAMPLES = {"user_id": "42", "product_id": "17", "order_id": "1001"}
Schema = dict[str, Any]


def document(calls: Sequence[Call], root_path: str) -> Schema:
    types = {ProblemDetails, *(call.answers for call in calls)}
    types |= {call.inputs["body"] for call in calls if "body" in call.inputs}
    found, shared = TypeAdapter.json_schemas(
        [(kind, "validation", TypeAdapter(kind)) for kind in types],
        ref_template="#/components/schemas/{model}",
    )
    schemas = {kind: schema for (kind, _), schema in found.items()}
    paths: dict[str, Schema] = {}
    for call in calls:
        paths.setdefault(call.path, {})[call.method.lower()] = _operation(call, schemas)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "alsobought",
            "version": version("alsobought"),
            "description": INTRODUCTION,
        },
        "servers": [{"url": "/" + root_path.strip("/")}],
        "paths": paths,
        "components": {
            "schemas": shared["$defs"],
            "securitySchemes": {
                "key": {"type": "apiKey", "in": "header", "name": "X-API-Key"},
                "bearer": {"type": "http", "scheme": "bearer"},
            },
        },
    }


def _operation(call: Call, schemas: dict[Any, Schema]) -> Schema:
    summary, _, description = (inspect.getdoc(call.handler) or "").partition("\n\n")
    media = "text/plain" if call.answers is str else JSON.decode()
    responses = {call.status: {media: {"schema": schemas[call.answers], "example": call.example}}}
    for status in sorted(_errors(call)):
        responses[status] = {PROBLEM_JSON.decode(): {"schema": schemas[ProblemDetails]}}
    operation = {
        "operationId": call.handler.__name__,
        "tags": [call.tag],
        "summary": summary,
        "description": description + (f"\n\nScope: `{call.scope.label}`." if call.scope else ""),
        "security": [{"key": []}, {"bearer": []}] if call.scope else [],
        "parameters": list(_parameters(call)),
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase, "content": content}
            for status, content in responses.items()
        },
    }
    if "body" in call.inputs:
        schema = schemas[call.inputs["body"]]
        if schema.get("type") == "array":
            schema = {"anyOf": [schema, schema["items"]]}
        content = {JSON.decode(): {"schema": schema, "example": call.body_example}}
        operation["requestBody"] = {"required": True, "content": content}
    return operation


def _errors(call: Call) -> set[int]:
    errors = set(call.errors)
    if call.scope is not None:
        errors |= {401, 413, 422}
        if call.scope > Scope.READ:
            errors |= {403, 503}
    if call.path_id is not None:
        errors.add(404)
    return errors


def _parameters(call: Call) -> Iterator[Schema]:
    if name := call.path_id:
        example = _ID_EXAMPLES[name]
        yield {"name": name, "in": "path", "required": True, "schema": ID, "example": example}
    if "query" not in call.inputs:
        return
    query = TypeAdapter(call.inputs["query"]).json_schema()
    # What the list is about comes before the filters that all lists share.
    for name, schema in sorted(query["properties"].items(), key=lambda p: "examples" not in p[1]):
        parameter = {"name": name, "in": "query", "required": name in query.get("required", ())}
        schema.pop("title", None)
        if examples := schema.pop("examples", None):
            parameter["example"] = examples[0]
        yield parameter | {"description": schema.pop("description", ""), "schema": schema}
