"""migrate: the catalogue's tables, and Grafana's role."""

import typer

from tecast_service.catalogue.grafana import grant_grafana
from tecast_service.cli.catalogue import open_catalogue
from tecast_service.cli.options import DataDir

app = typer.Typer()


@app.command(epilog="Example: TECAST_GRAFANA_DB_PASSWORD=... tecast migrate")
def migrate(data_dir: DataDir = None) -> None:
    """Bring the catalogue up to date, as every start does, and set up Grafana's role."""
    with open_catalogue(data_dir=data_dir) as (settings, catalogue):
        if settings.grafana_db_password:
            grant_grafana(catalogue, settings.grafana_db_password.get_secret_value())
    typer.echo("The catalogue is up to date.")
