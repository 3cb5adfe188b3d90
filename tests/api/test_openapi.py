import pytest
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

from app.cli import importing
from tests.api.harness import event, operator_key
from tests.databases import eventually

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


def operations(document):
    return [(m, path, op) for path, ops in document["paths"].items() for m, op in ops.items()]


def ids_in(value, name=""):
    if isinstance(value, dict):
        return [id for key, each in value.items() for id in ids_in(each, key)]
    if isinstance(value, list):
        return [id for each in value for id in ids_in(each, name)]
    return [value] if name.endswith("_id") or name in ("only", "into") else []


def run_examples(api):
    """Yields each call's method, path, description, example values and answer, in page order."""
    calls = operations(api.client.get("/openapi.json").json())
    tags = [operation["tags"] for _, _, operation in calls]
    calls.sort(key=lambda call: tags.index(call[2]["tags"]))  # as Swagger UI groups them
    for method, path, operation in calls:
        if "webhooks" in path:
            continue
        given = {p["name"]: p["example"] for p in operation["parameters"] if "example" in p}
        in_query = {name: value for name, value in given.items() if f"{{{name}}}" not in path}
        body = operation.get("requestBody", {}).get("content", {}).get("application/json", {})
        url = path.format(**given)
        key = (
            {"X-API-Key": operator_key(api)}
            if "`operator`" in operation.get("description", "")
            else {}
        )
        answer = api.client.request(
            method, url, params=in_query, json=body.get("example"), headers=key
        )
        assert answer.status_code == int(next(iter(operation["responses"]))), (path, answer.text)
        yield method, path, operation, [given, body.get("example")], answer


def test_every_call_has_a_summary_and_every_answer_an_example(api):
    for _, _, operation in operations(api.client.get("/openapi.json").json()):
        assert operation["summary"]
        for response in operation["responses"].values():
            assert all(media["example"] for media in response.get("content", {}).values())


def test_the_examples_work_twice_in_page_order_on_ids_that_no_shop_has(api):
    for method, path, operation, values, answer in [*run_examples(api), *run_examples(api)]:
        assert all(id.startswith("example-") for id in ids_in(values)), path
        assert '"ignored"' not in answer.text, (method, path)
        if operation["tags"] == ["Lists"]:
            assert answer.json().get("lists", [answer.json()])[0]["products"], path
    # A real shop's visitors are left in no control group, and under no rule.
    assert "control" not in api.get("popular", visitor_id="42")
    assert (api.get("experiment")["number"], api.get("rules")) == (None, {"rules": []})
    api.post("events", event("42", "17"))
    assert api.ids("popular") == ["17"]


@pytest.mark.parametrize("share", [0.2, 0.5])
def test_no_example_changes_a_live_shops_lists_or_its_experiment(api, share):
    def shop():
        found = api.get("experiment")
        kept = ("number", "running", "control", "treatment", "unassigned")
        return [found[name] for name in kept], api.get("status")["events"], api.ids("popular")

    api.ok("PUT", "experiment", {"control_share": share})
    api.post("events", [event("42", "17", price=5), event("42", "23", "view")])
    before = shop()
    for method, path, *_ in run_examples(api):
        assert shop() == before, (method, path)


def test_the_examples_leave_the_lists_of_a_shop_that_only_imports(api, tmp_path):
    list(run_examples(api))
    (file := tmp_path / "products.csv").write_text("product_id,title\n17,Mug\n")
    importing.run(api.settings, [str(file)])
    api.restart()
    eventually(lambda: api.ids("popular") == ["17"], 20)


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
