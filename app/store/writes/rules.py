"""Storing the shop's rules."""

from sqlalchemy import select

from app.domain.errors import Conflict
from app.domain.rules import MOST_RULES, Rule, RuleDeletion
from app.store.codecs import as_json
from app.store.tables import rules
from app.store.writes.transaction import WriteTransaction

_IDS = select(rules.c.id)


def write_rule(write: WriteTransaction, rule: Rule) -> None:
    ids = {rule_id for (rule_id,) in write.session.rows(_IDS)}
    if rule.id not in ids and len(ids) >= MOST_RULES:
        raise Conflict(f"there are {MOST_RULES:,} rules, which is the limit; delete ended ones")
    write.session.upsert(rules, [(rule.id, as_json(rule))])
    write.changes.rules = True


def delete_rule(write: WriteTransaction, deletion: RuleDeletion) -> None:
    if write.session.delete(rules.c.id, [deletion.id]):
        write.changes.rules = True
