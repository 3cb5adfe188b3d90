"""Storing the shop's rules, each with a note of the change."""

from msgspec.structs import replace
from sqlalchemy import bindparam, func, select

from app.domain.errors import Conflict
from app.domain.rules import FIRST_REVISION, MOST_RULES, RuleChange, RuleWrite, StaleRule, is_same
from app.store.codecs import as_json
from app.store.reads.rules import read_rule
from app.store.tables import rule_changes, rules
from app.store.writes.transaction import WriteTransaction

KEPT_CHANGES = 1_000
_COUNT = select(func.count()).select_from(rules)
_LAST_NUMBER = select(func.max(rule_changes.c.number))
_FORGET = rule_changes.delete().where(rule_changes.c.number <= bindparam("up_to"))


def write_rule(write: WriteTransaction, given: RuleWrite) -> None:
    """The write lock is held, so no process can change the rule between the check and the write."""
    session, stored = write.session, read_rule(write.session, given.rule_id)
    if is_same(stored.rule, given.rule):
        return
    if given.revision not in (None, stored.revision):
        raise StaleRule("the rule was changed meanwhile")
    if stored.rule is None and session.rows(_COUNT)[0][0] >= MOST_RULES:
        raise Conflict(f"there are {MOST_RULES:,} rules, which is the limit; delete ended ones")
    number = (session.rows(_LAST_NUMBER)[0][0] or FIRST_REVISION) + 1
    if rule := given.rule:
        rule = replace(rule, updated_at=write.now, updated_by=given.by, revision=number)
        session.upsert(rules, [(given.rule_id, as_json(rule))])
    else:
        session.delete(rules.c.id, [given.rule_id])
    change = RuleChange(
        number=number,
        rule_id=given.rule_id,
        at=write.now,
        by=given.by,
        before=stored.rule,
        after=rule,
        is_undo=given.is_undo,
    )
    session.upsert(rule_changes, [(number, given.rule_id, as_json(change))])
    session.run(_FORGET, up_to=number - KEPT_CHANGES)
    write.changes.rules = True
