"""Doing one thing to every shop, where one that fails does not stop the others."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator

from app.cli.stores import open_store
from app.domain.errors import Problem
from app.settings import Settings
from app.store.database import Database
from app.store.hosting import clear_leftovers
from app.store.migrate import SCHEMA
from app.store.shops import HostedShop, open_shop, read_shops

log = logging.getLogger(__name__)


def failures[Shop](
    shops: Iterable[Shop], action: Callable[[Shop], object]
) -> Iterator[tuple[Shop, str]]:
    """Runs the action for each shop, and yields those that failed, with the reason."""
    for shop in shops:
        try:
            action(shop)
        except (Problem, OSError) as error:
            yield shop, str(error)
        except Exception as error:
            # Damaged rows can break anything, and the message may quote them.
            yield shop, f"its store may be damaged ({type(error).__name__})"


def report(failed: Iterable[tuple[HostedShop | None, str]], outcome: str) -> None:
    """Prints each failure as it comes, and then fails if there was any. None is the main shop."""
    names = []
    for shop, reason in failed:
        names.append(shop.name if shop else "the main shop")
        print(f"Error: {names[-1]}: {reason}", file=sys.stderr)
    if names:
        raise Problem(f"every shop {outcome}, except {', '.join(names)}")


def migrate(settings: Settings) -> None:
    """`alsobought migrate`, for the shop that is named or else for all."""
    with open_store(settings) as database:
        print(f"The database has schema {SCHEMA}, the newest.")
        if not database.is_hosted and (shops := read_shops(database)):
            report(_upgrade(database, shops), "has the newest schema")
            print(f"So has every hosted shop ({len(shops):,}).")


def prepare_to_serve(settings: Settings, main: Database) -> None:
    """Upgrades every shop now, so that no shopper waits for that."""
    clear_leftovers(main, settings.data_dir)
    for shop, reason in _upgrade(main, read_shops(main)):
        log.error("a shop cannot be opened", extra={"shop": shop.name, "error": reason})


def _upgrade(main: Database, shops: list[HostedShop]) -> Iterator[tuple[HostedShop, str]]:
    return failures(shops, lambda shop: open_shop(main, shop).close())
