import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from tests.api.harness import event

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def operations(document):
    return [(m, path, op) for path, ops in document["paths"].items() for m, op in ops.items()]


def test_every_call_has_a_summary_and_an_example_that_works(api):
    for method, path, operation in operations(api.client.get("/openapi.json").json()):
        assert operation["summary"]
        status, success = next(iter(operation["responses"].items()))
        assert all(media["example"] for media in success["content"].values())
        if "webhooks" in path:
            continue
        given = {p["name"]: p["example"] for p in operation["parameters"] if "example" in p}
        in_query = {name: value for name, value in given.items() if f"{{{name}}}" not in path}
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        url = path.format(**given)
        answer = api.client.request(method, url, params=in_query, json=body.get("example"))
        assert answer.status_code == int(status), (method, path, answer.text)


def test_generated_calls_get_no_500_and_no_answer_outside_the_schema(service):
    service.client.post(
        "/v1/events", json=[event("42", "17"), event("42", "23", "rating", rating=4)]
    )
    schema = schemathesis.openapi.from_url(f"{service.url}/openapi.json")
    for result in schema.get_all_operations():
        cases = st.one_of(*(result.ok().as_strategy(generation_mode=m) for m in GenerationMode))

        @settings(max_examples=15)
        @given(cases)
        def check(case):
            case.call_and_validate(headers={"X-API-Key": service.key}, checks=CHECKS)

        check()
