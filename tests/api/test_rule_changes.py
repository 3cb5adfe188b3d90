"""Who changed a rule and when, pausing, and writes from a page that is out of date."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from app.domain.filters import Filter
from app.domain.rules import NO_REVISION, Action, Rule, RuleWrite, StaleRule
from app.store import rule_drafts
from app.store.apply import apply
from app.store.codecs import as_json
from app.store.reads.rules import read_rule, read_rule_changes
from app.store.tables import rules
from tests.api.harness import event
from tests.dashboard.rule_forms import key_for

PIN = {"action": "pin", "products": {"only": ["a"]}, "until": "2099-01-01T00:00:00Z"}


def rule(name):
    return Rule(id="r", name=name, action=Action.BLOCK, products=Filter(only=("a",)))


def write(database, name, revision=None):
    given = RuleWrite(rule_id="r", rule=name and rule(name), by="Mia", revision=revision)
    apply(database, [given])


def test_a_paused_rule_does_nothing_and_says_who_paused_it(api):
    api.post("events", [event(f"u{n}", p) for n, p in enumerate("bba")])
    api.ok("PUT", "rules", PIN, id="r")
    assert api.ids("popular") == ["a", "b"]
    read, started = api.get("rules", id="r"), int(time.time())
    forged = {"paused": True, "updated_by": "Somebody", "updated_at": "2001-01-01T00:00:00Z"}
    mia = {"X-API-Key": key_for(api, "Mia")}
    api.client.put("/v1/rules/r", json=read | forged, headers=mia).raise_for_status()
    assert api.ids("popular") == ["b", "a"]
    paused = api.get("rules", id="r")
    assert paused == read | {
        "paused": True,
        "updated_by": "Mia",
        "updated_at": paused["updated_at"],
    }
    assert started <= datetime.fromisoformat(paused["updated_at"]).timestamp() <= time.time()

    api.ok("PUT", "rules", paused, id="r")
    assert api.get("rules", id="r") == paused
    api.ok("PUT", "rules", read, id="r")
    assert api.ids("popular") == ["a", "b"]
    assert len(read_rule_changes(api.database)) == 3


def test_of_writers_that_saw_one_revision_only_one_changes_the_rule(database):
    def attempt(name):
        try:
            write(database, name, seen)
        except StaleRule:
            return None
        return name

    write(database, "first", NO_REVISION)
    seen = read_rule(database, "r").revision
    with ThreadPoolExecutor(4) as pool:
        (winner,) = filter(None, pool.map(attempt, "abcdefgh"))
    write(database, winner, seen)
    stored = read_rule(database, "r")
    assert [each.after.name for each in stored.changes] == [winner, "first"]


def test_no_earlier_form_brings_back_a_deleted_rule(database, monkeypatch):
    with database.transaction() as session:
        session.upsert(rules, [("r", as_json(rule("released")))])
    seen = read_rule(database, "r").revision
    write(database, None, seen)
    for revision in NO_REVISION, seen:
        with pytest.raises(StaleRule):
            write(database, "back", revision)

    monkeypatch.setattr("app.store.writes.rules.KEPT_CHANGES", 1)
    other = Rule(id="other", action=Action.BLOCK, products=Filter(only=("b",)))
    apply(database, [RuleWrite(rule_id="other", rule=other, by="Mia")])
    assert [each.rule_id for each in read_rule_changes(database)] == ["other"]
    with pytest.raises(StaleRule):
        write(database, "back", seen)


def test_a_key_keeps_its_latest_drafts_for_a_while(database, monkeypatch):
    monkeypatch.setattr(rule_drafts, "MOST_DRAFTS", 2)
    for owner, draft_id in ("bob", "a"), ("mia", "a"), ("mia", "b"), ("mia", "c"), ("mia", "c"):
        rule_drafts.store_draft(database, owner, draft_id, "", owner)
    assert [each.id for each in rule_drafts.list_drafts(database, "mia")] == ["c", "b"]
    assert [rule_drafts.read_draft(database, each, "a") for each in ("bob", "mia")] == ["bob", None]
    monkeypatch.setattr(rule_drafts, "KEPT_SECONDS", -10)
    assert rule_drafts.read_draft(database, "bob", "a") is None
