"""What keeps a form from being saved. Each mistake is marked on its field."""

from collections.abc import Iterator
from datetime import datetime, tzinfo

from wtforms import Field

from app.dashboard.rules.form import RuleForm
from app.dashboard.rules.picker import Picker
from app.domain.errors import Invalid
from app.domain.rules import MOST_PINNED, STRONGEST, WEAKEST, Rule, check_rule
from app.domain.values import start_of

Mistake = tuple[Field, str]


def parse_rule(form: RuleForm, zone: tzinfo) -> Rule | None:
    """The rule so far, if it is whole. A part that is still missing is not marked."""
    if not form.validate():
        return None
    rule = form.to_rule(zone)
    return None if any(_missing(form, rule)) else rule


def check_form(
    form: RuleForm, pickers: dict[str, Picker], stored: Rule | None, zone: tzinfo, now: float
) -> Rule | None:
    """The rule, if it is all that was typed and may replace `stored`."""
    rule = form.to_rule(zone) if form.validate() else None
    mistakes = list(_unused_searches(form, pickers))
    if rule:
        mistakes += [*_missing(form, rule), *_wrong_times(form, rule, stored, zone, now)]
    for field, message in mistakes:
        field.errors = field.errors or [message]
    return None if mistakes else rule


def _unused_searches(form: RuleForm, pickers: dict[str, Picker]) -> Iterator[Mistake]:
    for name, picker in pickers.items():
        chosen = form.filter_form(name)
        text = chosen.search.text.strip()
        if text and (chosen.has_new_search or not picker.has_chosen_a_result(chosen)):
            advice = "Press Add beside what you mean, or clear the search."
            yield chosen.search, f"“{text}” is typed, but not part of the rule yet. {advice}"


def _missing(form: RuleForm, rule: Rule) -> Iterator[Mistake]:
    """What `check_rule` refuses, in the words of the form."""
    search = form.products.search
    try:
        check_rule(rule)
    except Invalid as error:
        yield {
            "products": (search, "Choose at least one product, category, brand or tag."),
            "products.only": (
                search,
                f"A pin needs from 1 to {MOST_PINNED} products, each added by name. "
                "To favour a whole category, brand or tag, choose Boost.",
            ),
            "strength": (form.strength, f"Give a strength from {WEAKEST:g} to {STRONGEST:g}."),
            "until": (form.ends.day, "The rule must end after it starts."),
        }[error.field or ""]


def _wrong_times(
    form: RuleForm, rule: Rule, stored: Rule | None, zone: tzinfo, now: float
) -> Iterator[Mistake]:
    """A time in the past is most likely a wrong year, unless the rule already had it."""
    for moment in form.starts.form, form.ends.form:
        if moment.is_skipped(zone):
            yield moment.time, "The clocks go forward over this time on that day."
    today = start_of(datetime.fromtimestamp(now, zone).date(), zone)
    if (rule.starts or today) < today and not (stored and stored.starts == rule.starts):
        yield form.starts.day, "The first day has already passed. Leave it empty to start at once."
    if rule.has_ended(now) and not (stored and stored.ends == rule.ends):
        yield form.ends.day, "The last day or time has already passed."
