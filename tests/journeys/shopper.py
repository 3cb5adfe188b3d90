"""One person at one browser."""

import secrets

from app.domain.values import guest_id
from tests.databases import eventually

KINDS = ("guest", "recognised guest", "customer")


class Shopper:
    """A recognised guest has accepted cookies. A customer has just signed in, and has no cart."""

    def __init__(self, shop, kind):
        self.shop, self.kind, self.tab = shop, kind, shop.new_tab()
        self.email = f"journey-{secrets.token_hex(6)}@example.com"
        self.user_id = guest_id(self.email)
        self.script_errors = []
        self.tab.on("pageerror", lambda error: self.script_errors.append(error.stack))
        if kind == "recognised guest":
            shop.consent(self.tab)
        elif kind == "customer":
            account = shop.new_account(self.email)
            self.user_id = account.id
            shop.sign_in(self.tab, account)

    def open_list(self):
        """The shop leaves the service alone for some seconds after it has been slow."""
        return eventually(lambda: self.shop.open_list(self.tab), 60, 1)

    def settle(self):
        """Waits for what the page reports or fetches in the background."""
        self.tab.wait_for_load_state("load")
        self.tab.wait_for_load_state("networkidle")

    def reload(self):
        self.settle()
        self.tab.reload()
        self.settle()

    def go_back(self):
        self.settle()
        self.tab.go_back()
        self.settle()

    def pay(self):
        """Gives the id of the paid order."""
        order_id = self.shop.check_out(self.tab, None if self.kind == "customer" else self.email)
        self.shop.mark_paid(order_id)
        return order_id
