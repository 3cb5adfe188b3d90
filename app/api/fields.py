"""The domain's readers as pydantic fields, each with its entry in the OpenAPI page."""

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

from app.api.decoding import count_fields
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
CLOSED = ConfigDict(extra="forbid")
Parser = Callable[[Any], Any]

current_settings: ContextVar[Settings] = ContextVar("settings")
"""For validators that need the shop's time zone or rating scale. FastAPI gives them no context."""


class Parameters(BaseModel):
    """A call's query parameters. Any other is refused."""

    model_config = CLOSED


def validate(adapter: TypeAdapter[Any], value: Any, source: str) -> Any:
    """Validates a request's `query` or `body`, and fails with the error that FastAPI would."""
    try:
        return adapter.validate_python(value, from_attributes=True)
    except ValidationError as error:
        faults = [{**each, "loc": (source, *each["loc"])} for each in error.errors()]
        raise RequestValidationError(faults) from None


class Read:
    """Annotates a field with the function that reads it, and with its JSON schema."""

    def __init__(self, parse: Parser, **schema: Any) -> None:
        self._parse, self._schema = parse, schema

    def __get_pydantic_core_schema__(self, _: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        anything = handler.generate_schema(Annotated[Any, WithJsonSchema(self._schema)])
        return core_schema.no_info_after_validator_function(self._parse, anything)


def optional(parse: Parser, default: object = None) -> Parser:
    """PHP sends a missing value as null, false or the empty string."""
    return lambda value: default if value is None or value is False or value == "" else parse(value)


def or_default(parse: Parser) -> Parser:
    """As `optional`, for a field of a model that has a default."""

    def parse_given(value: Any) -> Any:
        if (parsed := parse_optional(value)) is None:
            raise PydanticUseDefault
        return parsed

    parse_optional = optional(parse)
    return parse_given


def in_shop_zone(parse: Callable[[Any, tzinfo], Any]) -> Parser:
    return lambda value: parse(value, current_settings.get().timezone)


def whole(low: int, high: int) -> Read:
    def parse(value: Any) -> int:
        number = parse_number(value)
        if not (low <= number <= high and number.is_integer()):
            raise Invalid(f"{shown(value)} is not a whole number from {low} to {high:,}")
        return int(number)

    return Read(or_default(parse), type="integer", minimum=low, maximum=high)


def choice(*names: str) -> Read:
    def parse(value: Any) -> Any:
        if value not in names:
            raise Invalid(f"{shown(value)} is not one of {', '.join(names)}")
        return value

    return Read(or_default(parse), type="string", enum=list(names))


def _parse_flag(value: Any) -> bool:
    """PHP writes false as the empty string, so only null means the default."""
    if value is None:
        raise PydanticUseDefault
    return parse_bool(value)


def parse_each(parse: Parser, value: Any) -> tuple[Any, ...]:
    """One value or several. Empty ones are left out."""
    values = as_list(value)
    if len(values) > MOST_VALUES:
        raise Invalid(f"has {len(values):,} values, and the limit is {MOST_VALUES:,}")
    return tuple([parse(each) for each in values if each != "" and each is not None])


def repeated(parse: Parser, item: dict[str, Any], least: int = 0) -> Read:
    def parse_all(value: Any) -> tuple[Any, ...]:
        parsed = parse_each(parse, value)
        if len(parsed) < least:
            raise Invalid("is empty")
        return parsed

    return Read(parse_all, type="array", items=item, minItems=least, maxItems=MOST_VALUES)


def records(most: int = MOST_RECORDS) -> BeforeValidator:
    """One record or a list of them, counted before anything is validated."""

    def counted(value: Any) -> list[Any]:
        if len(values := as_list(value)) > most:
            raise Invalid(f"has {len(values):,} entries, and the limit is {most:,} a call")
        return [count_fields(value) for value in values]

    return BeforeValidator(counted)


ID: dict[str, Any] = {"type": "string", "minLength": 1, "maxLength": LONGEST_ID}
LABEL: dict[str, Any] = {"type": "string", "maxLength": LONGEST_LABEL}
LABELS: dict[str, Any] = {"type": "array", "items": LABEL, "maxItems": MOST_LABELS}
TIME: dict[str, Any] = {"type": ["string", "integer"]}

Id = Annotated[str, Read(parse_id, **ID)]
MaybeId = Annotated[str | None, Read(optional(parse_id), **ID)]
Ids = Annotated[tuple[str, ...], repeated(parse_id, ID)]
SomeIds = Annotated[tuple[str, ...], repeated(parse_id, ID, least=1)]
Names = Annotated[tuple[str, ...], repeated(lambda value: parse_text(value, LONGEST_LABEL), LABEL)]
LabelList = Annotated[
    tuple[str, ...], Read(optional(lambda value: parse_labels(as_list(value)), ()), **LABELS)
]
Amount = Annotated[float | None, Read(optional(parse_amount), type="number", minimum=0)]
Time = Annotated[int | None, Read(in_shop_zone(parse_time), **TIME)]
FLAG = Read(_parse_flag, type="boolean")
