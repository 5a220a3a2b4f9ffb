"""The scores of updates as a table."""

from tecast.nowcasting.evaluation import UpdateEvaluation, UpdateScores
from tecast.verification.report import SIMULATED, gain_text, number, table

_HEADER = ["Lead", "Cases", "RMSE", "RMSE of the daily run", "Gain", "In 1, 2 sigma"]


def updates_text(evaluation: UpdateEvaluation) -> str:
    parts = [
        "Updates, beside the daily run that would have served. All is fitted on earlier days.",
        f"{evaluation.hours_served} of {evaluation.hours} real-time maps led to an update.",
    ]
    if evaluation.objection:
        parts.append(f"At the end, the stream was not in use: {evaluation.objection}.")
    if evaluation.simulated:
        parts.append(SIMULATED)
    if rows := [*evaluation.by_lead, *filter(None, [evaluation.as_served])]:
        parts.append(table(_HEADER, [_cells(row) for row in rows]))
    return "\n\n".join(parts)


def _cells(row: UpdateScores) -> list[str]:
    return [
        "as served" if row.lead_hours is None else f"+{row.lead_hours} h",
        str(row.cases),
        number(row.update.rmse),
        number(row.daily_run.rmse),
        gain_text(row.gain),
        f"{row.update.within_1_sigma:.1%}, {row.update.within_2_sigma:.1%}",
    ]
