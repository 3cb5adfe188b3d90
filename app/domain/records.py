"""Every kind of write."""

from app.domain.events import Event, EventColumns, RatingRemoval
from app.domain.orders import Cancellation, Order, Return
from app.domain.products import ProductChange, ProductDeletion
from app.domain.rules import RuleWrite
from app.domain.users import Address, Erasure, Interests, Merge

Record = (
    Event
    | EventColumns
    | RatingRemoval
    | Order
    | Cancellation
    | Return
    | ProductChange
    | ProductDeletion
    | Interests
    | Address
    | Merge
    | Erasure
    | RuleWrite
)
