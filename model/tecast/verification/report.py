"""Scores as Markdown tables, which also read well in a terminal."""

from collections.abc import Iterator, Sequence

from tecast.verification.evaluation import THREE_DAY_MEAN, Evaluation
from tecast.verification.gains import Gain
from tecast.verification.pairing import MODEL, PERSISTENCE, REFERENCE_OF_LEAD_DAY
from tecast.verification.scores import Scores
from tecast.verification.summary import DayScores, PooledScores, SourceScores, Summary

BESIDE = (PERSISTENCE, THREE_DAY_MEAN, *REFERENCE_OF_LEAD_DAY.values())  # Shown next to the model.
SIMULATED = "SIMULATED MAPS: these scores say nothing about real accuracy."
_ERRORS = ["MAE", "RMSE", "R²", "Bias"]


def evaluation_text(evaluation: Evaluation) -> str:
    return "\n\n".join(_parts(evaluation))


def _parts(evaluation: Evaluation) -> Iterator[str]:
    yield f"Model {evaluation.model}, errors in TECU."
    yield f"{evaluation.runs_with_indices} runs had indices."
    if evaluation.simulated:
        yield SIMULATED
    for period in evaluation.periods:
        truth = ", ".join(period.truth)
        seen = " (SEEN IN TRAINING: not a measure of skill)" if period.seen_in_training else ""
        yield f"Runs of {period.first_day} to {period.last_day}, against {truth}{seen}"
        yield from _summary(period)
    if len(evaluation.periods) > 1 and evaluation.scores:
        yield "All days that the model has not seen"
        yield from _summary(evaluation)
    yield "Lead day 1, day by day"
    yield days_table(evaluation.days)


def _summary(summary: Summary) -> Iterator[str]:
    first = [row for row in summary.scores if row.lead_day == 1]
    yield scores_table(summary.scores)
    if summary.as_served:
        yield "As served: each hour has the forecast that was the newest at that hour"
        yield scores_table(summary.as_served)
    if first:
        yield hours_table(first)
        yield latitudes_table(first)


def scores_table(rows: Sequence[PooledScores]) -> str:
    header = ["Source", "Lead day", "Days", *_ERRORS, "Gain over persistence", "In 1, 2 sigma"]
    return table(header, [_cells(row) for row in rows])


def hours_table(rows: Sequence[PooledScores]) -> str:
    hours = range(0, 24, 24 // len(rows[0].rmse_by_hour))
    header = ["RMSE at UTC hour", *(f"{hour:02}" for hour in hours)]
    return table(header, [[row.source, *map(number, row.rmse_by_hour)] for row in rows])


def latitudes_table(rows: Sequence[PooledScores]) -> str:
    header = ["RMSE at latitude", *rows[0].rmse_by_latitude]
    return table(
        header, [[row.source, *map(number, row.rmse_by_latitude.values())] for row in rows]
    )


def days_table(days: Sequence[DayScores]) -> str:
    rmse = {(row.day, row.source): row.rmse for row in days if row.lead_day == 1}
    beside = [name for name in BESIDE if any(source == name for _, source in rmse)]
    rows = [
        [
            f"{row.day}{' (seen in training)' * row.seen_in_training}",
            *_errors(row),
            *(number(rmse.get((row.day, name))) for name in beside),
        ]
        for row in days
        if row.source == MODEL and row.lead_day == 1
    ]
    return table(["Day", *_ERRORS, *(f"RMSE of {name}" for name in beside)], rows)


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def gain_text(gain: Gain) -> str:
    interval = f" ({gain.interval[0]:.1%} to {gain.interval[1]:.1%})" if gain.interval else ""
    return f"{gain.gain:.1%}{interval}" if gain.gain else ""


def _errors(row: Scores) -> list[str]:
    return [number(row.mae), number(row.rmse), number(row.r2, 3), number(row.bias)]


def _cells(row: PooledScores) -> list[str]:
    lead = str(row.lead_day) if isinstance(row, SourceScores) else "as served"
    covered = (
        "" if row.within_1_sigma is None else f"{row.within_1_sigma:.1%}, {row.within_2_sigma:.1%}"
    )
    return [
        row.source,
        lead,
        str(row.days),
        *_errors(row),
        gain_text(row.over_persistence),
        covered,
    ]
