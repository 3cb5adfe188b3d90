"""`alsobought shops`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext

from app.cli.asking import confirm, contents
from app.cli.every_shop import failures
from app.cli.shop_settings import as_shown, given_to_main, parse_changes
from app.cli.stores import MAIN, open_store
from app.domain.errors import StoreError
from app.domain.values import as_rfc3339
from app.settings import Settings
from app.store.backup.copying import copy_store
from app.store.database import Database
from app.store.hosting import clear_leftovers, finish_abandoned, new_shop, remove_shop
from app.store.models import newest_model
from app.store.reads.figures import count_events_and_users
from app.store.shops import (
    HostedShop,
    check_name,
    open_shop,
    read_shops,
    replace_settings,
    revise,
    shop_named,
    stored_settings,
)
from app.store.writes.transaction import write_transaction

WELCOME = """\
Its dashboard, /docs and API are under {path} at the service's address,
as in http://localhost:8080{path}
Give that address to the shop's plugin. The shop has no key yet. Make one with:
  alsobought keys create --shop {name} --scope admin"""


def add(settings: Settings, name: str) -> None:
    check_name(name)
    with _main_store(settings) as main, new_shop(main, name, settings.data_dir):
        pass
    print(f"Added the shop {name}.")
    _welcome(settings, name)


def copy(settings: Settings, source: str, name: str) -> None:
    check_name(name)
    with _main_store(settings) as main:
        shop = None if source == MAIN else shop_named(source, read_shops(main))
        with (
            open_shop(main, shop) if shop else nullcontext(main) as original,
            new_shop(main, name, settings.data_dir) as target,
        ):
            own = stored_settings(original) if shop else given_to_main(settings)
            copy_store(original, target, own, settings.data_dir)
            copied = contents(target)
    print(f"Copied {source if shop else 'the main shop'} to {name} ({copied}).")
    print("The worker trains its model.")
    _welcome(settings, name)


def change_settings(settings: Settings, name: str, pairs: list[str]) -> None:
    changes = parse_changes(pairs)
    with _main_store(settings) as main:
        shop = shop_named(name, read_shops(main))
        with open_shop(main, shop) as database, write_transaction(database) as write:
            own = {k: v for k, v in (stored_settings(write.session) | changes).items() if v}
            settings.for_shop(shop, own)
            replace_settings(write.session, own)
        revise(main, shop)
    _print_settings(name, own)


def show(settings: Settings, name: str) -> None:
    with (
        _main_store(settings) as main,
        open_shop(main, shop_named(name, read_shops(main)), migrates=False) as database,
    ):
        _print_settings(name, stored_settings(database))


def show_all(settings: Settings) -> None:
    with _main_store(settings) as main:
        if not (shops := read_shops(main)):
            print("There is only the main shop. Host another with `alsobought shops add NAME`.")
            return
        width = max(len("name"), *(len(shop.name) for shop in shops))

        def print_row(name: str, events: str, users: str, trained: str) -> None:
            print(f"{name:{width}}  {events:>11}  {users:>10}  {trained}")

        def describe(shop: HostedShop) -> None:
            with open_shop(main, shop) as database:
                events, users = count_events_and_users(database)
                model = newest_model(database)
            trained = as_rfc3339(model.trained_at) if model else "not yet"
            print_row(shop.name, f"{events:,}", f"{users:,}", str(trained))

        print_row("name", "events", "users", "trained")
        for shop, reason in failures(shops, describe):
            print_row(shop.name, "?", "?", f"error: {reason}")


def remove(settings: Settings, name: str, *, is_confirmed: bool) -> None:
    with open_store(settings) as main:
        was_begun = finish_abandoned(main, name, settings.data_dir)
        clear_leftovers(main, settings.data_dir)
        if not was_begun:
            shop = shop_named(name, read_shops(main))
            if not is_confirmed:
                confirm(f"Remove {name} and all its data ({_contents_of(main, shop)})?", "removes")
            remove_shop(main, shop, settings.data_dir)
    print(f"Removed the shop {name}.")


@contextmanager
def _main_store(settings: Settings) -> Iterator[Database]:
    with open_store(settings) as main:
        clear_leftovers(main, settings.data_dir)
        yield main


def _contents_of(main: Database, shop: HostedShop) -> str:
    try:
        with open_shop(main, shop, migrates=False) as database:
            return contents(database)
    except StoreError:
        return "its store cannot be read"


def _welcome(settings: Settings, name: str) -> None:
    root = settings.root_path.rstrip("/")
    print(WELCOME.format(name=name, path=f"{root}/shops/{name}/"))


def _print_settings(name: str, own: Mapping[str, str]) -> None:
    for setting, value in sorted(as_shown(own).items()):
        print(f"{setting}={value}")
    if not own:
        print(f"{name} has the default of every setting.")
