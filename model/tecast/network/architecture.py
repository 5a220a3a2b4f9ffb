"""Which network, and how large."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tecast.forecasting.layout import Layout

# What this version trains. History spans one solar rotation, and Kp may reach far enough into the
# forecast for a run that is a day and a half late.
LAYOUT = Layout(output_maps=37, history_days=27, kp_ahead_hours=38)
# As plain numbers, which a compiler can follow.
DAY_STEPS, INPUT_DAYS = LAYOUT.maps_per_day, LAYOUT.input_days
ROWS, COLUMNS = map(len, LAYOUT.nodes())
SIDE = COLUMNS  # Maps are made square by repeating their last row.
PaperKind = Literal[
    "LSTM",
    "ConvLSTM",
    "SwinLSTM",
    "iSwinLSTM",
    "ED-ConvLSTM-ND",
    "ED-SwinLSTM-ND",
    "ED-iSwinLSTM-ND",
]


class Architecture(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["tecast"] | PaperKind = Field(
        "tecast", description="ED-iSwinLSTM-ND with our inputs and head, or a network as published."
    )
    layers: int = Field(2, ge=1)
    width: int = Field(48, ge=3)
    heads: int = Field(3, ge=3, description="At least one for each window layout.")
    patch: Literal[1, 2, 3, 6, 9, 18] = Field(6, description="Cells along a token's side.")
    window: int = Field(6, ge=1, description="Tokens along a window's side.")
    dropout: float = Field(0.1, ge=0, lt=1)
    maps_per_step: Literal[1, 2, 3, 4, 6] = Field(1, description="Read by the encoder at once.")
    local_unrest: bool = Field(False, description="Tell the decoder each place's variability.")
    estimate_kp: bool = Field(False, description="From the maps, when there are no indices.")

    @property
    def side(self) -> int:
        return SIDE // self.patch

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.width % self.heads or self.side % self.window:
            raise ValueError("heads must divide width, and window must divide 72 / patch")
        if self.kind == "tecast" and self.patch == 1:
            raise ValueError("the tecast network needs a patch of 2 or more")
        return self
