"""Everything that one training publishes. It holds no users."""

from dataclasses import dataclass
from typing import Any

from app.engine.arrays import Doubles, Ints
from app.model.ranker import Ranker
from app.model.ratings import RatingModel
from app.model.report import report_of


@dataclass(frozen=True)
class Model:
    product_ids: tuple[str, ...]
    """The shop's id for each number. Every array of the model is indexed by number."""
    ranker: Ranker
    ratings: RatingModel | None
    clusters: Ints
    sales: Doubles
    """Each product's sales, dated sales and the sum of their recency, as training saw them.
    What the live totals hold beyond this has happened since."""
    last_sale: int
    inferred_labels: dict[str, tuple[str, ...]]
    """For products with no category or tag: the interests of the shoppers who liked them."""

    def report(self) -> dict[str, Any]:
        """What a training's record keeps, for `/v1/status` and the dashboard."""
        settings = {
            name: each for name, each in vars(self.ranker.settings).items() if each is not None
        }
        about = {"settings": settings, "reliance": self.ranker.reliance}
        return about | report_of(self.ranker.checks)
