"""The list of rules, and the form that makes or changes one.

The pages run no script. Every button posts the whole form, which comes back as it was typed.
"""

import asyncio
import secrets
import time
from contextlib import suppress
from datetime import tzinfo
from typing import Any
from urllib.parse import urlencode

from fastapi import Depends, Request, Response
from msgspec.structs import replace

from app.api.dependencies import ServiceDep, SettingsDep
from app.dashboard.access import read_form, require_session
from app.dashboard.explore import wait_for_shopper
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.dashboard.rules.form import RuleForm, form_of
from app.dashboard.rules.picker import PICKERS, picker, press_buttons
from app.dashboard.rules.preview import preview
from app.dashboard.rules.summary import list_title, summary
from app.domain.attribution import OTHER
from app.domain.errors import Conflict, Invalid, StoreError
from app.domain.filters import EVERY_PRODUCT
from app.domain.keys import Scope
from app.domain.rules import Action, Rule, RuleDeletion, check_rule
from app.domain.values import DAY
from app.runtime.service import Service
from app.serving.lists import LISTS
from app.settings import Settings
from app.store.reads.figures import placement_report

MOST_PLACEMENTS = 20
_MISTAKES = {
    "products": "Choose at least one product, category, brand or tag.",
    "products.only": "A pin needs from 1 to 200 products, each chosen by name.",
    "strength": "Give the boost a strength from 0.1 to 10.",
    "until": "The rule must end after it starts.",
}
"""What `check_rule` refuses, in the words of the form."""

router = page_router(Scope.ADMIN)


@router.get("/rules")
async def rules_page(request: Request, service: ServiceDep, settings: SettingsDep) -> Response:
    shop, summaries = service.follower.memory.shop, []
    for number, rule in enumerate(list(shop.rules.by_id.values()), 1):
        summaries.append(summary(rule, shop.catalogue, settings.timezone, time.time()))
        if not number % 50:
            # Yield to the event loop, so that many rules do not keep the shop's calls waiting.
            await asyncio.sleep(0)
    summaries.sort(key=lambda each: each.title.casefold())
    saved = next((each for each in summaries if each.id == request.query_params.get("saved")), None)
    return await render(request, Page("rules/all", {"rules": summaries, "saved": saved}))


@router.get("/rules/edit", dependencies=[Depends(require_session)])
async def edit_page(request: Request, service: ServiceDep, settings: SettingsDep) -> Response:
    if "id" in request.query_params:
        rule = service.follower.memory.shop.rules.get(request.query_params["id"])
    else:
        # The id is chosen now, so that pressing Save twice makes one rule.
        rule = Rule(id=secrets.token_hex(6), action=Action.PIN, products=EVERY_PRODUCT)
    form = form_of(rule, settings.timezone)
    valid_rule, _ = _parse_rule(form, settings.timezone)
    return await render(request, await _form_page(service, settings, form, valid_rule))


@router.post("/rules/edit")
async def edit(request: Request, service: ServiceDep, settings: SettingsDep) -> Response:
    fields = await read_form(request)
    form = RuleForm(fields)
    focus = press_buttons(form, fields) or fields.get("show")
    if focus in PICKERS:
        # The products may have changed, so let the preview choose its list and page again.
        form.preview_list.text = form.preview_page.text = ""
    rule, mistake = _parse_rule(form, settings.timezone)
    if "save" in fields and rule is not None:
        try:
            await _save(service, rule)
            return redirect(request, "/rules?" + urlencode({"saved": rule.id}))
        except (Invalid, Conflict, StoreError) as error:
            mistake = f"The rule was not saved: {error}."
    # An incomplete rule is a mistake only once the owner saves or previews it.
    is_wrong = mistake is not None and ("save" in fields or focus == "preview")
    page = await _form_page(service, settings, form, rule)
    page.values.update(mistake=mistake if is_wrong else None, focus=None if is_wrong else focus)
    return await render(request, page, 422 if is_wrong else 200)


@router.post("/rules/end")
async def end(request: Request, service: ServiceDep) -> Response:
    rule = service.follower.memory.shop.rules.get((await read_form(request)).get("id", ""))
    if not rule.has_ended(now := int(time.time())):
        has_begun = rule.starts is not None and rule.starts < now
        await service.writer.write(
            [replace(rule, starts=rule.starts if has_begun else None, ends=now)]
        )
    return redirect(request, "/rules")


@router.post("/rules/delete")
async def delete(request: Request, service: ServiceDep) -> Response:
    rule = service.follower.memory.shop.rules.get((await read_form(request)).get("id", ""))
    await service.writer.write([RuleDeletion(rule.id)])
    return redirect(request, "/rules")


def _parse_rule(form: RuleForm, zone: tzinfo) -> tuple[Rule | None, str | None]:
    """The rule that the form holds, or else what is wrong with it."""
    if not form.validate():
        return None, "Something below needs correcting. All that you typed is still here."
    try:
        check_rule(rule := form.to_rule(zone))
    except Invalid as error:
        return None, _MISTAKES.get(error.field or "", str(error))
    return rule, None


async def _save(service: Service, rule: Rule) -> None:
    stored = service.follower.memory.shop.rules.by_id.get(rule.id)
    if rule.has_ended(time.time()) and not (stored and stored.ends == rule.ends):
        raise Invalid("its last day or time has already passed")
    await service.writer.write([rule])


async def _form_page(
    service: Service, settings: Settings, form: RuleForm, rule: Rule | None
) -> Page:
    memory = service.follower.memory
    shop, catalogue = memory.shop, memory.shop.catalogue
    values: dict[str, Any] = {
        "form": form,
        "is_new": form.rule_id.text not in shop.rules.by_id,
        "pickers": {name: await picker(form.filter_form(name), catalogue) for name in PICKERS},
        "list_titles": {name: list_title(name) for name in LISTS},
        "pinnable": [name for name, definition in LISTS.items() if definition.takes_pins],
        "placements": sorted({*form.placements.data, *await _placements_in_use(service)}),
        "zone": str(settings.timezone),
        "summary": None,
        "preview": None,
        "mistake": None,
        "focus": None,
    }
    if rule is not None:
        with suppress(StoreError):
            shopper = await wait_for_shopper(memory, form.preview_customer.data or "")
            values["preview"] = preview(
                shop,
                rule,
                list_name=form.preview_list.data,
                page_id=form.preview_page.data,
                shopper=shopper,
                include_purchased=settings.include_purchased,
            )
        values["summary"] = summary(rule, catalogue, settings.timezone, time.time())
    return Page("rules/edit", values)


async def _placements_in_use(service: Service) -> list[str]:
    """Empty while the database is down, so that the rest of the page still works."""
    if not service.follower.memory.shoppers.is_outage:
        with suppress(StoreError):
            await service.update_reports()
            now = int(time.time())
            rows = await service.ask(placement_report, now - 30 * DAY, now)
            names = dict.fromkeys(row.placement for row in rows)
            return [name for name in names if name not in (*LISTS, OTHER)][:MOST_PLACEMENTS]
    return []
