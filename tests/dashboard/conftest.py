import re
from urllib.parse import urlsplit

import pytest

from tests.api.harness import Api


@pytest.fixture
def api(tmp_path):
    with Api(tmp_path) as api:
        yield api


def sign_in(tab, key):
    tab.get_by_label("Your key").fill(key)
    with tab.expect_navigation():
        tab.get_by_role("button", name="Sign in").click()


@pytest.fixture
def open_tab(browser):
    """A tab that is signed in. A console error, a dialog or an outside request fails the test."""
    troubles, contexts = [], []

    def open_tab(service, root="", also=None, signed_in=True, may_be_refused=False, **options):
        context = browser.new_context(
            base_url=f"{service.url}{root}/",
            **options,
        )
        contexts.append(context)

        def check(request):
            url = urlsplit(request.url)
            is_ours = request.url.startswith(f"{service.url}{root}/")
            if not is_ours and url.scheme != "data" and url.netloc != also:
                troubles.append(request.url)

        def check_message(message):
            # Chromium logs a page that refuses a form as an error too.
            is_refusal = may_be_refused and re.search("status of (403|404|422)", message.text)
            if message.type == "error" and not is_refusal:
                troubles.append(message.text)

        tab = context.new_page()
        tab.on("request", check)
        tab.on("console", check_message)
        tab.on("pageerror", lambda error: troubles.append(error))
        tab.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        if signed_in:
            tab.goto("sign-in")
            sign_in(tab, service.key)
        return tab

    yield open_tab
    for context in contexts:
        context.close()
    assert troubles == []
