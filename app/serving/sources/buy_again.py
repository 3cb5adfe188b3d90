"""A shopper's own purchases, the likeliest to be needed next first."""

import time

from app.model.lists import AGAIN
from app.model.reasons import Reason
from app.model.request import Query
from app.serving.context import RequestContext
from app.serving.sources.source import Source, always, complete_source
from app.serving.state.slots import Slots


def due_again(context: RequestContext) -> Source:
    query = Query(context.history, context.own, context.page, time.time())
    ranking = context.shop.rank(AGAIN, query)
    return complete_source(Slots(ranking.slots), ranking.log_chances, always(Reason.BUY_AGAIN))
