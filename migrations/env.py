"""Runs the migrations on the connection that `app.store.migrate` has locked."""

from alembic import context

from app.store.database.prefixes import stored_name
from app.store.migrate import VERSION_TABLE

connection = context.config.attributes["connection"]
context.configure(connection=connection, version_table=stored_name(connection, VERSION_TABLE))
with context.begin_transaction():
    context.run_migrations()
