"""One shop, as a request meets it."""

from app.api.hosting.turns import Turns
from app.api.metrics import Metrics
from app.runtime.service import Service
from app.runtime.threads import Lane
from app.settings import Settings
from app.store.database import Database
from app.store.shops import HostedShop


class OpenShop:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        hosted: HostedShop | None = None,
        main: Service | None = None,
    ) -> None:
        """A hosted shop is given its entry in the list of shops, and the main shop's service."""
        admin_key = settings.api_key.get_secret_value() if settings.api_key else None
        self.name = hosted.name if hosted else None
        self.settings = settings
        self.service = Service(database, settings.serving, settings.model_dir, admin_key, main)
        self.metrics = Metrics(self.service, hosted.store if hosted else "")
        self.turns = Turns()
        self.drawing = Lane(2)
        """Renders its dashboard's pages."""

    @property
    def command(self) -> str:
        """How a command for this shop begins."""
        return f"alsobought --shop {self.name}" if self.name else "alsobought"
