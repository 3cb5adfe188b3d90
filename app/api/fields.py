"""The domain's readers as pydantic fields, each with its entry in the OpenAPI page."""

from collections.abc import Callable
from typing import Annotated, Any, cast

from pydantic import BeforeValidator, ConfigDict
from pydantic_core import CoreSchema, core_schema

from app.api.decoding import as_list
from app.domain.errors import Invalid
from app.domain.products import LONGEST_LABEL, MOST_LABELS, parse_labels
from app.domain.values import (
    LONGEST_ID,
    parse_amount,
    parse_bool,
    parse_id,
    parse_number,
    parse_text,
    parse_time,
    shown,
)

MOST_IDS = 1_000
MOST_RECORDS = 10_000
CLOSED = ConfigDict(extra="forbid")
Parser = Callable[[Any], Any]


class Read:
    """Annotates a field with the function that reads it. `zoned` ones also get the time zone."""

    def __init__(self, parse: Callable[..., Any], *, zoned: bool = False, **schema: Any) -> None:
        self._parse, self._zoned, self._schema = parse, zoned, schema

    def __get_pydantic_core_schema__(self, *_: object) -> CoreSchema:
        if self._zoned:
            return core_schema.with_info_plain_validator_function(
                lambda value, info: self._parse(value, cast(Any, info.context).timezone)
            )
        return core_schema.no_info_plain_validator_function(self._parse)

    def __get_pydantic_json_schema__(self, *_: object) -> dict[str, Any]:
        return dict(self._schema)


def optional(parse: Parser, default: object = None) -> Parser:
    """PHP sends a missing value as null, false or the empty string."""
    return lambda value: default if value is None or value is False or value == "" else parse(value)


def whole(low: int, high: int, default: int | None = None) -> Read:
    def parse(value: Any) -> int:
        number = parse_number(value)
        if not (low <= number <= high and number.is_integer()):
            raise Invalid(f"{shown(value)} is not a whole number from {low} to {high:,}")
        return int(number)

    usual: dict[str, Any] = {} if default is None else {"default": default}
    return Read(optional(parse, default), type="integer", minimum=low, maximum=high, **usual)


def choice(*names: str) -> Read:
    """The first is the default."""

    def parse(value: Any) -> Any:
        if value not in names:
            raise Invalid(f"{shown(value)} is not one of {', '.join(names)}")
        return value

    return Read(optional(parse, names[0]), type="string", enum=list(names), default=names[0])


def flag(default: bool | None = None) -> Read:
    usual: dict[str, Any] = {} if default is None else {"default": default}
    return Read(lambda v: default if v is None else parse_bool(v), type="boolean", **usual)


def repeated(parse: Parser, item: dict[str, Any], least: int = 0) -> Read:
    def parse_all(value: Any) -> tuple[Any, ...]:
        values = as_list(value)
        if len(values) > MOST_IDS:
            raise Invalid(f"has {len(values):,} values, and the limit is {MOST_IDS:,}")
        parsed = tuple([parse(each) for each in values if each != "" and each is not None])
        if len(parsed) < least:
            raise Invalid("is empty")
        return parsed

    return Read(parse_all, type="array", items=item, minItems=least, maxItems=MOST_IDS)


def records(most: int = MOST_RECORDS) -> BeforeValidator:
    """Counts before anything is validated."""

    def counted(value: Any) -> list[Any]:
        if len(values := as_list(value)) > most:
            raise Invalid(f"has {len(values):,} entries, and the limit is {most:,} a call")
        return values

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
Labels = Annotated[
    tuple[str, ...], Read(optional(lambda value: parse_labels(as_list(value)), ()), **LABELS)
]
Amount = Annotated[float | None, Read(optional(parse_amount), type="number", minimum=0)]
Time = Annotated[int | None, Read(parse_time, zoned=True, **TIME)]
