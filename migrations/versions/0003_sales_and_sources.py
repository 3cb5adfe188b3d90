"""Sales that start and end by themselves, and who set each of a product's attributes.

MySQL commits at every change to a table, so each step does no harm when it is repeated.
"""

from app.store.database.ddl import LONG, REAL, TEXT, add_columns

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    add_columns(
        "products", sale_price=REAL, sale_starts_at=LONG, sale_ends_at=LONG, attribute_sources=TEXT
    )
    add_columns("write_lock", catalogue_loaded_at=LONG)
