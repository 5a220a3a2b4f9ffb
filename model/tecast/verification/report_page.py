"""An evaluation as one HTML file, with its pictures inside."""

import base64
import html
import io
from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tecast.maps.dataset import Floats, axis, field
from tecast.maps.picture import draw_map
from tecast.verification.evaluation import Evaluation
from tecast.verification.pairing import MODEL
from tecast.verification.report import BESIDE, SIMULATED, evaluation_text

_STYLE = (
    "body{font:16px/1.5 system-ui,sans-serif;max-width:68rem;margin:2rem auto;padding:0 1rem}"
    "img{max-width:100%}pre{overflow-x:auto;font-size:13px}strong{color:firebrick}"
)


def report_html(evaluation: Evaluation) -> bytes:
    title = html.escape(f"Evaluation of {evaluation.model}")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{title}</title><style>{_STYLE}</style><h1>{title}</h1>",
        "<p>RMSE is the root mean square error. One TEC unit (TECU) is 10¹⁶ electrons per m².</p>",
    ]
    if evaluation.simulated:
        parts.append(f"<p><strong>{SIMULATED}</strong></p>")
    if any(day.seen_in_training for day in evaluation.days):
        parts.append("<p><strong>The pictures include days SEEN IN TRAINING.</strong></p>")
    for heading, figure in _figures(evaluation):
        if evaluation.simulated:
            figure.suptitle("SIMULATED", color="firebrick", weight="bold")
        figure.savefig(picture := io.BytesIO(), format="png", pil_kwargs={"compress_level": 3})
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        parts.append(f'<h2>{heading}</h2><img alt="{heading}" src="{source}">')
    parts.append(f"<h2>Scores</h2><pre>{html.escape(evaluation_text(evaluation))}</pre></html>")
    return "\n".join(parts).encode()


def _figures(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    errors = evaluation.error_maps
    yield "Error by day, on lead day 1", _by_day(evaluation)
    yield "Error by lead", _by_lead(evaluation)
    if errors.worst_forecast is not None and errors.worst_truth is not None:
        yield "Error by place, on lead day 1", _by_place(errors.rmse())
        day = axis(errors.worst_truth, "time")[0].astype("datetime64[D]")
        yield f"The worst day, {day}", _worst_day(errors.worst_forecast, errors.worst_truth)


def _figure(height: float) -> Figure:
    return Figure(figsize=(11, height), dpi=100, layout="constrained")


def _by_day(evaluation: Evaluation) -> Figure:
    axes = (figure := _figure(3.6)).subplots()
    for index, source in enumerate((MODEL, *BESIDE)):
        rmse = {d.day: d.rmse for d in evaluation.days if (d.source, d.lead_day) == (source, 1)}
        if rmse:  # Every day between has a place, so that no line crosses a gap.
            days = np.arange(np.datetime64(min(rmse)), np.datetime64(max(rmse)) + 1)
            values = [rmse.get(day, np.nan) for day in days.tolist()]
            axes.plot(days, values, f"C{index}.-", label=source)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))  # Never a tick within a day.
    axes.xaxis.set_major_formatter(lambda days, _: str(np.datetime64(round(days), "D")))
    axes.set(ylabel="RMSE, TECU", ylim=(0, None))
    axes.legend()
    return figure


def _by_lead(evaluation: Evaluation) -> Figure:
    axes = (figure := _figure(3.6)).subplots()
    # If the model has seen every day, the last period is all there is to show.
    scores = evaluation.scores or evaluation.periods[-1].scores
    for index, source in enumerate((MODEL, *BESIDE)):
        if rows := [row for row in scores if row.source == source]:
            hours = np.linspace(0, 24, len(rows[0].rmse_by_hour), endpoint=False)
            leads = np.concatenate([24 * (row.lead_day - 1) + hours for row in rows])
            rmse = np.array([row.rmse_by_hour for row in rows], float).ravel()
            axes.plot(leads, rmse, f"C{index}.-", label=source)
    axes.set(xlabel="Hours from the run's reference time", ylabel="RMSE, TECU", ylim=(0, None))
    axes.legend()
    return figure


def _by_place(rmse: Floats) -> Figure:
    axes = (figure := _figure(5)).subplots()
    image = draw_map(axes, rmse, "viridis", 0, float(np.nanmax(rmse)))
    figure.colorbar(image, label="RMSE, TECU")
    return figure


def _worst_day(forecast: xr.Dataset, truth: xr.Dataset) -> Figure:
    """Every third map, through the worst one."""
    errors = field(forecast) - field(truth)
    worst = int(np.nansum(np.square(errors), axis=(1, 2)).argmax())
    shown = slice(worst % 3, None, 3)
    top, reach = float(np.nanmax([field(forecast), field(truth)])), float(np.nanmax(abs(errors)))
    layers = {
        "Forecast": (field(forecast), "inferno", 0.0, top),
        "Truth": (field(truth), "inferno", 0.0, top),
        "Forecast - truth": (errors, "RdBu_r", -reach, reach),
    }
    times = np.datetime_as_string(axis(truth, "time")[shown], "m")
    grid = (figure := _figure(9)).subplots(len(times), len(layers), sharex=True, sharey=True)
    for column, (name, (values, colours, low, high)) in zip(grid.T, layers.items(), strict=True):
        for axes, time, one in zip(column, times, values[shown], strict=True):
            image = draw_map(axes, one, colours, low, high)
            axes.set_title(f"{name}, {time[-5:]} UTC", size=10)
        figure.colorbar(image, ax=column, location="bottom", label="TECU", pad=0.01)
    return figure
