"""The form that makes or changes a rule.

The pages run no script. Every button posts the whole form, which is stored as a draft and fetched
again. So Back and Reload show the draft, and never send a form twice.
"""

import time
import uuid
from contextlib import suppress
from typing import Any

from fastapi import Depends, Request, Response
from starlette.datastructures import QueryParams

from app.api.dependencies import ServiceDep, SettingsDep, shop_of
from app.dashboard.access import HolderDep, read_form, require_session
from app.dashboard.explore import wait_for_shopper
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.dashboard.rules.changes import shown_change
from app.dashboard.rules.doubts import Doubter
from app.dashboard.rules.drafts import (
    CARRIED,
    CARRIED_ON,
    EDITOR,
    editor_address,
    form_from,
    keep_draft,
)
from app.dashboard.rules.form import RuleForm, form_of, parse_revision
from app.dashboard.rules.hiding import hides_much
from app.dashboard.rules.mistakes import check_form, parse_rule
from app.dashboard.rules.overlap import LISTS_FOR
from app.dashboard.rules.picker import PICKERS, Picker, picker, press_buttons
from app.dashboard.rules.placements import placements_in_use
from app.dashboard.rules.preview import preview
from app.dashboard.rules.routes import rule_address
from app.dashboard.rules.summary import list_title, summary
from app.domain.attribution import OTHER
from app.domain.errors import Conflict, Invalid, StoreError, Unavailable
from app.domain.filters import EVERY_PRODUCT
from app.domain.keys import Holder, Scope
from app.domain.rules import NO_REVISION, Action, Rule, RuleWrite, StaleRule
from app.domain.values import parse_id
from app.serving.lists import LISTS
from app.serving.state.shoppers import ANONYMOUS
from app.store.codecs import as_json, id_digest
from app.store.reads.rules import StoredRule, read_rule
from app.store.rule_drafts import discard_draft, read_draft

MOST_PLACEMENTS = 20
SAVE, ENTER, PREVIEW = "save", "enter", "preview"
"""The steps that lead to the form's page, besides the use of a picker, which has its name."""

router = page_router(Scope.MERCHANDISER)


@router.get(EDITOR, dependencies=[Depends(require_session)])
async def edit_page(
    request: Request, service: ServiceDep, settings: SettingsDep, holder: HolderDep
) -> Response:
    query = request.query_params
    draft_id = parse_id(query.get("draft") or _new_id())
    if typed := await service.ask(read_draft, holder.key_id, draft_id):
        form = form_from(typed)
        stored = await service.ask(read_rule, parse_id(form.rule_id.text))
        return await _show(request, holder, form, stored, query)
    rule_id = parse_id(query.get("id") or _new_id())
    stored = await service.ask(read_rule, rule_id)
    is_new = "id" not in query or query.get("revision") == str(stored.revision) == str(NO_REVISION)
    if not (stored.rule or is_new):
        return redirect(request, rule_address(rule_id))
    if "draft" not in query or query.get("revision") != str(stored.revision):
        return redirect(request, editor_address(rule_id, str(stored.revision), _new_id()))
    rule = stored.rule or Rule(
        id=rule_id, action=Action.PIN, products=EVERY_PRODUCT, position=1, revision=NO_REVISION
    )
    form = form_of(rule, draft_id, settings.timezone)
    return await _show(request, holder, form, stored, QueryParams())


@router.post(EDITOR)
async def edit(request: Request, service: ServiceDep, holder: HolderDep) -> Response:
    fields = await read_form(request)
    form = form_from(fields[CARRIED]) if CARRIED in fields else RuleForm(fields)
    form.revision.text = fields.get("replace", form.revision.text)
    rule_id, revision = parse_id(form.rule_id.text), parse_revision(form.revision.text)
    draft_id = parse_id(form.draft.text)
    if "discard" in fields:
        await service.ask(discard_draft, holder.key_id, draft_id)
        return redirect(request, "/rules")
    view = {"step": _step(form, fields), "customer": _customer(holder, fields)}
    held = service.follower.memory.shop.rules.by_id.get(rule_id)
    stored = StoredRule(held, [])
    try:
        if service.follower.memory.shoppers.is_outage:
            raise Unavailable("the database is down")
        if view["step"] == SAVE and await _save(request, holder, form, fields.get("sure")):
            with suppress(StoreError):
                await service.ask(discard_draft, holder.key_id, draft_id)
            return redirect(request, rule_address(rule_id, since=revision))
        return redirect(request, await keep_draft(request, holder, form, **view))
    except (Conflict, StoreError) as error:
        return await _show(request, holder, form, stored, QueryParams(view), error)


def _new_id() -> str:
    """Ids sort by age, so that of two pins for one place the older one wins."""
    return uuid.uuid7().hex


