"""`alsobought keys`."""

from app.cli.stores import open_store
from app.domain.keys import Scope
from app.domain.values import as_rfc3339, parse_text
from app.settings import Settings
from app.store.keys import create_key, read_keys, revoke_key

LONGEST_NAME = 200


def create(settings: Settings, scope: str, name: str) -> None:
    with open_store(settings) as database:
        name = " ".join(parse_text(name, LONGEST_NAME).split())
        print(create_key(database, Scope[scope.upper()], name))


def show(settings: Settings) -> None:
    with open_store(settings) as database:
        rows = [(k.id, k.scope, as_rfc3339(k.created_at), k.name) for k in read_keys(database)]
    for row in [("id", "scope", "created", "name"), *rows]:
        print("{:13}{:10}{:22}{}".format(*row).rstrip())


def revoke(settings: Settings, key: str) -> None:
    with open_store(settings) as database:
        revoke_key(database, key)
    print("Revoked. Every process refuses it within a second.")
