"""The Postgres role that Grafana logs in as. It runs any SQL it is given, so it gets only views."""

import psycopg
from psycopg import sql
from sqlalchemy import inspect

from tecast_service.catalogue.database import Catalogue, CatalogueError

ROLE = "tecast_grafana"


def grant_grafana(catalogue: Catalogue, password: str) -> None:
    if catalogue.engine.dialect.name != "postgresql":
        raise CatalogueError("Grafana's views need Postgres: set TECAST_DATABASE_URL")
    with catalogue.lock("migration"), catalogue.engine.begin() as connection:
        views = [
            name for name in inspect(connection).get_view_names() if name.startswith("grafana_")
        ]
        driver = connection.connection.driver_connection
        assert isinstance(driver, psycopg.Connection)
        # Hashed here, so that the password reaches no server log.
        hashed = driver.pgconn.encrypt_password(password.encode(), ROLE.encode(), b"scram-sha-256")
        exists = driver.execute("SELECT FROM pg_roles WHERE rolname = %s", [ROLE]).rowcount
        statements = sql.SQL(
            """
            {verb} ROLE {role} LOGIN PASSWORD {password};
            ALTER ROLE {role} SET default_transaction_read_only = on;
            ALTER ROLE {role} SET statement_timeout = '30s';
            REVOKE TEMPORARY ON DATABASE {database} FROM PUBLIC;
            REVOKE CREATE ON SCHEMA public FROM PUBLIC;
            GRANT CONNECT ON DATABASE {database} TO {role};
            GRANT USAGE ON SCHEMA public TO {role};
            GRANT SELECT ON {views} TO {role}
            """
        ).format(
            verb=sql.SQL("ALTER" if exists else "CREATE"),
            role=sql.Identifier(ROLE),
            password=sql.Literal(hashed.decode()),
            database=sql.Identifier(driver.info.dbname),
            views=sql.SQL(", ").join(map(sql.Identifier, views)),
        )
        try:
            driver.execute(statements)
        except psycopg.Error as error:
            raise CatalogueError(
                f"Grafana's role cannot be set up: {error.diag.message_primary}"
            ) from None