def _step(form: RuleForm, fields: QueryParams) -> str:
    """Does what a picker's button asks. Enter presses a button with no name."""
    if CARRIED in fields:
        return CARRIED_ON
    if fields.keys() & {"save", "sure", "replace"}:
        return SAVE
    searched = (name for name in PICKERS if form.filter_form(name).has_new_search)
    step = press_buttons(form, fields) or fields.get("show") or next(searched, ENTER)
    if step in PICKERS:
        # The products may have changed, so let the preview choose its list and page again.
        form.preview_list.text = form.preview_page.text = ""
    return step


def _customer(holder: Holder, fields: QueryParams) -> str:
    """Only an admin may see a customer's lists. No draft holds the id, so none outlives erasure."""
    if holder.scope.covers(Scope.ADMIN):
        with suppress(Invalid):
            return parse_id(fields.get("customer", "").strip())
    return ""


async def _save(request: Request, holder: Holder, form: RuleForm, agreed: str | None) -> bool:
    """False if the form's page has something to say first."""
    shop, now = shop_of(request), time.time()
    service = shop.service
    stored = (await service.ask(read_rule, form.rule_id.text)).rule
    rule = check_form(form, await _pickers(request, form), stored, shop.settings.timezone, now)
    if rule is None:
        return False
    if agreed != _digest(rule) and hides_much(service.follower.memory.shop, rule, stored, now):
        return False
    revision = parse_revision(form.revision.text)
    try:
        await service.writer.write(
            [RuleWrite(rule_id=rule.id, rule=rule, by=holder.name, revision=revision)]
        )
    except StaleRule:
        return False
    return True


def _digest(rule: Rule) -> str:
    """A yes counts only for the rule that the question was about."""
    return id_digest(as_json(rule))


async def _pickers(request: Request, form: RuleForm) -> dict[str, Picker]:
    catalogue = shop_of(request).service.follower.memory.shop.catalogue
    return {name: await picker(form.filter_form(name), catalogue) for name in PICKERS}


async def _show(
    request: Request,
    holder: Holder,
    form: RuleForm,
    stored: StoredRule,
    view: QueryParams,
    failure: Conflict | StoreError | None = None,
) -> Response:
    service, zone = shop_of(request).service, shop_of(request).settings.timezone
    step, customer, now = view.get("step"), _customer(holder, view), time.time()
    pickers, used = await _pickers(request, form), await placements_in_use(service)
    # An incomplete rule is a mistake only once it is saved or previewed.
    is_checked = step in (SAVE, ENTER, PREVIEW)
    rule = (
        check_form(form, pickers, stored.rule, zone, now) if is_checked else parse_rule(form, zone)
    )
    shop, revision = service.follower.memory.shop, parse_revision(form.revision.text)
    is_stale = revision != stored.revision and not failure
    offered = [name for name in used if name not in (*LISTS, OTHER)][:MOST_PLACEMENTS]
    values: dict[str, Any] = {
        "form": form,
        "step": step,
        "customer": customer,
        "is_new": revision == NO_REVISION,
        "failure": failure,
        "mistakes": [each for each in form.leaves() if each.errors] if is_checked else [],
        "stale": _staleness(request, stored) if is_stale else None,
        "hiding": hides_much(shop, rule, stored.rule, now),
        "digest": rule and _digest(rule),
        "pickers": pickers,
        "list_titles": {name: list_title(name) for name in LISTS},
        "pinnable": LISTS_FOR[Action.PIN],
        "placements": sorted({*form.placements.data, *offered}),
        "zone": str(zone),
        "summary": rule and summary(rule, shop.catalogue, zone, now),
        "doubts": [],
        "preview": None,
    }
    if rule:
        with shop.rules.trying_with(rule):
            values["doubts"] = Doubter(shop, used, now).doubts(rule)
        with suppress(StoreError):
            memory = service.follower.memory
            shopper = await wait_for_shopper(memory, customer) if customer else ANONYMOUS
            values["preview"] = preview(
                memory.shop,
                rule,
                list_name=form.preview_list.data,
                page_id=form.preview_page.data,
                shopper=shopper,
                include_purchased=shop_of(request).settings.include_purchased,
            )
    is_refused = values["mistakes"] or (is_stale and step == SAVE) or failure
    status = 503 if isinstance(failure, StoreError) else 422 if is_refused else 200
    return await render(request, Page("rules/edit", values), status)


def _staleness(request: Request, stored: StoredRule) -> dict[str, Any]:
    shop = shop_of(request)
    catalogue, zone = shop.service.follower.memory.shop.catalogue, shop.settings.timezone
    return {
        "revision": stored.revision,
        "change": shown_change(stored.changes[0], catalogue, zone) if stored.changes else None,
        "summary": stored.rule and summary(stored.rule, catalogue, zone, time.time()),
    }
