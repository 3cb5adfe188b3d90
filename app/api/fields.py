"""The domain's parsers as pydantic fields, each with its schema for the OpenAPI document."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import tzinfo
from typing import Annotated, Any

from fastapi.exceptions import RequestValidationError
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetCoreSchemaHandler,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, PydanticUseDefault, core_schema

from app.api.decoding import MOST_FIELDS
from app.domain.errors import Invalid
from app.domain.filters import MOST_VALUES
from app.domain.products import LONGEST_LABEL, MOST_LABELS, parse_labels
from app.domain.values import (
    LONGEST_ID,
    as_list,
    parse_amount,
    parse_bool,
    parse_id,
    parse_number,
    parse_text,
    parse_time,
    shown,
)
from app.settings import Settings

MOST_RECORDS = 10_000
FORBID_EXTRA = ConfigDict(extra="forbid")
Parser = Callable[[Any], Any]

current_settings: ContextVar[Settings] = ContextVar("settings")
"""For validators that need the shop's time zone or rating scale. FastAPI gives them no context."""


class Parameters(BaseModel):
    """A call's query parameters. An unknown parameter is refused."""

    model_config = FORBID_EXTRA


def validate(adapter: TypeAdapter[Any], value: Any, source: str) -> Any:
    """Validates a request's `query` or `body`, and fails with the error that FastAPI would."""
    try:
        return adapter.validate_python(value, from_attributes=True)
    except ValidationError as error:
        faults = [{**each, "loc": (source, *each["loc"])} for each in error.errors()]
        raise RequestValidationError(faults) from None


class Parsed:
    """Annotates a field with the function that parses it, and with its JSON schema."""

    def __init__(self, parse: Parser, **schema: Any) -> None:
        self._parse, self._schema = parse, schema

    def __get_pydantic_core_schema__(self, _: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        anything = handler.generate_schema(Annotated[Any, WithJsonSchema(self._schema)])
        return core_schema.no_info_after_validator_function(self._parse, anything)


def optional(parse: Parser, default: object = None) -> Parser:
    """PHP sends a missing value as null, false or the empty string."""
    return lambda value: default if value is None or value is False or value == "" else parse(value)


def _or_default(parse: Parser) -> Parser:
    """Like `optional`, but a missing value gets the field's own default."""

    def parse_given(value: Any) -> Any:
        if (parsed := parse_optional(value)) is None:
            raise PydanticUseDefault
        return parsed

    parse_optional = optional(parse)
    return parse_given


def in_shop_zone(parse: Callable[[Any, tzinfo], Any]) -> Parser:
    return lambda value: parse(value, current_settings.get().timezone)


def whole_number(low: int, high: int) -> Parsed:
    def parse(value: Any) -> int:
        number = parse_number(value)
        if not (low <= number <= high and number.is_integer()):
            raise Invalid(f"{shown(value)} is not a whole number from {low} to {high:,}")
        return int(number)

    return Parsed(_or_default(parse), type="integer", minimum=low, maximum=high)


def choice(*names: str) -> Parsed:
    def parse(value: Any) -> Any:
        if value not in names:
            raise Invalid(f"{shown(value)} is not one of {', '.join(names)}")
        return value

    return Parsed(_or_default(parse), type="string", enum=list(names))


def _parse_flag(value: Any) -> bool:
    """PHP writes false as the empty string, so only null means the default."""
    if value is None:
        raise PydanticUseDefault
    return parse_bool(value)


def parse_each(parse: Parser, value: Any) -> tuple[Any, ...]:
    """One value or several. Empty values are left out."""
    values = as_list(value)
    if len(values) > MOST_VALUES:
        raise Invalid(f"has {len(values):,} values, and the limit is {MOST_VALUES:,}")
    return tuple([parse(each) for each in values if each != "" and each is not None])


def repeated(parse: Parser, item: dict[str, Any], least: int = 0) -> Parsed:
    def parse_all(value: Any) -> tuple[Any, ...]:
        parsed = parse_each(parse, value)
        if len(parsed) < least:
            raise Invalid("is empty")
        return parsed

    return Parsed(parse_all, type="array", items=item, minItems=least, maxItems=MOST_VALUES)


def as_object(value: Any) -> Any:
    """PHP writes an empty object as `[]`."""
    return {} if value == [] else _limit_fields(value)


def _limit_fields(value: Any) -> Any:
    if isinstance(value, dict) and len(value) > MOST_FIELDS:
        raise Invalid(f"has an object of {len(value):,} fields; see /docs for the known ones")
    return value


def records(most: int = MOST_RECORDS) -> BeforeValidator:
    """One record or a list of them, counted before anything is validated."""

    def counted(value: Any) -> list[Any]:
        if len(values := as_list(value)) > most:
            raise Invalid(f"has {len(values):,} entries, and the limit is {most:,} a call")
        return [_limit_fields(value) for value in values]

    return BeforeValidator(counted)


ID: dict[str, Any] = {"type": "string", "minLength": 1, "maxLength": LONGEST_ID}
LABEL: dict[str, Any] = {"type": "string", "maxLength": LONGEST_LABEL}
LABELS: dict[str, Any] = {"type": "array", "items": LABEL, "maxItems": MOST_LABELS}
TIME: dict[str, Any] = {"type": ["string", "integer"]}

Id = Annotated[str, Parsed(parse_id, **ID)]
OptionalId = Annotated[str | None, Parsed(optional(parse_id), **ID)]
Ids = Annotated[tuple[str, ...], repeated(parse_id, ID)]
OneOrMoreIds = Annotated[tuple[str, ...], repeated(parse_id, ID, least=1)]
Names = Annotated[tuple[str, ...], repeated(lambda value: parse_text(value, LONGEST_LABEL), LABEL)]
LabelList = Annotated[
    tuple[str, ...], Parsed(optional(lambda value: parse_labels(as_list(value)), ()), **LABELS)
]
Amount = Annotated[float | None, Parsed(optional(parse_amount), type="number", minimum=0)]
Time = Annotated[int | None, Parsed(in_shop_zone(parse_time), **TIME)]
OBJECT = BeforeValidator(as_object)
FLAG = Parsed(_parse_flag, type="boolean")
