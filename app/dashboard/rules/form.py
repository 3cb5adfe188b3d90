"""A rule as a form. Each field keeps what was typed, and is parsed as the API would parse it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, cast

from msgspec.structs import asdict
from wtforms import Field, Form, FormField, RadioField
from wtforms.form import BaseForm
from wtforms.validators import StopValidation

from app.domain.attribution import parse_placement
from app.domain.errors import Invalid
from app.domain.filters import MOST_DAYS, MOST_VALUES, Filter, parse_attribute_condition
from app.domain.products import LONGEST_LABEL
from app.domain.rules import LAST_POSITION, LONGEST_NAME, STRONGEST, WEAKEST, Action, Rule
from app.domain.values import parse_amount, parse_id, parse_number, parse_text
from app.serving.lists import parse_list_name

PICKED_FIELDS = "only", "category", "brand", "tag", "exclude", "exclude_category", "exclude_tag"
"""The fields of a filter that are filled by choosing among search results."""


class TextField(Field):
    """`text` is what was typed. `data` is what `parse` makes of it, or None if it is empty."""

    def __init__(self, parse: Callable[[str], Any], **options: Any) -> None:
        super().__init__(**options)
        self._parse = parse

    def process_data(self, value: Any) -> None:
        self.text = "" if value is None else str(value)

    def process_formdata(self, valuelist: list[str]) -> None:
        self.text = valuelist[0] if valuelist else ""

    def pre_validate(self, form: BaseForm) -> None:
        self.data = None
        try:
            self.data = self._parse(self.text.strip()) if self.text.strip() else None
        except Invalid as error:
            # A message in lower case, such as "is too long", needs a subject.
            subject = "This " if error.message[0].islower() else ""
            raise StopValidation(f"{subject}{error.message}.") from None


class ChoicesField(Field):
    """Several values, sent as hidden inputs or ticked boxes."""

    def __init__(self, parse: Callable[[str], str], **options: Any) -> None:
        super().__init__(**options)
        self._parse = parse

    def process_data(self, value: Any) -> None:
        self.data = list(value or ())

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = []
        for value in valuelist:
            self.add(value)

    def add(self, value: str) -> None:
        if len(self.data) == MOST_VALUES:
            raise Invalid(f"may hold at most {MOST_VALUES:,} values", self.short_name)
        if value not in self.data:
            self.data.append(self._parse(value))

    def remove(self, value: str) -> None:
        self.data = [each for each in self.data if each != value]

    def move_up(self, value: str) -> None:
        if value in self.data[1:]:
            place = self.data.index(value)
            self.data.insert(place - 1, self.data.pop(place))


def _parse_label(text: str) -> str:
    return parse_text(text, LONGEST_LABEL)


def _parse_decimal(text: str) -> float:
    """Much of the world writes 2,5. Only a comma before three digits could mean thousands."""
    whole, comma, fraction = text.partition(",")
    return parse_amount(f"{whole}.{fraction}" if comma and len(fraction) != 3 else text)


def _parse_count(text: str, most: int) -> int:
    if (number := parse_number(text)) not in range(1, most + 1):
        raise Invalid(f"Give a whole number from 1 to {most}")
    return int(number)


def _parse_strength(text: str) -> float:
    if not WEAKEST <= (strength := _parse_decimal(text)) <= STRONGEST:
        raise Invalid(f"Give a number from {WEAKEST:g} to {STRONGEST:g}")
    return strength


def _parse_attributes(text: str) -> tuple[str, ...]:
    lines = tuple(_parse_label(line.strip()) for line in text.splitlines() if line.strip())
    if len(lines) > MOST_VALUES:
        raise Invalid(f"Give at most {MOST_VALUES:,} lines")
    for line in lines:
        parse_attribute_condition(line)
    return lines


def _parse_day(text: str) -> date:
    with suppress(ValueError):
        if 1970 < (day := date.fromisoformat(text)).year < 9999:
            return day
    raise Invalid("Give a day such as 2027-03-01")


def _parse_time(text: str) -> time:
    with suppress(ValueError):
        # Python reads 24:00 as 00:00, which would be a day too early.
        if not text.removeprefix("T").startswith("24"):
            return time.fromisoformat(text)
    raise Invalid("Give a time such as 18:30")


class FilterForm(Form):
    search = TextField(_parse_label)
    searched = TextField(_parse_label)
    """The search that the page last showed. If `search` differs, Enter was pressed in that box."""
    only = ChoicesField(parse_id)
    exclude = ChoicesField(parse_id)
    category = ChoicesField(_parse_label)
    exclude_category = ChoicesField(_parse_label)
    brand = ChoicesField(_parse_label)
    tag = ChoicesField(_parse_label)
    exclude_tag = ChoicesField(_parse_label)
    attribute = TextField(_parse_attributes)
    exclude_attribute = TextField(_parse_attributes)
    min_price = TextField(_parse_decimal)
    max_price = TextField(_parse_decimal)
    newer_than = TextField(lambda text: _parse_count(text, MOST_DAYS))

    def choices(self, name: str) -> ChoicesField:
        return cast(ChoicesField, self[name])

    def to_filter(self) -> Filter:
        chosen: dict[str, Any] = {
            name: tuple(self[name].data) for name in PICKED_FIELDS if self[name].data
        }
        return Filter(
            **chosen,
            attribute=self.attribute.data or (),
            exclude_attribute=self.exclude_attribute.data or (),
            min_price=self.min_price.data,
            max_price=self.max_price.data,
            newer_than=self.newer_than.data,
        )


class DateTimeForm(Form):
    day = TextField(_parse_day)
    time = TextField(_parse_time)

    def validate_day(self, field: TextField) -> None:
        if self.time.text.strip() and field.data is None:
            raise StopValidation("Give the day as well as the time.")

    def to_seconds(self, zone: tzinfo, *, is_end: bool = False) -> int | None:
        """With no time, a rule starts as its first day begins and ends as its last day ends."""
        day, clock = self.day.data, self.time.data
        if day is None:
            return None
        if clock is None:
            day, clock = day + timedelta(days=is_end), time.min
        return int(datetime.combine(day, clock, zone).timestamp())


class RuleForm(Form):
    rule_id = TextField(parse_id)
    name = TextField(lambda text: parse_text(text, LONGEST_NAME))
    action = RadioField(choices=list(Action), coerce=Action)
    position = TextField(lambda text: _parse_count(text, LAST_POSITION))
    strength = TextField(_parse_strength)
    products = FormField(FilterForm)
    lists = ChoicesField(parse_list_name)
    placements = ChoicesField(parse_placement)
    new_placement = TextField(parse_placement)
    page = FormField(FilterForm)
    starts = FormField(DateTimeForm)
    ends = FormField(DateTimeForm)
    preview_list = TextField(_parse_label)
    preview_page = TextField(parse_id)
    preview_customer = TextField(parse_id)

    def filter_form(self, name: str) -> FilterForm:
        return self.products.form if name == "products" else self.page.form

    def validate(self, extra_validators: Any = None) -> bool:
        """The fields of the other actions are hidden, so their values and errors are dropped."""
        super().validate(extra_validators)
        if self.action.data is not Action.PIN:
            self.position.data, self.position.errors = None, []
        if self.action.data is not Action.BOOST:
            self.strength.data, self.strength.errors = None, []
        return not self.errors

    def to_rule(self, zone: tzinfo) -> Rule:
        """Only for a form that is valid."""
        placements = [*self.placements.data, self.new_placement.data]
        return Rule(
            id=parse_id(self.rule_id.text),
            name=self.name.data,
            action=self.action.data,
            products=self.products.form.to_filter(),
            position=self.position.data,
            strength=self.strength.data,
            lists=tuple(self.lists.data),
            placements=tuple(dict.fromkeys(filter(None, placements))),
            page=self.page.form.to_filter(),
            starts=self.starts.form.to_seconds(zone),
            ends=self.ends.form.to_seconds(zone, is_end=True),
        )


def form_of(rule: Rule, zone: tzinfo) -> RuleForm:
    return RuleForm(
        rule_id=rule.id,
        name=rule.name,
        action=rule.action,
        position=rule.position or 1,
        strength=_number_text(rule.strength or 3),
        products=_filter_texts(rule.products),
        lists=rule.lists,
        placements=rule.placements,
        page=_filter_texts(rule.page),
        starts=_moment_texts(rule.starts, zone, is_end=False),
        ends=_moment_texts(rule.ends, zone, is_end=True),
    )


def _filter_texts(given: Filter) -> dict[str, Any]:
    texts = asdict(given)
    for name in ("attribute", "exclude_attribute"):
        texts[name] = "\n".join(texts[name])
    for name in ("min_price", "max_price"):
        texts[name] = None if texts[name] is None else _number_text(texts[name])
    return texts


def _number_text(number: float) -> str:
    return str(number).removesuffix(".0")


def _moment_texts(seconds: int | None, zone: tzinfo, *, is_end: bool) -> dict[str, Any]:
    if seconds is None:
        return {}
    moment = datetime.fromtimestamp(seconds, zone)
    if moment.time() == time.min:
        return {"day": moment.date() - timedelta(days=is_end)}
    return {"day": moment.date(), "time": moment.time().isoformat().removesuffix(":00")}
