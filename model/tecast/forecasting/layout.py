"""The maps that a model reads and writes. Its card states them, and code passes them on."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from tecast.maps.dataset import Floats
from tecast.times import DAY, HOUR, Times

Axis = tuple[float, float, float]  # The first node, the last, and the step, in degrees.


class Layout(BaseModel):
    """The defaults are for what a card of format 1 leaves unsaid."""

    model_config = ConfigDict(frozen=True)

    lat: Axis = (87.5, -87.5, -2.5)
    lon: Axis = (-180, 175, 5)
    cadence_hours: int = Field(2, ge=1)
    input_maps: int = Field(36, ge=1, description="The newest maps, which a run requires.")
    output_maps: int = Field(25, ge=2, description="Whole days, and the closing midnight.")
    history_days: int = Field(3, description="Days of maps that a run uses if they are at hand.")
    kp_ahead_hours: int = Field(0, ge=0, description="How far into the forecast it can read Kp.")

    @property
    def step(self) -> np.timedelta64:
        return self.cadence_hours * HOUR

    @property
    def maps_per_day(self) -> int:
        return int(DAY // self.step)

    @property
    def input_days(self) -> int:
        return self.input_maps // self.maps_per_day

    @property
    def lead_days(self) -> int:
        return self.output_maps // self.maps_per_day

    def nodes(self) -> tuple[Floats, Floats]:
        """The latitudes, and the distinct longitudes."""
        lat, lon = (np.arange(first, last + by / 2, by) for first, last, by in (self.lat, self.lon))
        return lat, lon

    def history_times(self, reference_time: np.datetime64) -> Times:
        """Every epoch that a run may read. The last `input_maps` of them are required."""
        return np.arange(reference_time - self.history_days * DAY, reference_time, self.step)

    def output_times(self, reference_time: np.datetime64) -> Times:
        return np.asarray(reference_time + self.step * np.arange(self.output_maps))

    @model_validator(mode="after")
    def _has_whole_days(self) -> Self:
        hours = self.cadence_hours * np.array([self.input_maps, self.output_maps - 1])
        if 24 % self.cadence_hours or (hours % 24).any() or self.history_days < self.input_days:
            raise ValueError("the cadence, the input and the output must make whole days")
        return self
