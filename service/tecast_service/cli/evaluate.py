"""evaluate: scores on a folder of maps, with no database."""

from datetime import date
from importlib import import_module
from pathlib import Path
from typing import Annotated

import orjson
import typer
from tqdm import tqdm

from tecast.files import write_whole
from tecast.forecasting.model import load_model
from tecast.forecasting.observations import Observations
from tecast.forecasting.run import as_indices
from tecast.maps.folders import Folder
from tecast.maps.realtime import read_realtime
from tecast.nowcasting.evaluation import evaluate_updates
from tecast.nowcasting.report import updates_text
from tecast.nowcasting.update import Updater
from tecast.verification import evaluation
from tecast.verification.hindcasts import find_hindcasts
from tecast.verification.report import evaluation_text
from tecast_service.cli.options import Device, IndexFile, ModelFile, parse_day

app = typer.Typer()


@app.command(epilog="Example: tecast evaluate ./maps --indices SW-All.csv --report report.html")
def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="IONEX files, flat or as a tree.")],
    indices: IndexFile = None,
    realtime: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Real-time maps, to score the updates too.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write a report with pictures.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    start: Annotated[
        date | None, typer.Option(parser=parse_day, metavar="YYYY-MM-DD", help="The first run.")
    ] = None,
    end: Annotated[
        date | None, typer.Option(parser=parse_day, metavar="YYYY-MM-DD", help="The last run.")
    ] = None,
    model: ModelFile = None,
    device: Device = None,
) -> None:
    """Score the model and the baselines on every day in a folder."""
    if report and (report.is_dir() or report.suffix.lower() not in (".html", ".htm")):
        raise typer.BadParameter(f"--report must name a file that ends in .html, not {report}")
    maps, forecaster, drivers = Folder(folder), load_model(model, device), as_indices(indices)
    stream = read_realtime(realtime) if realtime else None
    days = [day for day in maps.by_day if (start or day) <= day <= (end or day)]
    hindcasts = find_hindcasts(days, maps.read, forecaster.card.layout)
    daily = evaluation.evaluate(
        forecaster, tqdm(hindcasts, unit=" runs", leave=False, disable=None), drivers
    )
    document, texts = daily.model_dump(mode="json"), [evaluation_text(daily)]
    if stream is not None:
        updates = evaluate_updates(
            Updater(forecaster, drivers, Observations(maps.read), stream), days
        )
        document["updates"] = updates.model_dump(mode="json")
        texts.append(updates_text(updates))
    typer.echo(
        orjson.dumps(document, option=orjson.OPT_INDENT_2) if as_json else "\n\n".join(texts)
    )
    if report:
        page = import_module("tecast.verification.report_page")  # Matplotlib is slow to load.
        write_whole(report, page.report_html(daily))
