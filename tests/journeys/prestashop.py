"""PrestaShop with its demo products, through its pages and, for some chores, its webservice."""

import re
import secrets
from contextlib import contextmanager
from xml.etree.ElementTree import Element, SubElement, tostring

from playwright.sync_api import expect

from tests.journeys.driver import Account, Line, Shop

# The demo's three plain mugs. With its tax, the last costs 37.80.
PRICES = {"6": 11.9, "7": 14.5, "8": 31.5}
PAYMENT_ACCEPTED, REFUNDED = 2, 7
CONSENT = {"name": "banner", "value": "yes"}
ADDRESS = {"address1": "1 rue Haute", "postcode": "75001", "city": "Paris"}
PERSON = {"firstname": "Ada", "lastname": "Example"}
HOME_LIST = "[data-alsobought-place=home]"
ADD_TO_CART = "[data-button-action=add-to-cart]"


def xml(parent, fields):
    """A list holds a text in each of the shop's languages."""
    for name, value in fields.items():
        child = SubElement(parent, name)
        if isinstance(value, dict):
            xml(child, value)
        elif isinstance(value, list):
            for language, text in enumerate(value, 1):
                SubElement(child, "language", id=str(language)).text = text
        else:
            child.text = str(value)
    return parent


class BackOffice:
    """One employee's tab."""

    def __init__(self, tab, url, user, password):
        self.tab, self._url = tab, url
        tab.goto(f"{url}/index.php")
        tab.fill("#email", user)
        tab.fill("#passwd", password)
        tab.click("#submit_login")
        link = tab.locator("a[href*='_token=']").first.get_attribute("href")
        self._token = re.search(r"_token=([^&]+)", link)[1]

    def open(self, route):
        self.tab.goto(self._address(route))

    def post(self, route, **body):
        answer = self.tab.request.post(self._address(route), **body)
        assert answer.ok, answer.text()

    def submit(self, button):
        with self.tab.expect_navigation():
            self.tab.click(button)
        expect(self.tab.locator(".alert-success >> visible=true").first).to_be_visible()

    def set_status(self, order_id, status):
        self.open(f"sell/orders/{order_id}/view")
        self.tab.select_option("#update_order_status_action_input", str(status), force=True)
        self.submit("#update_order_status_action_btn")

    def refund(self, order_id, detail_id, amount):
        """A partial refund of one unit, where `amount` includes tax."""
        self.open(f"sell/orders/{order_id}/view")
        self.tab.click("button.partial-refund-display")
        self.tab.fill(f"#cancel_product_quantity_{detail_id}", "1")
        # Leaving the quantity fills in its whole price.
        self.tab.keyboard.press("Tab")
        self.tab.fill(f"#cancel_product_amount_{detail_id}", f"{amount:.2f}")
        self.submit("#cancel_product_save")

    def add_stock(self, product_id, units):
        self.post(f"api/stocks/product/{product_id}", data={"delta": units})

    def delete_customer(self, customer_id):
        self.open("sell/customers/")
        row = f"a.js-delete-customer-row-action[data-customer-id='{customer_id}']"
        self.tab.locator(row).dispatch_event("click")
        self.submit(".js-submit-delete-customers")

    def allow_carriers(self, product_id, *carriers):
        """With none, a product may go by any."""
        self.open(f"sell/catalog/products-v2/{product_id}/edit")
        self.tab.locator("[name='product[shipping][carriers][]']").evaluate_all(
            "(boxes, ids) => boxes.forEach(box => box.checked = ids.includes(Number(box.value)))",
            list(carriers),
        )
        with self.tab.expect_navigation():
            self.tab.evaluate("document.forms.product.submit()")

    def _address(self, route):
        return f"{self._url}/index.php/{route}?_token={self._token}"


