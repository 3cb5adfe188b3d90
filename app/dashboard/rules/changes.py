"""A change to a rule in the words of the shop's staff."""

from dataclasses import dataclass
from datetime import tzinfo

from msgspec.structs import replace

from app.dashboard.rules.summary import summary, title_of
from app.domain.rules import Rule, RuleChange, is_same
from app.serving.state.catalogue import Catalogue


@dataclass(frozen=True)
class ShownChange:
    number: int
    rule_id: str
    title: str
    verb: str
    by: str
    at: int
    is_undo: bool
    differences: list[tuple[str, str]]
    """Each part of the summary that changed, as it was and as it became."""


def shown_change(change: RuleChange, catalogue: Catalogue, zone: tzinfo) -> ShownChange:
    def parts(rule: Rule) -> tuple[str, ...]:
        said = summary(rule, catalogue, zone, change.at)
        name = f"Named “{said.name}”" if said.name else "With no name"
        return name, said.what, said.where, said.when, "Paused" if rule.paused else "Not paused"

    before, after = change.before, change.after
    verb, rule, differences = _verb(change), after or before, []
    if before and after and verb == "Changed":
        differences = [
            (was, now) for was, now in zip(parts(before), parts(after), strict=True) if was != now
        ]
    return ShownChange(
        number=change.number,
        rule_id=change.rule_id,
        title=title_of(rule, catalogue) if rule else change.rule_id,
        verb=verb,
        by=change.by,
        at=change.at,
        is_undo=change.is_undo,
        differences=differences,
    )


def _verb(change: RuleChange) -> str:
    before, after = change.before, change.after
    if after is None:
        return "Deleted"
    if before is None:
        return "Brought back" if change.is_undo else "Created"
    if is_same(replace(before, paused=after.paused), after):
        return "Paused" if after.paused else "Resumed"
    return "Changed"
