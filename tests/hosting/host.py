"""An installation with hosted shops: its commands in this process, and a look into its stores."""

import os
from contextlib import ExitStack, chdir
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

from sqlalchemy import inspect, select
from typer.testing import CliRunner

from app.cli.main import cli
from app.cli.stores import open_store
from app.domain.orders import Line, Order
from app.settings import Settings
from app.store.apply import apply
from app.store.reads.scans import all_events
from app.store.shops import open_shop, read_shops, shop_file, shop_named
from app.store.tables import shops
from tests.production.promises import sql
from tests.service import Installation


def sell(database, *order_ids):
    apply(database, [Order(id, {"mug": Line(1)}, f"buyer-{id}", 1_750_000_000) for id in order_ids])


def sold(database):
    return sorted(event.order_id for event in all_events(database))


class Host(Installation):
    def __init__(self, folder, url=None):
        super().__init__(folder, database_url=url)
        self.settings = Settings(_env_file=None, data_dir=self.data_dir, database_url=url)
        self._stack = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def __call__(self, command, input=None, status=0, **variables):
        """All that the command prints. One that fails raises its `Problem`."""
        env = self.env | {f"ALSOBOUGHT_{name.upper()}": value for name, value in variables.items()}
        with chdir(self.folder), patch.dict(os.environ, env, clear=True):
            done = CliRunner().invoke(cli, command, input, catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.stderr + done.stdout

    @cached_property
    def main(self):
        return self._stack.enter_context(open_store(self.settings))

    def names(self):
        return [shop.name for shop in read_shops(self.main)]

    def shop(self, name):
        return shop_named(name, read_shops(self.main))

    def open(self, name):
        return self._stack.enter_context(open_shop(self.main, self.shop(name)))

    def add(self, name, *order_ids):
        self(f"shops add {name}")
        sell(database := self.open(name), *order_ids)
        return database

    def traces(self):
        """Every row, table and file that some hosted shop could have left."""
        files = {path.name for path in self.data_dir.glob("shops/*")}
        if self.main.is_local:
            beside = Path(self.main.engine.url.database).parent
            files |= {path.name for path in (*beside.glob("shops/*"), *beside.glob("*-claim-*"))}
        rows = {name for (name,) in self.main.rows(select(shops.c.name))}
        return rows, set(inspect(self.main.engine).get_table_names()), files

    def lose_store(self, name):
        shop = self.shop(name)
        if self.main.is_local:
            for path in shop_file(self.main, shop).parent.glob("*.db*"):
                path.unlink()
        for table in inspect(self.main.engine).get_table_names():
            if table.startswith(shop.prefix):
                sql(self.main, f"DROP TABLE {table}")
