"""SQL conditions on the table that `fields.py` makes of a file.

The table has a row for each of the file's rows, with the fields of an `Event` and these:

    line            The row's line in the file.
    fault           Why the row is bad, or NULL.
    is_return       The row takes its quantity back.
    line_is_void    The column `status` says that this row does not count.
    order_is_void   Another status column says that its whole order does not count.
    has_status      The row gives its order's status.
    variant         A hash that tells two variants of one product apart.
    has_clock       The row gives a time of day.
    email_hash      The hash of the address in a row that also has a customer's id.

The view `all_events` holds the tables of all files, and adds each file's number as `file`.
"""

from app.domain.events import Kind

IS_PURCHASE = f"kind = {Kind.PURCHASE:d}"
IS_RATING = f"kind = {Kind.RATING:d}"
IS_VOID = "(line_is_void OR order_is_void)"
IS_ORDER_LINE = f"fault IS NULL AND {IS_PURCHASE} AND order_id IS NOT NULL AND NOT is_return"
IS_RETURN = "fault IS NULL AND product_id IS NOT NULL AND is_return"
IS_STANDALONE = f"""
    fault IS NULL AND product_id IS NOT NULL AND NOT ({IS_VOID} OR is_return OR {IS_ORDER_LINE})
"""
"""An event that counts, and is no part of an order."""
