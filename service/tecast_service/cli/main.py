"""The entry point: every command, and one place where errors become a line and an exit code."""

import logging
import sys

import typer

from tecast_service.cli import forecasting, models, places, service, training

app = typer.Typer(
    help="Forecasts of global maps of ionospheric total electron content.",
    epilog="Example: tecast serve --archive ./maps",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for group in (service, forecasting, places, training):
    app.add_typer(group.app)
app.add_typer(models.app, name="models")


def main() -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except Exception as error:
        if not (message := _explain(error)):
            raise
        sys.exit(f"error: {' '.join(message.splitlines())}")


def _explain(error: Exception) -> str | None:
    from tecast.errors import TecastError

    if isinstance(error, TecastError | OSError):
        return str(error)

    from sqlalchemy.exc import DBAPIError

    from tecast_service.catalogue.database import describe_failure

    return describe_failure(error) if isinstance(error, DBAPIError) else None
