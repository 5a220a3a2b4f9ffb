"""The entry point: the list of commands, and the one place where an error becomes a line."""

import logging
import sys
from importlib import import_module, metadata
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

# Each command's module, and its line in `tecast --help`.
COMMANDS = {
    "serve": ("serve", "Run the API, the page and the scheduler."),
    "demo": ("serve", "Run the whole service offline, on simulated maps."),
    "worker": ("worker", "Run the scheduler alone."),
    "backfill": ("backfill", "Take in past days, issue their runs and score them."),
    "status": ("status", "Print the state of the service."),
    "files": ("files", "List the files taken in, or withdraw one."),
    "migrate": ("migrate", "Bring the catalogue up to date."),
    "forecast": ("forecast", "Make one forecast from files."),
    "evaluate": ("evaluate", "Score the model and the baselines on a folder of maps."),
    "point": ("places", "Print vertical TEC at places."),
    "delay": ("places", "Print slant TEC and delay along a line of sight."),
    "mirror": ("mirror", "Keep a folder of IONEX files current from a tecast server."),
    "fetch": ("fetch", "Download the maps that the shipped model was made from."),
    "train": ("train", "Train a model."),
    "models": ("models", "List, promote and roll back models."),
    "experiment": ("experiment", "Repeat the paper's experiments."),
}
_TRAINING_PACKAGES = ("lightning", "onnx", "onnxscript", "ppigrf", "torch")


class LazyGroup(TyperGroup):
    """Lists stand-ins, and imports only the command that is run, so that each starts quickly."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        module = import_module(f"{__package__}.{COMMANDS[str(name)][0]}")
        holder = typer.Typer(rich_markup_mode=None)
        holder.add_typer(module.app)
        return name, typer.main.get_group(holder).commands[str(name)], rest


app = typer.Typer(
    cls=LazyGroup,
    epilog="Example: tecast serve --archive ./maps",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _name, (_, _summary) in COMMANDS.items():
    app.command(_name, help=_summary)(lambda: None)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"tecast {metadata.version('tecast')}")
        raise typer.Exit


@app.callback()
def tecast(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Forecasts of global maps of ionospheric total electron content (TEC)."""


def main() -> None:
    logging.basicConfig(format="%(message)s")
    try:
        app()
    except ModuleNotFoundError as error:
        if error.name not in _TRAINING_PACKAGES:
            raise
        sys.exit("error: training needs PyTorch: install it with `pip install '.[train]'`")
    except Exception as error:
        # The command has imported the library by now; `--help` need not wait for it.
        if not isinstance(error, import_module("tecast.errors").TecastError | OSError):
            raise
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
