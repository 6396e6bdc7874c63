"""Alembic's entry point. The caller brings the connection and its transaction."""

from alembic import context

from banksman.server.storage.schema import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
)
context.run_migrations()
