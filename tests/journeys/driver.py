"""What the journeys need from a shop. Each platform's module has a subclass, `Driver`."""

from abc import ABC, abstractmethod
from typing import NamedTuple

# The plugins leave out crawlers, and a headless browser's own name marks it as one.
BROWSER = "Mozilla/5.0 (X11; Linux x86_64)"


class Account(NamedTuple):
    id: str
    email: str
    password: str


class Line(NamedTuple):
    quantity: int
    total: float
    """Before tax."""


class Shop(ABC):
    """A running shop. Ids are text, `tab` is a shopper's page, and `admin` is the owner's."""

    THEMES = ("default",)
    """Every journey runs once for each."""

    def __init__(self, browser, url, admin_url):
        self.browser, self.url, self.admin_url = browser, url, admin_url
        self.admin = self.new_tab()

    def new_tab(self):
        """A browser with no cookies."""
        context = self.browser.new_context(base_url=self.url, user_agent=BROWSER)
        context.set_default_timeout(60_000)
        return context.new_page()

    # The owner

    @abstractmethod
    def sign_in_as_owner(self, user, password): ...

    @abstractmethod
    def install(self, archive):
        """Uploads the plugin's zip over any older one, and turns the plugin on."""

    @abstractmethod
    def prepare(self, theme):
        """Switches to the theme, and makes whatever products and pages are missing."""

    @abstractmethod
    def connect(self, service_url, key): ...

    @abstractmethod
    def send(self):
        """Returns once the plugin's page says that everything has been sent."""

    @abstractmethod
    def new_account(self, email):
        """An `Account` that has never had a cart."""

    @abstractmethod
    def price(self, product_id):
        """Of one, before tax."""

    @abstractmethod
    def order(self, order_id):
        """The shop's own record: a `Line` by product id."""

    @abstractmethod
    def mark_paid(self, order_id): ...

    @abstractmethod
    def refund_one(self, order_id, product_id):
        """Takes back one unit, at its full price."""

    @abstractmethod
    def refund_all(self, order_id): ...

    # A shopper

    @abstractmethod
    def consent(self, tab):
        """Accepts cookies, as a banner would record it."""

    @abstractmethod
    def sign_in(self, tab, account): ...

    @abstractmethod
    def open_list(self, tab):
        """Opens a page with the personal list, and gives the ids in it once it has settled.

        Products that need a choice of size are left out. A list of the shop's own gives none.
        """

    @abstractmethod
    def open_product(self, tab, product_id): ...

    @abstractmethod
    def follow(self, tab, product_id):
        """Clicks the product's link in the open list."""

    @abstractmethod
    def add_from_list(self, tab, product_id):
        """Adds one to the cart without opening the product's page."""

    @abstractmethod
    def add_on_page(self, tab):
        """Adds one of the product whose page is open."""

    @abstractmethod
    def cart(self, tab):
        """Opens the cart, and gives its quantities by product id."""

    @abstractmethod
    def check_out(self, tab, email):
        """Places the order, and gives its id. A guest enters `email`, and a customer has None."""
