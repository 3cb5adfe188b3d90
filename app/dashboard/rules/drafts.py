"""Keeping what was typed in the editor: in the store, or in a page while nobody is signed in."""

from urllib.parse import urlencode

from fastapi import Request

from app.api.dependencies import shop_of
from app.dashboard.access import parse_form, read_form
from app.dashboard.rules.form import RuleForm
from app.domain.errors import Invalid
from app.domain.keys import Holder
from app.domain.rules import LONGEST_NAME
from app.domain.values import parse_id
from app.store.rule_drafts import store_draft

EDITOR = "/rules/edit"
CARRIED = "carried_draft"
"""The hidden field in which a page carries all the fields of a draft."""
CARRIED_ON = "kept"
"""The editor's step after that."""


async def carried_draft(request: Request) -> str | None:
    """The draft that a posted form is or carries, unless another site wrote the form."""
    if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
        return None
    try:
        fields = await read_form(request)
    except Invalid:
        return None
    return RuleForm(fields).encoded() if "draft" in fields else fields.get(CARRIED)


def form_from(encoded: str) -> RuleForm:
    return RuleForm(parse_form(encoded.encode()))


async def keep_draft(request: Request, holder: Holder, form: RuleForm, **view: str) -> str:
    """Returns the editor's address for the draft. `view` says what that page should show."""
    name = form.name.text.replace("\0", "").strip()[:LONGEST_NAME]
    draft_id = parse_id(form.draft.text)
    await shop_of(request).service.ask(store_draft, holder.key_id, draft_id, name, form.encoded())
    return editor_address(form.rule_id.text, form.revision.text, draft_id, **view)


def editor_address(rule_id: str, revision: str, draft_id: str, **view: str) -> str:
    """It names the revision, so that what a browser fills in again after Back is never put into
    a later one."""
    query = {"id": rule_id, "revision": revision, "draft": draft_id} | view
    return f"{EDITOR}?" + urlencode({name: value for name, value in query.items() if value})
