"""WooCommerce, through its pages and, for the owner's chores, its REST API."""

import re
import secrets

from playwright.sync_api import expect

from tests.journeys.driver import Account, Line, Shop

THEME_FOLDERS = {"block": "twentytwentyfive", "classic": "twentytwentyone"}
PRICES = {f"journey-{number}": 10 * number + 0.5 for number in range(1, 9)}
PAGES = {
    "journeys": '<!-- wp:alsobought/list {"limit":24} /-->',
    "classic-cart": "[woocommerce_cart]",
    "classic-checkout": "[woocommerce_checkout]",
}
ADDRESS = {
    "first_name": "Ada",
    "last_name": "Example",
    "address_1": "Dam 1",
    "postcode": "1012 JS",
    "city": "Amsterdam",
}


class Driver(Shop):
    THEMES = tuple(THEME_FOLDERS)

    def api(self, method, route, data=None, **query):
        answer = self.admin.request.fetch(
            f"{self.url}/index.php",
            method=method,
            params={"rest_route": route} | query,
            data=data,
            headers={"X-WP-Nonce": self._nonce},
        )
        assert answer.ok, answer.text()
        return answer.json()

    def sign_in_as_owner(self, user, password):
        self._log_in(self.admin, user, password)
        nonce = self.admin.request.get(f"{self.admin_url}/admin-ajax.php?action=rest-nonce")
        self._nonce = nonce.text()

    def install(self, archive):
        self.admin.goto(f"{self.admin_url}/plugin-install.php?tab=upload")
        self.admin.set_input_files("#pluginzip", archive)
        with self.admin.expect_navigation():
            self.admin.click("#install-plugin-submit")
        replace = self.admin.locator(".update-from-upload-overwrite")
        if replace.count():
            self.admin.goto(replace.evaluate("link => link.href"))
        expect(self.admin.locator(".wrap")).to_contain_text("successfully")
        self.api("POST", "/wp/v2/plugins/alsobought/alsobought", {"status": "active"})

    def prepare(self, theme):
        self.theme = theme
        self.admin.goto(f"{self.admin_url}/themes.php")
        link = f"a.activate[href*='stylesheet={THEME_FOLDERS[theme]}&']"
        if self.admin.locator(link).count():
            self.admin.goto(self.admin.locator(link).first.get_attribute("href"))
        self.pages = {slug: self._page(slug) for slug in (*PAGES, "cart", "checkout")}
        for name in ("cart", "checkout"):
            self.pages[name] = self.pages[f"classic-{name}" if theme == "classic" else name]
            setting = f"/wc/v3/settings/advanced/woocommerce_{name}_page_id"
            self.api("PUT", setting, {"value": str(self.pages[name]["id"])})
        self.products = {}
        for sku, price in PRICES.items():
            self.product(sku, regular_price=str(price))

    def product(self, sku, **fields):
        """The id of the product with this SKU, which is made if it is missing."""
        found = self.api("GET", "/wc/v3/products", sku=sku)
        fields = {"sku": sku, "name": sku.title(), "virtual": True} | fields
        product = found[0] if found else self.api("POST", "/wc/v3/products", fields)
        self.products[str(product["id"])] = product
        return str(product["id"])

    def open_settings(self):
        self.admin.goto(f"{self.admin_url}/admin.php?page=alsobought")

    def connect(self, service_url, key):
        self.open_settings()
        self.admin.fill("#alsobought-url", service_url)
        self.admin.fill("#alsobought-key", key)
        self.admin.click("text=Test and save")
        expect(self.admin.get_by_text("Saved.", exact=True)).to_be_visible(timeout=60_000)
        # The page reports an idle scheduler, and a test shop has no visitors to start it.
        self.admin.request.get(f"{self.url}/wp-cron.php")

    def send(self):
        self.open_settings()
        status = self.admin.locator("#alsobought-status")
        expect(status).to_contain_text("Everything has been sent.", timeout=120_000)
        # The open page would go on sending.
        self.admin.goto("about:blank")

    def new_account(self, email):
        password = secrets.token_hex(12)
        fields = {"email": email, "username": email.split("@")[0], "password": password}
        return Account(str(self.api("POST", "/wc/v3/customers", fields)["id"]), email, password)

    def price(self, product_id):
        return float(self.products[product_id]["price"])

    def order(self, order_id):
        return {
            str(item["product_id"]): Line(item["quantity"], float(item["total"]))
            for item in self.api("GET", f"/wc/v3/orders/{order_id}")["line_items"]
        }

    def set_status(self, order_id, status):
        self.api("PUT", f"/wc/v3/orders/{order_id}", {"status": status})

    def mark_paid(self, order_id):
        self.set_status(order_id, "completed")

    def refund(self, order_id, amount, items=()):
        fields = {"amount": str(amount), "line_items": items, "api_refund": False}
        self.api("POST", f"/wc/v3/orders/{order_id}/refunds", fields)

    def refund_one(self, order_id, product_id):
        items = self.api("GET", f"/wc/v3/orders/{order_id}")["line_items"]
        item = next(each for each in items if str(each["product_id"]) == product_id)
        returned = {"id": item["id"], "quantity": 1, "refund_total": item["price"]}
        self.refund(order_id, item["price"], [returned])

    def refund_all(self, order_id):
        self.set_status(order_id, "refunded")

    def consent(self, tab):
        tab.context.add_cookies(
            [{"name": "wp_consent_marketing", "value": "allow", "url": self.url}]
        )

    def sign_in(self, tab, account):
        self._log_in(tab, account.email, account.password)

    def open_list(self, tab):
        with tab.expect_response(re.compile("alsobought_personal")) as personal:
            tab.goto(self.pages["journeys"]["link"])
        if list_id := personal.value.json().get("id"):
            tab.wait_for_function("id => alsobought.lists[0].id === id", arg=list_id)
        (shown,) = tab.evaluate("alsobought.lists")
        ids = [str(product["id"]) for product in shown["products"]] if shown["id"] else []
        return [each for each in ids if self.products.get(each, {}).get("sku") in PRICES]

    def open_product(self, tab, product_id):
        tab.goto(self.products[product_id]["permalink"])

    def follow(self, tab, product_id):
        with tab.expect_navigation():
            self._card(tab, product_id).get_by_text(self.products[product_id]["name"]).first.click()

    def add_from_list(self, tab, product_id):
        button = self._card(tab, product_id).locator(".add_to_cart_button")
        is_link = "ajax_add_to_cart" not in button.get_attribute("class")
        adding = re.compile("wc-ajax=add_to_cart|store/v1/(batch|cart/add-item)")
        with tab.expect_navigation() if is_link else tab.expect_response(adding):
            button.click()

    def add_on_page(self, tab):
        with tab.expect_navigation():
            tab.click(".single_add_to_cart_button")

    def cart(self, tab):
        tab.goto(self.pages["cart"]["link"])
        items = tab.request.get(f"{self.url}/?rest_route=/wc/store/v1/cart").json()["items"]
        return {str(item["id"]): item["quantity"] for item in items}

    def check_out(self, tab, email):
        tab.goto(self.pages["checkout"]["link"])
        is_classic = self.theme == "classic"
        for name, value in ADDRESS.items():
            tab.fill(f"#billing{'_' if is_classic else '-'}{name}", value)
        if email:
            tab.fill("#billing_email" if is_classic else "#email", email)
        tab.wait_for_load_state("networkidle")
        tab.click(
            "#place_order" if is_classic else ".wc-block-components-checkout-place-order-button"
        )
        received = re.compile(r"order-received[/=](\d+)")
        tab.wait_for_url(received)
        return received.search(tab.url)[1]

    def _log_in(self, tab, user, password):
        # The form's own script moves the focus while it is being filled in.
        tab.request.get(f"{self.url}/wp-login.php")
        fields = {"log": user, "pwd": password}
        answer = tab.request.post(f"{self.url}/wp-login.php", form=fields, max_redirects=0)
        assert answer.status == 302, f"{user} could not log in"

    def _page(self, slug):
        found = self.api("GET", "/wp/v2/pages", slug=slug)
        fields = {"slug": slug, "title": slug, "content": PAGES.get(slug), "status": "publish"}
        return found[0] if found else self.api("POST", "/wp/v2/pages", fields)

    def _card(self, tab, product_id):
        return tab.locator(f".alsobought-list li.post-{product_id}")
