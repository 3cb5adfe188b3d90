"""The rules' forms, read and sent as a browser does."""

import html
import re

from app.domain.keys import Scope
from app.store.keys import create_key
from tests.databases import eventually

NEW = {"rule_id": "new", "draft": "draft", "revision": "0"}


def key_for(api, name, scope=Scope.MERCHANDISER):
    key = create_key(api.database, scope, name)
    eventually(lambda: api.client.get("/v1/keys/current", headers={"X-API-Key": key}).is_success)
    return key


def send(visitor, path="/rules/edit", **fields):
    """The page that the form leads to."""
    answer = visitor.post(path, **fields)
    return visitor.client.get(answer.headers["Location"]) if answer.is_redirect else answer


def said(page):
    return " ".join(html.unescape(re.sub("<.+?>", "", page.split("<main>")[1])).split())


def fields_of(page):
    """What a browser would send for the form as it stands."""
    fields = {}
    for tag in re.findall('<input [^>]*value="[^>]+>', page):
        is_off = re.search('type="(radio|checkbox)"', tag) and " checked" not in tag
        name, value = (re.search(f' {key}="(.*?)"', tag)[1] for key in ("name", "value"))
        if not is_off and name != "csrf_token":
            fields.setdefault(name, []).append(html.unescape(value))
    areas = re.findall('<textarea [^>]*name="(.+?)"[^>]*>(.*?)</textarea>', page, re.DOTALL)
    return fields | {name: html.unescape(text) for name, text in areas}