class Driver(Shop):
    def new_tab(self):
        tab = super().new_tab()
        # The back office loads fonts and help from PrestaShop's own sites.
        tab.context.route(re.compile(f"^(?!{re.escape(self.url)}/)"), lambda route: route.abort())
        return tab

    def api(self, method, route, data=None, **query):
        """Gives the record or the list that the webservice answers with."""
        answer = self.admin.request.fetch(
            f"{self.url}/webservice/dispatcher.php",
            method=method,
            params={"url": route, "ws_key": self._key, "output_format": "JSON"} | query,
            data=data and tostring(xml(Element("prestashop"), {"record": data})),
            headers={"Content-Type": "text/xml"},
        )
        assert answer.ok, answer.text()
        found = answer.json() if answer.text() else []
        return next(iter(found.values())) if found else []

    def find(self, resource, **fields):
        filters = {f"filter[{name}]": f"[{value}]" for name, value in fields.items()}
        return self.api("GET", resource, display="full", **filters)

    def change(self, resource, record_id, **fields):
        self.api("PATCH", f"{resource}/{record_id}", {"id": record_id} | fields)

    def sign_in_as_owner(self, user, password):
        self.office = BackOffice(self.admin, self.admin_url, user, password)
        self.office.open("configure/advanced/webservice-keys/")
        self.admin.check("#form_enable_webservice_1", force=True)
        self.office.submit("#configuration_form button.btn-primary")
        self._key = secrets.token_hex(16)
        self.office.open("configure/advanced/webservice-keys/new")
        self.admin.fill("#webservice_key_key", self._key)
        self.admin.locator("input[name*='[permissions]']").evaluate_all(
            "boxes => boxes.forEach(box => box.checked = true)"
        )
        self.office.submit("#save-button")

    def install(self, archive):
        self.office.open("improve/modules/manage")
        self.admin.click("#page-header-desc-configuration-add_module")
        self.admin.set_input_files(".dz-hidden-input", archive)
        expect(self.admin.locator(".module-import-success")).to_be_visible(timeout=120_000)

    def prepare(self, theme):
        for product_id, price in PRICES.items():
            self.change("products", product_id, price=price)
            self.set_stock(product_id, 500)
        self.open_settings()
        self.admin.fill("#alsobought_home", "24")
        self.admin.fill("#alsobought_consent_cookie", CONSENT["name"])
        self.admin.fill("#alsobought_consent_text", CONSENT["value"])
        self.office.submit("button[value=options]")

    def set_stock(self, product_id, quantity):
        (stock,) = self.find("stock_availables", id_product=product_id)
        self.change("stock_availables", stock["id"], quantity=quantity)

    @contextmanager
    def carriers(self, carrier_by_product):
        for product_id, carrier in carrier_by_product.items():
            self.office.allow_carriers(product_id, carrier)
        try:
            yield
        finally:
            for product_id in carrier_by_product:
                self.office.allow_carriers(product_id)

    def new_employee(self):
        """The login of somebody whose new profile has every menu, and no module."""
        name, password = secrets.token_hex(4), secrets.token_hex(16)
        self.office.open("configure/advanced/profiles/new")
        self.admin.fill("#profile_name_1", f"Clerk {name}")
        self.office.submit("#save-button")
        row = self.admin.locator("tr", has_text=f"Clerk {name}")
        profile = int(row.locator(".column-id_profile").inner_text())
        rights = {"profile_id": profile, "tab_id": -1, "permission": "all", "is_active": 1}
        self.office.post("configure/advanced/permissions/update/permissions/tab", form=rights)
        login = {"email": f"{name}@example.com", "passwd": password}
        work = {"id_profile": profile, "id_lang": 1, "default_tab": 1, "active": 1}
        self.api("POST", "employees", PERSON | login | work)
        return login.values()

    def open_settings(self):
        self.office.open("improve/modules/manage/action/configure/alsobought")

    def connect(self, service_url, key):
        self.open_settings()
        self.admin.fill("#alsobought_url", service_url)
        self.admin.fill("#alsobought_key", key)
        self.office.submit("text=Test and save")

    def send(self, answer=None):
        """`answer` is the button to press if the page asks a question."""
        self.open_settings()
        status = self.admin.locator("#alsobought-status")
        expect(status.locator("[data-state=current], button").first).to_be_visible(timeout=120_000)
        if answer and status.locator("button").count():
            with self.admin.expect_navigation():
                status.get_by_role("button", name=answer).click()
        expect(status).to_contain_text("Everything has been sent.", timeout=120_000)

    def new_account(self, email):
        password = secrets.token_hex(12)
        fields = PERSON | {"email": email, "passwd": password, "active": 1, "id_default_group": 3}
        fields["associations"] = {"groups": {"group": {"id": 3}}}
        return Account(str(self.api("POST", "customers", fields)["id"]), email, password)

    def price(self, product_id):
        return PRICES[product_id]

    def order(self, order_id):
        return {
            str(line["product_id"]): Line(
                int(line["product_quantity"]), round(float(line["total_price_tax_excl"]), 2)
            )
            for line in self.find("order_details", id_order=order_id)
        }

    def mark_paid(self, order_id):
        self.office.set_status(order_id, PAYMENT_ACCEPTED)

    def refund_one(self, order_id, product_id, amount=None):
        (line,) = self.find("order_details", id_order=order_id, product_id=product_id)
        self.office.refund(order_id, line["id"], amount or float(line["unit_price_tax_incl"]))

    def refund_all(self, order_id):
        self.office.set_status(order_id, REFUNDED)

    def consent(self, tab):
        tab.context.add_cookies([CONSENT | {"url": self.url}])

    def sign_in(self, tab, account):
        tab.goto("/index.php?controller=authentication")
        tab.fill("#login-form [name=email]", account.email)
        tab.fill("#login-form [name=password]", account.password)
        with tab.expect_navigation():
            tab.click("#submit-login")

    def open_list(self, tab):
        tab.goto("/index.php", wait_until="networkidle")
        cards = tab.locator(f"{HOME_LIST} [data-id-product]")
        ids = cards.evaluate_all("cards => cards.map(card => card.dataset.idProduct)")
        return [each for each in ids if each in PRICES]

    def open_product(self, tab, product_id):
        tab.goto(f"/index.php?controller=product&id_product={product_id}")

    def follow(self, tab, product_id):
        with tab.expect_navigation():
            self._card(tab, product_id).locator(".product-title a").click()

    def add_from_list(self, tab, product_id):
        self._card(tab, product_id).hover()
        self._card(tab, product_id).locator("[data-link-action=quickview]").click()
        # The window slides in, and a press while it moves can miss the button.
        window = tab.wait_for_selector(".quickview.in")
        tab.wait_for_function("window => !window.getAnimations({subtree: true}).length", arg=window)
        self._add(tab, f".quickview {ADD_TO_CART}")

    def add_on_page(self, tab):
        self._add(tab, ADD_TO_CART)

    def cart(self, tab):
        tab.goto("/index.php?controller=cart&action=show")
        lines = tab.evaluate("Object.values(prestashop.cart.products)")
        return {str(line["id_product"]): int(line["quantity"]) for line in lines}

    def check_out(self, tab, email):
        tab.goto("/index.php?controller=order")
        if email:
            self._fill(tab, "#checkout-guest-form", PERSON | {"email": email})
            for box in tab.locator("#checkout-guest-form [type=checkbox][required]").all():
                box.check()
            tab.click("#checkout-guest-form button[name=continue]")
        self._fill(tab, "#delivery-address", ADDRESS)
        tab.click("[name=confirm-addresses]")
        tab.click("[name=confirmDeliveryOption]")
        tab.check("[data-module-name=ps_wirepayment]")
        tab.check("#conditions-to-approve [type=checkbox]")
        tab.click("#payment-confirmation button")
        confirmed = re.compile(r"id_order=(\d+)")
        tab.wait_for_url(confirmed)
        return confirmed.search(tab.url)[1]

    def _fill(self, tab, form, fields):
        for name, value in fields.items():
            tab.fill(f"{form} [name={name}]", value)

    def _add(self, tab, button):
        tab.click(button)
        tab.click("#blockcart-modal.in .btn-secondary")
        tab.wait_for_selector("#blockcart-modal", state="hidden")

    def _card(self, tab, product_id):
        return tab.locator(f"{HOME_LIST} [data-id-product='{product_id}']")
