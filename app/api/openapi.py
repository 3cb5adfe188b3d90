"""What FastAPI's OpenAPI document cannot know: scopes, our errors, and the order of the examples.

`/docs` sends its examples to the real store. Their ids therefore start with `example-`, and a
deletion's example names nothing that another example needs. `runtime/examples.py` keeps them out of
a shop's lists and figures.
"""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from app.api.errors import PROBLEM_JSON, ProblemDetails, problem_details
from app.api.routing import ApiRoute, api_routes
from app.domain.keys import Scope

SCHEMAS = "#/components/schemas/"
FIRST_TAGS = "Products", "Events and orders", "Users", "Lists"
DEMO_IDS = {"example-ada": "42", "example-mug": "17", "example-teapot": "23"}
Schema = dict[str, Any]
_DETAILS = {
    401: "send a key in the X-API-Key header",
    403: "this key's scope is read; make one with `alsobought keys create --scope write`",
    404: "nothing is held under this id",
    409: "this contradicts what is stored, such as an earlier merge or a running experiment",
    413: "the body is over 8 MB; send it in smaller calls, or use `alsobought import`",
    422: "limit: is not known here; check its spelling on /docs",
    503: "the database did not answer in time; send it again shortly",
}


def answers(example: Any, *errors: int, status: int = 200) -> dict[int | str, Schema]:
    """A route's `responses`: an example, and the errors that its key's scope does not imply."""
    media = "text/plain" if isinstance(example, str) else "application/json"
    success = {"description": HTTPStatus(status).phrase, "content": {media: {"example": example}}}
    return {status: success, **{error: _error(error) for error in errors}}


def extend_openapi(app: FastAPI, is_demo: bool) -> None:
    generate = app.openapi

    def openapi() -> Schema:
        if not app.openapi_schema:
            document = generate()
            _add_components(document["components"])
            for route in (each for each in api_routes(app) if each.include_in_schema):
                for method in route.methods or ():
                    _extend_operation(document["paths"][route.path_format][method.lower()], route)
            _put_lists_after_writes(document)
            if is_demo:
                _use_demo_ids(document)
        return generate()

    app.openapi = openapi  # type: ignore[method-assign]


def _put_lists_after_writes(document: Schema) -> None:
    """So that a reader who tries the calls from the top has stored something for lists to show."""

    def place(path: str) -> int:
        (tag,) = next(iter(document["paths"][path].values()))["tags"]
        return FIRST_TAGS.index(tag) if tag in FIRST_TAGS else len(FIRST_TAGS)

    document["paths"] = {
        path: document["paths"][path] for path in sorted(document["paths"], key=place)
    }


def _use_demo_ids(document: Schema) -> None:
    """In the demo, the lists' examples ask about a shopper and products that it really has."""
    operations = (each for path in document["paths"].values() for each in path.values())
    for operation in operations:
        if operation["tags"] == ["Lists"]:
            media = operation["responses"]["200"]["content"].values()
            for each in (*operation["parameters"], *_bodies(operation), *media):
                if "example" in each:
                    each["example"] = _with_demo_ids(each["example"])


def _with_demo_ids(example: object) -> object:
    match example:
        case dict():
            return {name: _with_demo_ids(value) for name, value in example.items()}
        case list():
            return [_with_demo_ids(value) for value in example]
        case str():
            return DEMO_IDS.get(example, example)
    return example


def _bodies(operation: Schema) -> list[Schema]:
    return list(operation.get("requestBody", {}).get("content", {}).values())


def _add_components(components: Schema) -> None:
    problem = TypeAdapter(ProblemDetails).json_schema(ref_template=SCHEMAS + "{model}")
    components["schemas"] |= {**problem.pop("$defs"), "ProblemDetails": problem}
    del components["schemas"]["HTTPValidationError"], components["schemas"]["ValidationError"]
    components["securitySchemes"]["bearer"] = {"type": "http", "scheme": "bearer"}


def _extend_operation(operation: Schema, route: ApiRoute) -> None:
    responses = operation["responses"]
    if route.required_key:
        needed = route.required_key.needed
        scopes = " or ".join(f"`{scope.value}`" for scope in needed)
        operation["description"] = f"{route.description}\n\nScope: {scopes}."
        operation["security"].append({"bearer": []})
        errors = (401, 403, 413, 422) if Scope.READ in needed else (401, 403, 413, 422, 503)
        responses |= {str(error): _error(error) for error in errors}
    if route.param_convertors:
        responses["404"] = _error(404)
    operation["responses"] = dict(sorted(responses.items()))

    # FastAPI drops each null from an example, which then lacks a required field.
    status = route.status_code or 200
    for media, content in route.responses[status]["content"].items():
        responses[str(status)]["content"][media] |= content

    parameters, bodies = operation.setdefault("parameters", []), _bodies(operation)
    for each in parameters + bodies:
        # Swagger UI fills its form from `example`.
        if examples := each["schema"].pop("examples", None):
            each["example"] = examples[0]
    # A list's own parameters have examples, and come before the filters that all lists share.
    parameters.sort(key=lambda parameter: "example" not in parameter)
    # A call that takes a list of records also takes a single record.
    for body in bodies:
        if body["schema"].get("type") == "array":
            body["schema"] = {"anyOf": [body["schema"], body["schema"]["items"]]}


def _error(status: int) -> Schema:
    example = problem_details(status, _DETAILS[status])
    content = {"schema": {"$ref": SCHEMAS + "ProblemDetails"}, "example": example}
    return {"description": example["title"], "content": {PROBLEM_JSON: content}}
