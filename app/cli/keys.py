"""`alsobought keys`."""

from app.cli.stores import open_store
from app.domain.keys import Scope, parse_key_name
from app.domain.values import as_rfc3339
from app.settings import Settings
from app.store.keys import create_key, read_keys, revoke_key


def create(settings: Settings, scope: Scope, name: str) -> None:
    with open_store(settings) as database:
        print(create_key(database, scope, parse_key_name(name)))


def show(settings: Settings) -> None:
    with open_store(settings) as database:
        rows = [(k.id, k.scope, as_rfc3339(k.created_at), k.name) for k in read_keys(database)]
    for row in [("id", "scope", "created", "name"), *rows]:
        print("{:13}{:14}{:22}{}".format(*row).rstrip())


def revoke(settings: Settings, key: str) -> None:
    with open_store(settings) as database:
        revoke_key(database, key)
    print("Revoked. Every process refuses it within a second.")
