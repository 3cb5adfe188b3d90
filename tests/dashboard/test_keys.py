"""The Keys page, and signing in to two services on one host."""

import pytest
from playwright.sync_api import expect

from app.domain.keys import Scope
from app.store.keys import create_key, read_keys
from tests.dashboard.conftest import sign_in
from tests.dashboard.forms import Visitor
from tests.dashboard.test_browser import SCREENS, SCRIPT, shows
from tests.databases import eventually
from tests.service import Installation


def empty_service(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("keys")).serve("--no-worker") as service:
        yield service


shop, other = (pytest.fixture(empty_service, scope="module", name=n) for n in ("shop", "other"))


@pytest.mark.parametrize("screen", SCREENS)
def test_an_admin_gives_out_a_key_and_takes_it_back(shop, open_tab, screen):
    name = f"Zoë at the {screen} {SCRIPT}"
    admin, staff = (
        open_tab(shop, signed_in=is_admin, may_be_refused=True, **SCREENS[screen])
        for is_admin in (True, False)
    )
    admin.get_by_role("link", name="Keys").click()
    admin.get_by_label("Whom is it for?").fill(name)
    admin.get_by_label("Merchandiser").check()
    admin.get_by_role("button", name="Make the key").click()
    shows(admin, f"The merchandiser key for {name}")
    key = admin.locator("#made pre").inner_text()
    admin.reload()
    shows(admin, "This name has a key already")
    assert key not in admin.content()

    staff.goto("")
    sign_in(staff, key)
    shows(staff, "once your shop is connected")
    pages = staff.get_by_role("navigation", name="Pages")
    expect(pages).to_contain_text("Rules")
    expect(pages).not_to_contain_text("Keys")
    staff.goto("keys")
    shows(staff, "Your key does not allow this")

    row = admin.get_by_role("listitem").filter(has_text=name)
    row.get_by_text("Revoke", exact=True).click()
    shows(admin, "cannot be undone")
    row.get_by_role("button", name="Revoke it").click()
    expect(row).to_have_count(0)
    staff.goto("")
    shows(staff, "The dashboard needs a key")


@pytest.mark.parametrize("screen", SCREENS)
def test_two_services_on_one_host_keep_their_own_sign_ins(shop, other, browser, screen):
    with browser.new_context(**SCREENS[screen]) as context:
        tab = context.new_page()
        for each in shop, other:
            tab.goto(each.url)
            sign_in(tab, each.key)
        for each in shop, other:
            tab.goto(f"{each.url}/keys")
            shows(tab, "Keys in use")
        tab.get_by_role("button", name="Sign out").click()
        shows(tab, "The dashboard needs a key")
        tab.goto(f"{shop.url}/keys")
        shows(tab, "Keys in use")


def test_an_admin_cannot_make_see_or_revoke_an_operators_key(api):
    key, admin = create_key(api.database, Scope.OPERATOR, "the agency"), Visitor(api).sign_in()
    assert admin.post("/keys", name="me", scope="operator").status_code == 422
    assert "the agency" not in admin.client.get("/keys").text
    admin.post("/keys/revoke", id=key[:11])
    assert [each.name for each in read_keys(api.database)] == ["the agency"]


def test_an_admin_cannot_lock_themselves_out_and_a_second_click_does_nothing(api):
    own, other = (create_key(api.database, Scope.ADMIN, name) for name in ("own", "other"))
    eventually(lambda: api.client.get("/keys", headers={"X-API-Key": other}).is_success)
    admin = Visitor(api).sign_in(own)
    assert "another admin must" in admin.post("/keys/revoke", id=own[:11]).text
    for _ in range(2):
        assert admin.post("/keys/revoke", id=other[:11]).status_code == 303
    assert [each.name for each in read_keys(api.database)] == ["own"]


@pytest.mark.parametrize("name", ["", "  ", "x" * 201, " ANN  lee"])
def test_a_key_needs_a_name_of_its_own(api, name):
    admin = Visitor(api).sign_in()
    assert admin.post("/keys", name="Ann Lee", scope="viewer").status_code == 200
    answer = admin.post("/keys", name=name, scope="admin")
    assert (answer.status_code, 'aria-invalid="true"' in answer.text) == (422, True)
    assert [(each.name, each.scope) for each in read_keys(api.database)] == [("Ann Lee", "viewer")]
