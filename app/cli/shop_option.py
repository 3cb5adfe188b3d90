"""`--shop`, which may stand before a command, after it, or between its two words."""

from contextvars import ContextVar
from typing import Annotated, Any

from typer import BadParameter, Context, Option, Typer
from typer.core import TyperGroup
from typer.main import get_command

FOR_ALL_SHOPS = "serve", "worker", "shops"
"""These commands are about the whole installation."""

chosen_shop: ContextVar[str | None] = ContextVar("chosen_shop", default=None)


class WithShopOption(TyperGroup):
    """The top group. It gives the option to itself and to every command below it."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(**arguments)
        _add_option(self, _shop_option())

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in FOR_ALL_SHOPS and chosen_shop.get() is not None:
            ctx.fail(f"`{args[0]}` is for all shops, so it takes no --shop.")
        return super().resolve_command(ctx, args)


def _shop_option() -> Any:
    """Typer makes options only from a function's parameters, so this takes one from a stand-in."""
    stand_in = Typer(add_completion=False)
    purpose = "A hosted shop, or / for the main one. Also ALSOBOUGHT_SHOP."
    option = Option("--shop", metavar="NAME", help=purpose, callback=_choose, expose_value=False)

    @stand_in.command()
    def command(shop: Annotated[str | None, option] = None) -> None:
        pass

    return get_command(stand_in).params[0]


def _add_option(command: Any, option: Any) -> None:
    command.params.append(option)
    for name, below in getattr(command, "commands", {}).items():
        if name not in FOR_ALL_SHOPS:
            _add_option(below, option)


def _choose(context: Context, name: str | None) -> None:
    if name is None:
        return
    # An unset variable in a script must not send a restore to the main shop.
    if not name:
        raise BadParameter("the name is empty")
    if chosen_shop.get() not in (None, name):
        raise BadParameter("it is given twice, with different names")
    context.with_resource(chosen_shop.set(name))
