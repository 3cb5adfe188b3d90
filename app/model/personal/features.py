"""The names of the features that come from a shopper's history. docs/models.md defines each.

RECENT features weigh the shopper's last step or two, and LONG_TERM ones about the last ten.
"""

from enum import auto

from app.model.tables import Names


class Feature(Names):
    # What the shopper did with this very product.
    BOUGHT = auto()
    BOUGHT_IN_RECENT_STEPS = auto()
    BOUGHT_IN_RECENT_DAYS = auto()
    SEEN = auto()

    # Sums over the links from the shopper's products to this one.
    NEXT_RECENT = auto()
    NEXT_LONG_TERM = auto()
    NEXT_STRONG = auto()
    TOGETHER_RECENT = auto()
    TOGETHER_LONG_TERM = auto()
    TOGETHER_STRONG = auto()
    CONTENT_LINK_RECENT = auto()
    CONTENT_LINK_LONG_TERM = auto()
    CONTENT_LINK_COLD = auto()
    DISLIKED_LINK = auto()

    # The product's embedding times one of the shopper's vectors.
    FACTOR_SCORE = auto()
    FACTOR_COSINE_RECENT = auto()
    FACTOR_COSINE_LONG_TERM = auto()
    GRAPH_COSINE_RECENT = auto()
    GRAPH_COSINE_LONG_TERM = auto()
    DISLIKED_COSINE = auto()

    # These are the same for every product, so only the hidden layer can use them.
    PRODUCT_COUNT = auto()
    STEP_COUNT = auto()
    IDLE_DAYS = auto()
    LAST_STEP_SIZE = auto()
    LAST_STEP_WEIGHT = auto()
    REPEAT_SHARE = auto()
    ON_A_PAGE = auto()
    MAINSTREAM = auto()


FIRST_LINK, FIRST_COSINE = Feature.NEXT_RECENT.value, Feature.FACTOR_SCORE.value
FIRST_USER, FEATURE_COUNT = Feature.PRODUCT_COUNT.value, len(Feature)
