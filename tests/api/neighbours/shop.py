"""One shop of an installation, with the harness's methods and a record of all that it answers."""

from contextlib import ExitStack

from starlette.testclient import TestClient

from app.cli.stores import open_store, with_own_settings
from app.domain.keys import Scope
from app.store import lease
from app.store.hosting import new_shop
from app.store.keys import create_key
from app.store.shops import read_shops, replace_settings
from app.training.job import Job
from app.training.run import train
from tests.api.harness import Api
from tests.databases import eventually


class Shop(Api, ExitStack):
    """`name` is None for the main shop. `client` sends its key, and `browser` keeps its cookies.

    It waits by looking into the process, since polling by HTTP would show in reports and metrics.
    """

    __exit__ = ExitStack.__exit__

    def __init__(self, installation, name=None, own_settings=None):
        ExitStack.__init__(self)
        self.installation, self.name, self.answers = installation, name, []
        self.root = f"/shops/{name}" if name else ""
        if name:
            with (
                new_shop(installation.database, name, installation.settings.data_dir) as store,
                store.transaction() as session,
            ):
                replace_settings(session, own_settings)
        self.settings = with_own_settings(installation.settings.model_copy(update={"shop": name}))
        self.database = self.enter_context(open_store(self.settings))
        self.key, self.cookies = create_key(self.database, Scope.ADMIN, "Owner"), {}
        self.connect()

    def connect(self):
        self.client = self.new_client({"X-API-Key": self.key})
        self.browser = self.new_client({"Accept": "text/html"}, self.cookies)
        self.cookies = self.browser.cookies
        eventually(lambda: self.service and self.service.follower.is_ready, 180, 0.005)
        eventually(lambda: self.service.keyring.holder_of(self.key.encode()))

    def new_client(self, headers=None, cookies=None):
        running = self.installation.client
        client = TestClient(running.app, f"http://testserver{self.root}", headers=headers)
        client.portal, client.follow_redirects, client.cookies = running.portal, False, cookies
        client.event_hooks["response"].append(self._record)
        return client

    def _record(self, answer):
        answer.read()
        self.answers.append(answer)

    @property
    def service(self):
        host = self.installation.client.app.state.host
        holder = host.tenants.get(self.name)
        return (shop := holder and holder.shop if self.name else host.main) and shop.service

    @property
    def revision(self):
        shops = read_shops(self.installation.database)
        return next((each.revision for each in shops if each.name == self.name), None)

    def train(self):
        settings = self.settings
        job = Job(self.database, settings.training, settings.scale, settings.model_dir)
        if model := train(job, lease.acquire(self.database), lambda _: None):
            eventually(lambda: self.served_version() == model.version, 180, 0.005)

    def served_version(self):
        return (trained := self.service.follower.memory.shop.trained) and trained.version
