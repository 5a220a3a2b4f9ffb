"""An experiment's configuration: who is trained on what, and tested where."""

from datetime import date, timedelta
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from tecast.forecasting.card import Period
from tecast.network.architecture import LAYOUT
from tecast.times import days_from
from tecast.training.recipe import DataSplit, Recipe, Section, read_config

PLANS = Path(__file__).parent
Overrides = dict[str, Any]  # Parts of a recipe.


class TrainingSet(Section):
    level: str = Field(description="Of solar activity. A test at another level is a crossing.")
    training: list[Period] = Field(min_length=1)
    validation: list[Period] = Field([])

    def days(self) -> list[date]:
        return sorted(
            {day for period in self.training + self.validation for day in days_from(*period)}
        )


class TestSet(Section):
    level: str
    days: Period = Field(description="The first and the last day to forecast.")

    def with_inputs(self) -> Period:
        return self.days[0] - timedelta(LAYOUT.input_days), self.days[1]


class Plan(Section):
    title: str
    preset: str = "paper"
    overrides: Overrides = Field({})
    training: dict[str, TrainingSet] = Field(min_length=1)
    tests: dict[str, TestSet] = Field(min_length=1)
    entrants: dict[str, Overrides] = Field(
        min_length=1, description="The name is the default kind."
    )
    storm_day: date | None = None
    quiet_day: date | None = None

    def split(self, training: str) -> DataSplit:
        chosen, tests = (
            self.training[training],
            [test.with_inputs() for test in self.tests.values()],
        )
        return DataSplit(training=chosen.training, validation=chosen.validation, test=tests)

    def recipe(self, name: str) -> Recipe:
        merged = read_config(Path(self.preset), Recipe).model_dump()
        for layer in ({"network": {"kind": name}}, self.overrides, self.entrants[name]):
            for key, part in layer.items():
                merged[key] = merged.get(key, {}) | part if isinstance(part, dict) else part
        return Recipe(**merged)

    def periods(self) -> list[Period]:
        """Every stretch of days whose maps the experiment reads."""
        trained = [
            period for one in self.training.values() for period in one.training + one.validation
        ]
        return trained + [test.with_inputs() for test in self.tests.values()]

    @model_validator(mode="after")
    def _every_recipe_is_valid(self) -> Self:
        for name in self.entrants:
            self.recipe(name)
        return self
