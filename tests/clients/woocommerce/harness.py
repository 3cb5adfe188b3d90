"""The built plugin, running in the stand-ins for WordPress and WooCommerce beside this file."""

import re
from pathlib import Path

from tests.clients.php_site import PhpSite

SHOP = Path(__file__).with_name("shop.php")
TABLES = """
    CREATE TABLE wp_options (option_name VARCHAR(191) PRIMARY KEY, option_value TEXT);
    CREATE TABLE wp_users (ID BIGINT PRIMARY KEY, user_email TEXT);
    CREATE TABLE wp_postmeta (post_id BIGINT, meta_key VARCHAR(191), meta_value TEXT,
        PRIMARY KEY (post_id, meta_key));
    CREATE TABLE wp_commentmeta (comment_id BIGINT, meta_key VARCHAR(191));
    CREATE TABLE wp_posts (ID BIGINT PRIMARY KEY, post_type TEXT, post_status TEXT,
        post_parent BIGINT, post_content TEXT, post_modified_gmt DATETIME(6));
    INSERT INTO wp_users VALUES (7, 'ann@example.com')
"""


def line(product_id, quantity=1, total=10, **more):
    return {"product_id": product_id, "quantity": quantity, "total": total, **more}


def listed(html):
    return [int(number) for number in re.findall(r'href="[^"]*product=(\d+)"', html)]


class Shop(PhpSite):
    """Products 1 to 6 cost ten times their number, and customer 7 has an account."""

    def __init__(self, plugin, folder, dsn):
        self.folder, self.plugin = folder, plugin
        environment = {"SHOP_PLUGIN": plugin, "SHOP_FOLDER": folder, "SHOP_DSN": dsn}
        super().__init__(SHOP, "Alsobought\\WooCommerce", **environment)
        self.run(
            f"require '{SHOP.with_name('wordpress.php')}';"
            "array_map('sql', explode(';', $given[0])); update_option('home', $given[1]);",
            TABLES,
            self.url,
        )
        self.add_products(*({"id": n, "price": 10 * n} for n in range(1, 7)))
        self.serve(plugin.parent)

    def connect(self, service, **settings):
        self.configure(url=service.url, key=service.key, **settings)
        self.php("Service::sync()->connect();")
        return self.send()

    def configure(self, **settings):
        self.php("Settings::save($given[0]);", settings)

    def send(self):
        """Runs the job, and gives the sentence that the settings page would then show."""
        return self.php(
            "Service::sync()->work(100);"
            "return Service::messages()->status(Service::sync()->status());"
        )

    def add_products(self, *products):
        self.php(
            """foreach ($given as $fields) {
                $product = new \\WC_Product($fields + ['name' => "Toy &amp; $fields[id]"]);
                $parent = $fields['parent_id'] ?? 0;
                $product->store($parent ? 'product_variation' : 'product', 'publish', $parent);
                do_action('woocommerce_update_product', $fields['id']);
            }""",
            *products,
        )

    def save_orders(self, *orders):
        self.php("foreach ($given as $fields) (new \\WC_Order($fields))->save();", *orders)

    def status(self):
        """What the settings page's script gets."""
        return self.guest.post("/", data={"action": "alsobought_status"}).json()

    def submit(self, action, **fields):
        """Sends one of the settings page's forms."""
        form = {"alsobought_action": action} | fields
        return self.guest.post("/?page=alsobought", data=form).text

    def earnings(self):
        rows = self.php("return Service::sync()->earnings();")["placements"]
        return {row.pop("placement"): row for row in rows}

    def ajax(self, name, **fields):
        headers = {"X-Alsobought": "1"}
        return self.guest.post(f"/?wc-ajax=alsobought_{name}", data=fields, headers=headers).json()
