"""A hosted shop's settings as people type and read them."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from app.domain.errors import Invalid, Problem
from app.domain.values import shown
from app.settings import OF_A_SHOP, OF_THE_INSTALLATION, PREFIX, Settings
from app.store.backup.settings import WEBHOOK_SECRET

HIDDEN = "(hidden)"


def parse_changes(pairs: Iterable[str]) -> dict[str, str]:
    """An empty value unsets. A name may be spelled as its environment variable."""
    changes = {}
    for pair in pairs:
        typed, equals, value = (part.strip() for part in pair.partition("="))
        if not equals or not typed:
            raise Problem("give each setting as NAME=VALUE, or as NAME= to unset it")
        name = typed.lower().replace("-", "_").removeprefix(PREFIX.lower())
        if name not in OF_A_SHOP:
            raise Problem(f"{shown(typed)} {_why_refused(name)}")
        if not value.isprintable():
            raise Invalid("must be one line of printable text", name)
        changes[name] = value
    return changes


def _why_refused(name: str) -> str:
    if name in OF_THE_INSTALLATION:
        return f"holds for the whole installation; set {PREFIX}{name.upper()} for the service"
    if name == "api_key":
        return "is only for the main shop; make a key with `alsobought keys create --shop NAME`"
    if close := get_close_matches(name, OF_A_SHOP, 1):
        return f"is not a setting; did you mean {close[0]}?"
    return f"is not a shop's setting; those are {', '.join(OF_A_SHOP)}"


def as_shown(stored: Mapping[str, str]) -> dict[str, str]:
    return {name: HIDDEN if name == WEBHOOK_SECRET else value for name, value in stored.items()}


def given_to_main(settings: Settings) -> dict[str, str]:
    """What the main shop's environment sets, as a hosted shop would store it. No secret is."""
    given = settings.model_fields_set.intersection(OF_A_SHOP) - {WEBHOOK_SECRET}
    return {
        name: _as_text(value) for name in given if (value := getattr(settings, name)) is not None
    }


def _as_text(value: object) -> str:
    if isinstance(value, frozenset):
        return ",".join(sorted(value))
    return str(value).lower() if isinstance(value, bool) else str(value)
