"""The `ALSOBOUGHT_*` settings. None is needed to start."""

import os
import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from dotenv import dotenv_values
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from app.domain.errors import Invalid
from app.domain.events import Scale
from app.serving.options import ServingOptions
from app.training.options import Options, RatingSolver
lazy from app.store.shops import HostedShop

PREFIX = "ALSOBOUGHT_"
OF_THE_INSTALLATION = (
    "data_dir",
    "database_url",
    "database_password",
    "root_path",
    "log_level",
    "first_key",
)
"""These hold for every shop."""


def _parse_statuses(value: Any) -> frozenset[str]:
    words = value.split(",") if isinstance(value, str) else value
    return frozenset(word.strip().lower().removeprefix("wc-") for word in words)


Lower = BeforeValidator(lambda value: str(value).strip().lower())
Statuses = Annotated[frozenset[str] | None, NoDecode, BeforeValidator(_parse_statuses)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        allow_inf_nan=False,
    )

    data_dir: Path = Path("data")
    database_url: SecretStr | None = None
    database_password: SecretStr | None = None
    shop: str | None = None
    api_key: SecretStr | None = None
    first_key: bool = True
    root_path: str = ""
    log_level: Annotated[Literal["debug", "info", "warning", "error"], Lower] = "info"

    train_interval: float = Field(3600, gt=0)
    factors: int | None = Field(None, ge=1, le=512)
    regularization: float | None = Field(None, ge=0)
    alpha: float | None = Field(None, gt=0)
    iterations: int | None = Field(None, ge=1)
    seed: int = Field(0, ge=0, lt=2**31)

    rating_solver: Annotated[RatingSolver, Lower] = "bayes"
    rating_learning_rate: float | None = Field(None, gt=0)
    rating_min_count: int | None = Field(None, ge=0)
    rating_min: float = 0
    rating_max: float = 5

    include_purchased: bool = False
    catalogue_only: Annotated[Literal["auto"] | bool, Lower] = "auto"
    timezone: ZoneInfo = ZoneInfo("UTC")
    woocommerce_secret: SecretStr | None = None
    woocommerce_statuses: Statuses = Field(None, validate_default=False)

    @model_validator(mode="after")
    def _check_rating_scale(self) -> Self:
        if self.rating_min >= self.rating_max:
            raise ValueError(f"{PREFIX}RATING_MIN must be below {PREFIX}RATING_MAX")
        return self

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.rating_min, self.rating_max)

    @property
    def serving(self) -> ServingOptions:
        return ServingOptions(self.scale, self.catalogue_only)

    @property
    def training(self) -> Options:
        return Options(**{name: getattr(self, name) for name in Options.__dataclass_fields__})

    @property
    def heartbeat_file(self) -> Path:
        return self.data_dir / "heartbeat"

    @property
    def model_dir(self) -> Path:
        return self.data_dir / "models"

    def for_shop(self, shop: HostedShop, stored: Mapping[str, str]) -> Settings:
        """A hosted shop's settings. Of the main shop's, it inherits only `train_interval`."""
        shared = {name: getattr(self, name) for name in (*OF_THE_INSTALLATION, "train_interval")}
        own = {name: value for name, value in stored.items() if name in OF_A_SHOP}
        given: dict[str, Any] = shared | own
        try:
            return _HostedSettings(**given, shop=shop.name, folder=shop.folder)
        except ValidationError as error:
            name, message = _first_fault(error)
            raise Invalid(
                re.sub(rf"{PREFIX}(\w+)", lambda m: m[1].lower(), message), name
            ) from None


class _HostedSettings(Settings):
    model_config = SettingsConfigDict(env_file=None)

    folder: Path

    @classmethod
    def settings_customise_sources(cls, *_: Any, **sources: Any) -> Any:
        """The environment describes the main shop, so it is not read."""
        return (sources["init_settings"],)

    @property
    def model_dir(self) -> Path:
        return self.data_dir / self.folder / "models"


OF_A_SHOP = [
    name for name in Settings.model_fields if name not in (*OF_THE_INSTALLATION, "shop", "api_key")
]
"""What a hosted shop can set. A key is not among them, since keys are stored only as hashes."""

VARIABLES = [PREFIX + name.upper() + end for name in Settings.model_fields for end in ("", "_FILE")]
"""Every environment variable that is a setting."""


def read_settings(*, with_shop: bool = False) -> Settings:
    """From the environment and `.env`. `NAME_FILE` names a file that holds the value of `NAME`.

    Only a command asks for `shop`. The service is for all shops, whatever that variable says.
    """
    given = {**dotenv_values(".env"), **os.environ}
    _refuse_misspellings(given)
    from_files: dict[str, Any] = {}
    for name in Settings.model_fields:
        variable = f"{PREFIX}{name.upper()}"
        if (path := given.get(f"{variable}_FILE")) and not given.get(variable):
            try:
                from_files[name] = Path(path).read_text().strip()
            except OSError as error:
                raise Invalid(f"cannot read {path}: {error.strerror}", f"{variable}_FILE") from None
            if not from_files[name]:
                raise Invalid(f"{path} is empty", f"{variable}_FILE")
    try:
        return Settings(**from_files if with_shop else from_files | {"shop": None})
    except ValidationError as error:
        wrong, message = _first_fault(error)
        raise Invalid(message, PREFIX + wrong.upper() if wrong else "settings") from None


def _first_fault(error: ValidationError) -> tuple[str | None, str]:
    """The setting's name, unless the fault lies between several, and what is wrong."""
    first = error.errors()[0]
    name = str(first["loc"][0]) if first["loc"] else None
    return name, first["msg"].removeprefix("Value error, ")


def _refuse_misspellings(variables: Iterable[str]) -> None:
    """A misspelt DATABASE_URL would quietly start an empty store.

    A name that resembles no setting is allowed, since another program may use the prefix too.
    """
    known = [variable.removeprefix(PREFIX) for variable in VARIABLES]
    for variable in variables:
        name = variable.removeprefix(PREFIX)
        if name != variable and name.upper() not in known:
            for meant in get_close_matches(name, known, 1, 0.9):
                raise Invalid(f"is not a setting; did you mean {PREFIX}{meant}?", variable)
