"""What a model file says about itself."""

from datetime import date, timedelta
from typing import Any, Self

from pydantic import BaseModel

from tecast.forecasting.inputs import INPUT_MAPS, OUTPUT_MAPS

FORMAT_VERSION = 1
Period = tuple[date, date]


class Layout(BaseModel):
    """The maps that a model reads and writes. The defaults are what this version needs."""

    lat: tuple[float, float, float] = (87.5, -87.5, -2.5)
    lon: tuple[float, float, float] = (-180, 175, 5)
    cadence_hours: int = 2
    input_maps: int = INPUT_MAPS
    output_maps: int = OUTPUT_MAPS


class SeenDays(BaseModel):
    training: list[Period] = []
    validation: list[Period] = []
    pretraining: list[Period] = []

    def __contains__(self, day: date) -> bool:
        periods = self.training + self.validation + self.pretraining
        return any(first <= day <= last for first, last in periods)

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
