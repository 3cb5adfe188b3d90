import time

import pytest

from app.domain.keys import SESSION_SECONDS, Scope
from app.store.keys import create_key, revoke_key
from tests.api.harness import KEY, Api
from tests.dashboard.forms import Visitor
from tests.databases import eventually


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Api(tmp_path_factory.mktemp("sign-in")) as api:
        yield api


def new_key(api, scope):
    key = create_key(api.database, scope, "staff")
    eventually(lambda: api.client.get("/v1/keys/current", headers={"X-API-Key": key}).is_success)
    return key


def test_a_browser_is_sent_to_sign_in_and_then_back_to_its_page(api):
    visitor = Visitor(api)
    page = visitor.client.get("/explore?q=mug")
    assert page.url.path == "/sign-in"
    answer = visitor.post("/sign-in", key=f" {KEY} ", next=page.url.params["next"])
    assert answer.headers["Location"] == "/explore?q=mug"
    assert "httponly; samesite=lax" in answer.headers["Set-Cookie"]
    assert visitor.is_signed_in
    assert visitor.client.get("/v1/popular").status_code == 401


@pytest.mark.parametrize("address", ["//shop.example", "/\\shop.example", "https://shop.example"])
def test_signing_in_never_leads_to_another_site(api, address):
    assert Visitor(api).post("/sign-in", key=KEY, next=address).headers["Location"] == "/"


def test_only_a_persons_key_in_our_own_form_signs_in(api):
    visitor = Visitor(api)
    assert "unknown or was revoked" in visitor.post("/sign-in", key="wrong").text
    assert "This is a write key" in visitor.post("/sign-in", key=new_key(api, Scope.WRITE)).text
    for token in "", Visitor(api).csrf_token():
        assert visitor.post("/sign-in", key=KEY, csrf_token=token).status_code == 403
    assert not visitor.is_signed_in


def test_a_copied_cookie_is_worthless_after_signing_out(api):
    owner, copy = Visitor(api).sign_in(), Visitor(api)
    copy.client.cookies = owner.client.cookies
    assert copy.is_signed_in
    assert owner.post("/sign-out", csrf_token="").status_code == 403
    assert owner.post("/sign-out").status_code == 303
    assert not owner.is_signed_in
    assert not copy.is_signed_in


def test_revoking_a_key_ends_its_sessions_and_no_others(api):
    key = new_key(api, Scope.ADMIN)
    leaver, owner = Visitor(api).sign_in(key), Visitor(api).sign_in()
    revoke_key(api.database, key)
    eventually(lambda: not leaver.is_signed_in)
    assert owner.is_signed_in


def test_a_session_ends_when_its_time_is_up(api, monkeypatch):
    visitor, later = Visitor(api).sign_in(), time.time() + SESSION_SECONDS + 2
    monkeypatch.setattr(time, "time", lambda: later)
    assert not visitor.is_signed_in


def test_a_session_holds_at_once_in_another_process(api):
    with Api(api.settings.data_dir) as other:
        here, there = Visitor(api).sign_in(), Visitor(other)
        there.client.cookies = here.client.cookies
        assert there.is_signed_in
