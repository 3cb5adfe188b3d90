"""The list of rules, each rule's own page, and the buttons that change a rule at a click.

Every change leads to the rule's own page, so that a second click cannot reach another rule.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from msgspec.structs import replace

from app.api.dependencies import ServiceDep, SettingsDep
from app.dashboard.access import HolderDep, read_form
from app.dashboard.pages import Page
from app.dashboard.routing import page_router, redirect, render
from app.dashboard.rules.changes import shown_change
from app.dashboard.rules.doubts import Doubt, Doubter
from app.dashboard.rules.form import parse_revision
from app.dashboard.rules.hiding import hides_much
from app.dashboard.rules.placements import placements_in_use
from app.dashboard.rules.summary import STATES, Summary, summary
from app.domain.errors import Invalid, NotFound, StoreError
from app.domain.keys import Scope
from app.domain.rules import NO_REVISION, Rule, RuleWrite, StaleRule
from app.domain.values import parse_id
from app.runtime.service import Service
from app.store.reads.rules import StoredRule, read_rule, read_rule_changes
from app.store.rule_drafts import list_drafts

MOST_CHECKED = 200
"""The list checks this many rules for conflicts. A rule's own page always checks it."""

router = page_router(Scope.MERCHANDISER)


class Button(StrEnum):
    PAUSE = auto()
    RESUME = auto()
    DELETE = auto()
    UNDO = auto()


@dataclass
class Row:
    rule: Rule
    summary: Summary
    doubts: list[Doubt]


def rule_address(rule_id: str, **more: object) -> str:
    return "/rules/show?" + urlencode({"id": rule_id} | more)


@router.get("/rules")
async def rules_page(
    request: Request, service: ServiceDep, settings: SettingsDep, holder: HolderDep
) -> Response:
    changes, drafts = [], []
    if not service.follower.memory.shoppers.is_outage:
        with suppress(StoreError):
            changes = await service.ask(read_rule_changes)
            drafts = await service.ask(list_drafts, holder.key_id)
            # Another process may have made the last change a moment ago.
            await service.follower.show_commit()
    shop, zone, rows = service.follower.memory.shop, settings.timezone, []
    for number, rule in enumerate(list(shop.rules.by_id.values()), 1):
        rows.append(Row(rule, summary(rule, shop.catalogue, zone, time.time()), []))
        if not number % 50:
            # Yield to the event loop, so that many rules do not keep the shop's calls waiting.
            await asyncio.sleep(0)
    rows.sort(key=lambda row: (STATES.index(row.summary.state), row.summary.title.casefold()))
    current = [row for row in rows if row.summary.state != "Ended"]
    await _add_doubts(service, current[:MOST_CHECKED])
    values = {
        "rows": rows,
        "states": STATES,
        "checked": MOST_CHECKED if len(current) > MOST_CHECKED else None,
        "drafts": drafts,
        "changes": [shown_change(each, shop.catalogue, zone) for each in changes],
    }
    return await render(request, Page("rules/all", values))


async def _add_doubts(service: Service, rows: list[Row]) -> None:
    placements, version = await placements_in_use(service), None
    shop = service.follower.memory.shop
    for row in rows:
        if version != shop.rules.version:
            doubter, version = Doubter(shop, placements, time.time()), shop.rules.version
        if shop.rules.by_id.get(row.rule.id) == row.rule:
            row.doubts = doubter.doubts(row.rule)
        await asyncio.sleep(0)


@router.get("/rules/show")
async def rule_page(request: Request, service: ServiceDep, settings: SettingsDep) -> Response:
    """After a button, `since` is the revision that its page showed.

    `outdated` says that this stopped the button, and `ask` names a button that needs a yes.
    """
    query = request.query_params
    stored = await service.ask(read_rule, parse_id(query.get("id", "")))
    if stored.revision == NO_REVISION:
        raise NotFound("there is no rule with this id")
    placements = await placements_in_use(service)
    shop, zone, now = service.follower.memory.shop, settings.timezone, time.time()
    since = parse_revision(query["since"]) if "since" in query else None
    values: dict[str, Any] = {
        "rule_id": query["id"],
        "rule": stored.rule,
        "revision": stored.revision,
        "changes": [shown_change(each, shop.catalogue, zone) for each in stored.changes],
        "since": since,
        "is_outdated": "outdated" in query or ("ask" in query and since != stored.revision),
        "doubts": [],
        "question": None,
    }
    if last := stored.rule or stored.changes[0].before:
        values["summary"] = summary(last, shop.catalogue, zone, now)
    if stored.rule:
        with shop.rules.trying_with(stored.rule):
            values["doubts"] = Doubter(shop, placements, now).doubts(stored.rule)
    if "ask" in query and since == stored.revision:
        button = _parse_button(query["ask"])
        wanted = _outcome(button, stored, since)
        if wanted and (hiding := hides_much(shop, wanted, stored.rule, now)):
            values["question"] = button, hiding, summary(wanted, shop.catalogue, zone, now)
    return await render(request, Page("rules/show", values))


@router.post("/rules/change")
async def change(request: Request, service: ServiceDep, holder: HolderDep) -> Response:
    fields = await read_form(request)
    rule_id, button = parse_id(fields.get("id", "")), _parse_button(fields.get("button", ""))
    revision = parse_revision(fields.get("revision", ""))
    stored = await service.ask(read_rule, rule_id)
    try:
        wanted, shop = _outcome(button, stored, revision), service.follower.memory.shop
        is_unasked = "sure" not in fields and revision == stored.revision
        if is_unasked and hides_much(shop, wanted, stored.rule, time.time()):
            return redirect(request, rule_address(rule_id, since=revision, ask=button))
        is_undo = button is Button.UNDO
        await service.writer.write(
            [
                RuleWrite(
                    rule_id=rule_id, rule=wanted, by=holder.name, revision=revision, is_undo=is_undo
                )
            ]
        )
    except StaleRule:
        return redirect(request, rule_address(rule_id, outdated=1))
    return redirect(request, rule_address(rule_id, since=revision))


def _parse_button(text: str) -> Button:
    if text not in Button:
        raise Invalid("the form does not say what to do with the rule")
    return Button(text)


def _outcome(button: Button, stored: StoredRule, revision: int) -> Rule | None:
    """What the button makes of the rule. Whether it may is decided by the write."""
    if button is Button.DELETE:
        return None
    if button is Button.UNDO:
        for each in stored.changes:
            if each.number == revision:
                return each.before
    elif stored.rule:
        return replace(stored.rule, paused=button is Button.PAUSE)
    raise StaleRule("the rule was changed meanwhile")
