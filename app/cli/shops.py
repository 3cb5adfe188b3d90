"""`alsobought shops`."""

from app.cli.stores import open_store
from app.settings import Settings
from app.store.hosting import new_shop


def add(settings: Settings, name: str) -> None:
    with open_store(settings) as main, new_shop(main, name, settings.data_dir):
        pass
    print(f"Added the shop {name}.")
