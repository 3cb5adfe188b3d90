"""A rule as a form. Each field keeps what was typed, and is parsed as the API would parse it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import Any, cast
from urllib.parse import urlencode

from msgspec.structs import asdict
from wtforms import BooleanField, Field, Form, FormField, RadioField
from wtforms.form import BaseForm
from wtforms.validators import StopValidation

from app.domain.attribution import parse_placement
from app.domain.errors import Invalid
from app.domain.filters import (
    LONGEST_CONDITION,
    MOST_DAYS,
    MOST_VALUES,
    Filter,
    parse_attribute_condition,
)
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
        if text := self.text.strip():
            self.data = _parsed(self._parse, text)


class ChoicesField(Field):
    """Several values, sent as hidden inputs or ticked boxes."""

    def __init__(self, parse: Callable[[str], str], **options: Any) -> None:
        super().__init__(**options)
        self._parse = parse

    def process_data(self, value: Any) -> None:
        self.data = list(value or ())

    def process_formdata(self, valuelist: list[str]) -> None:
        self.data = list(dict.fromkeys(valuelist))

    def pre_validate(self, form: BaseForm) -> None:
        if len(self.data) > MOST_VALUES:
            raise StopValidation(f"Choose at most {MOST_VALUES:,} of one kind.")
        for value in self.data:
            _parsed(self._parse, value)

    def add(self, value: str) -> None:
        self.process_formdata([*self.data, value])

    def remove(self, value: str) -> None:
        self.data = [each for each in self.data if each != value]

    def move_up(self, value: str) -> None:
        if value in self.data[1:]:
            place = self.data.index(value)
            self.data.insert(place - 1, self.data.pop(place))


def _parsed(parse: Callable[[str], Any], text: str) -> Any:
    try:
        return parse(text)
    except Invalid as error:
        # A message in lower case, such as "is too long", needs a subject.
        subject = "This " if error.message[0].islower() else ""
        raise StopValidation(f"{subject}{error.message}.") from None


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
    lines = tuple(filter(None, map(str.strip, text.split("\n"))))
    if len(lines) > MOST_VALUES:
        raise Invalid(f"Give at most {MOST_VALUES:,} lines")
    for line in lines:
        parse_attribute_condition(parse_text(line, LONGEST_CONDITION))
    return lines


def _parse_day(text: str) -> date:
    try:
        day = date.fromisoformat(text)
    except ValueError:
        raise Invalid("Give a day such as 2027-03-01") from None
    if not 1970 <= day.year < 9999:
        raise Invalid(f"The year reads {day.year}. Give one such as 2027")
    return day


def _parse_time(text: str) -> time:
    with suppress(ValueError):
        # Python reads 24:00 as 00:00, which would be a day too early.
        clock = time.fromisoformat(text)
        if not text.removeprefix("T").startswith("24") and clock.tzinfo is None:
            return clock
    raise Invalid("Give a time such as 18:30")


class FilterForm(Form):
    search = TextField(_parse_label)
    searched = TextField(_parse_label)
    """The search that the page last showed. If `search` differs, Enter was pressed in that box."""
    only = ChoicesField(parse_id)
    nothing = BooleanField()
    """Only a program sets this, with an empty `only`."""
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

    @property
    def has_new_search(self) -> bool:
        return self.search.text.strip() not in ("", self.searched.text.strip())

    def validate_max_price(self, field: TextField) -> None:
        if field.data is not None and field.data < (self.min_price.data or 0):
            raise StopValidation("The highest price is below the lowest, so no product would fit.")

    def to_filter(self) -> Filter:
        chosen: dict[str, Any] = {
            name: tuple(self[name].data) for name in PICKED_FIELDS if self[name].data
        }
        if self.nothing.data:
            chosen.setdefault("only", ())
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
    fold = BooleanField()
    """Whether a stored time is in the second of the two hours that autumn's clocks repeat."""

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
        return int(datetime.combine(day, clock, zone).replace(fold=self.fold.data).timestamp())

    def is_skipped(self, zone: tzinfo) -> bool:
        """Whether the clocks go forward over the time that was typed."""
        if self.time.data is None or (seconds := self.to_seconds(zone)) is None:
            return False
        return bool(datetime.fromtimestamp(seconds, zone).time() != self.time.data)


class RuleForm(Form):
    rule_id = TextField(str)
    draft = TextField(str)
    revision = TextField(str)
    """Of the rule when the form was opened."""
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
    paused = BooleanField()
    preview_list = TextField(_parse_label)
    preview_page = TextField(parse_id)

    def filter_form(self, name: str) -> FilterForm:
        return self.products.form if name == "products" else self.page.form

    def leaves(self) -> Iterator[Field]:
        for field in self:
            yield from field.form if isinstance(field, FormField) else [field]

    def encoded(self) -> str:
        """As a browser would send it."""
        return urlencode([(each.name, text) for each in self.leaves() for text in _texts(each)])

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
            paused=self.paused.data,
        )


def parse_revision(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise Invalid("the form does not say which version of the rule it shows") from None


def _texts(field: Field) -> list[str]:
    if isinstance(field, TextField):
        return [field.text] if field.text else []
    if isinstance(field, ChoicesField):
        return list(field.data)
    return [str(field.data)] if field.data else []


def form_of(rule: Rule, draft_id: str, zone: tzinfo) -> RuleForm:
    return RuleForm(
        rule_id=rule.id,
        draft=draft_id,
        revision=rule.revision,
        paused=rule.paused,
        name=rule.name,
        action=rule.action,
        position=rule.position,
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
    texts["nothing"] = given.only == ()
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
    clock = moment.time().isoformat().removesuffix(":00")
    return {"day": moment.date(), "time": clock, "fold": moment.fold}
