"""What a model file says about itself."""

from datetime import date, timedelta
from typing import Any, Self

from pydantic import BaseModel

from tecast.forecasting.layout import Layout

FORMAT_VERSION = 2  # It added older maps, Kp into the forecast, and any number of lead days.
Period = tuple[date, date]


class SeenDays(BaseModel):
    training: list[Period] = []
    validation: list[Period] = []
    pretraining: list[Period] = []

    def __contains__(self, day: object) -> bool:
        periods = self.training + self.validation + self.pretraining
        return isinstance(day, date) and any(first <= day <= last for first, last in periods)

    def plus(self, other: Self) -> "SeenDays":
        return SeenDays(**{use: sorted({*days, *getattr(other, use)}) for use, days in self})


class ModelCard(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    layout: Layout = Layout()
    days: SeenDays
    simulated: bool = False
    uses_indices: bool = True  # False if it never trained with any; it is then given none.
    recipe: dict[str, Any]
    validation_scores: dict[str, dict[str, float | None]]


def as_periods(days: list[date]) -> list[Period]:
    periods: list[Period] = []
    for day in sorted(set(days)):
        first = periods.pop()[0] if periods and periods[-1][1] == day - timedelta(1) else day
        periods.append((first, day))
    return periods
