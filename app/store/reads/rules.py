"""Reading the shop's rules, and the changes that were made to them."""

from typing import NamedTuple

import msgspec
from sqlalchemy import bindparam, select

from app.domain.rules import NO_REVISION, Rule, RuleChange
from app.store.database import Database, Session
from app.store.tables import rule_changes, rules

MOST_SHOWN = 20
_ALL = select(rules.c.body)
_ONE = _ALL.where(rules.c.id == bindparam("rule_id"))
_CHANGES = select(rule_changes.c.body).order_by(rule_changes.c.number.desc()).limit(MOST_SHOWN)
_OWN_CHANGES = _CHANGES.where(rule_changes.c.rule_id == bindparam("rule_id"))
_decode = msgspec.json.Decoder(Rule).decode
_decode_change = msgspec.json.Decoder(RuleChange).decode


class StoredRule(NamedTuple):
    """What is known under one id."""

    rule: Rule | None
    changes: list[RuleChange]
    """The latest, newest first."""

    @property
    def revision(self) -> int:
        """A deleted rule has one too, so that a form from before cannot bring it back."""
        if self.rule:
            return self.rule.revision
        return self.changes[0].number if self.changes else NO_REVISION


def read_rules(database: Database) -> list[Rule]:
    return [_decode(body) for (body,) in database.rows(_ALL)]


def read_rule(source: Database | Session, rule_id: str) -> StoredRule:
    changes = [_decode_change(body) for (body,) in source.rows(_OWN_CHANGES, rule_id=rule_id)]
    found = source.rows(_ONE, rule_id=rule_id)
    return StoredRule(_decode(found[0][0]) if found else None, changes)


def read_rule_changes(database: Database) -> list[RuleChange]:
    """The latest changes to any rule, newest first."""
    return [_decode_change(body) for (body,) in database.rows(_CHANGES)]
