"""Scores as Markdown tables, which also read well in a terminal."""

from collections.abc import Sequence

from tecast.verification.evaluation import Evaluation
from tecast.verification.gains import Gain
from tecast.verification.summary import SourceScores


def evaluation_text(evaluation: Evaluation) -> str:
    parts = [
        f"Model {evaluation.model}, errors in TECU.",
        f"{evaluation.runs_with_indices} runs had indices.",
    ]
    if evaluation.simulated:
        parts.append("SIMULATED MAPS: these scores say nothing about real accuracy.")
    for period in evaluation.periods:
        truth = ", ".join(period.truth)
        seen = " (SEEN IN TRAINING: not a measure of skill)" if period.seen_in_training else ""
        parts.append(f"Runs of {period.first_day} to {period.last_day}, against {truth}{seen}")
        parts += (
            scores_table(period.scores),
            hours_table([s for s in period.scores if s.lead_day == 1]),
        )
    if len(evaluation.periods) > 1 and evaluation.scores:
        parts += "All days that the model has not seen", scores_table(evaluation.scores)
    return "\n\n".join(parts)


def scores_table(rows: list[SourceScores]) -> str:
    header = [
        "Source",
        "Lead day",
        "Days",
        "MAE",
        "RMSE",
        "R²",
        "Bias",
        "Gain over persistence",
        "In 1, 2 sigma",
    ]
    return table(header, [_cells(row) for row in rows])


def hours_table(rows: list[SourceScores]) -> str:
    header = ["RMSE at UTC hour", *(f"{hour:02}" for hour in range(0, 24, 2))]
    return table(
        header, [[row.source, *(number(value) for value in row.rmse_by_hour)] for row in rows]
    )


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def number(value: float | None, digits: int = 2) -> str:
    return "" if value is None else f"{value:.{digits}f}"


def gain_text(gain: Gain) -> str:
    interval = f" ({gain.interval[0]:.1%} to {gain.interval[1]:.1%})" if gain.interval else ""
    return f"{gain.gain:.1%}{interval}" if gain.gain else ""


def _cells(row: SourceScores) -> list[str]:
    covered = (
        "" if row.within_1_sigma is None else f"{row.within_1_sigma:.1%}, {row.within_2_sigma:.1%}"
    )
    errors = [number(row.mae), number(row.rmse), number(row.r2, 3), number(row.bias)]
    return [
        row.source,
        str(row.lead_day),
        str(row.days),
        *errors,
        gain_text(row.over_persistence),
        covered,
    ]
