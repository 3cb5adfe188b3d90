import secrets
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from clients.build import build
from tests.api.harness import KEY
from tests.clients.many_stores import many_stores
from tests.clients.php_site import PhpSite, unpack

HERE = Path(__file__).parent


def typed(value):
    return [str(each) for each in value] if isinstance(value, list) else str(value)


def assignments(row):
    return ", ".join(f"{name} = {value}" for name, value in row.items())


class Shop(PhpSite):
    """The built module, installed in the stand-ins beside this file."""

    def __init__(self, module, folder, dsn):
        environment = {"SHOP_MODULE": module, "SHOP_FOLDER": folder, "SHOP_DSN": dsn}
        super().__init__(HERE / "shop.php", "Alsobought\\PrestaShop", **environment)
        self.run(
            "require $given[0]; \\Db::getInstance()->getLink()->exec($given[1]);",
            str(HERE / "prestashop.php"),
            (HERE / "schema.sql").read_text(),
        )
        assert self.php("return $module->install();")
        self.serve(module.parent)
        for page in folder.glob("page-*"):
            page.unlink()

    def sql(self, *statements):
        self.php("array_map('sql', $given);", *statements)

    def submit(self, form, **fields):
        """Posts a form of the settings page, and gives the reason if it is refused."""
        posted = {f"alsobought_{name}": typed(value) for name, value in fields.items()}
        return self.php("$_POST = $given[0]; return Admin\\Forms::save($given[1]);", posted, form)

    def page(self):
        """What the settings page's template is given."""
        return self.php(
            "$_SERVER['REQUEST_METHOD'] = 'GET'; return json_decode($module->getContent());"
        )

    def status(self):
        """What the settings page's background request shows."""
        return self.php(
            "return json_decode((new Admin\\SettingsPage($module))->sendAndShowStatus());"
        )

    def answer(self, label):
        question = self.status()["question"]
        (value,) = (value for value, text in question["answers"].items() if label in text)
        assert self.submit("answer", question=question["id"], answer=value) is None

    def connect(self, service):
        assert self.submit("connection", url=service.url, key=service.key) is None
        return self.send()

    def send(self):
        """Runs the job, and gives the sentence that the settings page would then show."""
        return self.php(
            "Sending\\Job::run(100); return Service::messages()->status(Service::sync()->status());"
        )

    def announce(self, action, kind, profile=1, **fields):
        """Calls the hook that follows an employee's saving or deleting of an object."""
        self.php(
            "$context->employee = new \\ObjectModel(['id_profile' => $given[1]]);"
            f"hook('actionObject{action}After', ['object' => new \\{kind}($given[0])]);",
            fields,
            profile,
        )

    def add_order(self, order_id, quantities, email=None, **columns):
        """The buyer has the order's number, and is a guest if they have an `email`."""
        total = sum(10 * product * quantity for product, quantity in quantities.items())
        row = {"id_order": order_id, "id_customer": order_id, "date_add": "'2025-07-01 12:00:00'"}
        row |= {"total_paid_tax_incl": total} | columns
        buyer = f"{row['id_customer']}, '{email or f'{order_id}@example.com'}', {email is not None}"
        self.sql(
            f"INSERT IGNORE INTO ps_customer VALUES ({buyer}, 0)",
            f"INSERT INTO ps_orders SET {assignments(row)}",
            *(
                f"INSERT INTO ps_order_detail SET id_order = {order_id}, product_id = {product},"
                f" product_quantity = {n}, unit_price_tax_incl = {10 * product},"
                f" total_price_tax_excl = {10 * product * n}"
                for product, n in quantities.items()
            ),
        )

    def add_voucher(self, order_id, value, free_shipping=False, **rule):
        rule_id = self.php("return 1 + sql('SELECT COUNT(*) FROM ps_cart_rule')->fetchColumn();")
        used = {"id_order": order_id, "value_tax_excl": value, "free_shipping": free_shipping}
        self.sql(
            f"INSERT INTO ps_cart_rule SET {assignments({'id_cart_rule': rule_id} | rule)}",
            f"INSERT INTO ps_order_cart_rule SET {assignments({'id_cart_rule': rule_id} | used)}",
            f"UPDATE ps_orders SET total_discounts_tax_excl = total_discounts_tax_excl + {value}"
            f" WHERE id_order = {order_id}",
        )

    def ask(self, action, **fields):
        data = {"action": action, **fields}
        return self.guest.post("/?controller=shopper", data=data, headers={"X-Alsobought": "1"})


@pytest.fixture(scope="session")
def module(tmp_path_factory):
    return unpack(build("prestashop", tmp_path_factory.mktemp("module")))


@pytest.fixture
def shop(module, tmp_path, shop_dsn):
    shop = Shop(module, tmp_path, shop_dsn)
    yield shop
    shop.stop()


@pytest.fixture(scope="module")
def new_service(tmp_path_factory):
    """Gives an empty store at each call, since a service belongs to one shop."""
    with many_stores(tmp_path_factory.mktemp("stores")) as address:

        def service():
            url = f"{address}/{secrets.token_hex(4)}"
            client = httpx.Client(base_url=url, headers={"X-API-Key": KEY}, trust_env=False)
            return SimpleNamespace(url=url, key=KEY, client=client)

        yield service


@pytest.fixture
def service(new_service):
    return new_service()
