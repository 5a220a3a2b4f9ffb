from alembic import context

from tecast_service.catalogue.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,  # SQLite alters a table only by copying it.
    transactional_ddl=True,
)
with context.begin_transaction():
    context.run_migrations()
