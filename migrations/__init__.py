"""Alembic migrations. They ship as `tecast_service.migrations`, and run at every start."""
