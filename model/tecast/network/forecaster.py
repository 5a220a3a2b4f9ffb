"""ED-iSwinLSTM-ND, several members at once: maps in, and maps with standard deviations out."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tecast.forecasting.inputs import NetworkInputs, network_inputs
from tecast.network.architecture import COLUMNS, DAY_STEPS, LAYOUT, ROWS, Architecture
from tecast.network.cell import SwinLSTMCell
from tecast.network.encoder_decoder import EncoderDecoder
from tecast.network.features import Basis, FeatureMaker, Features
from tecast.network.members import Embedding, Head, Linear, mlp
from tecast.network.token_grid import ROWS_PER_TOKEN, TokenGrid, Tokens


class Members(nn.Module):
    """From tokens to the weights of the fields. Every parameter's first axis is the member.

    The decoder takes one step for each hour of lead day 1. The later leads are read off its state
    at the same hour, which costs a fraction of decoding them.
    """

    def __init__(self, shape: Architecture, count: int, example: Tokens, mixed: int) -> None:
        super().__init__()
        width, states, outputs = shape.width, shape.layers * shape.width, ROWS_PER_TOKEN * mixed

        def embedding(tokens: Tensor) -> Embedding:
            return Embedding(count, tokens.shape[-1], width)

        self.embed_past = embedding(example.past)
        self.embed_past_context = mlp(embedding(example.past_context))
        self.embed_day_before = embedding(example.day_before)
        self.embed_hour_context = mlp(embedding(example.hour_context))
        self.embed_lead_context = mlp(embedding(example.lead_context))
        self.embed_lead = nn.Parameter(torch.zeros(count, 1, LAYOUT.output_maps, 1, width))
        self.core = EncoderDecoder(lambda: SwinLSTMCell(shape, count), shape.layers)
        self.dropout = nn.Dropout(shape.dropout)
        self.first_input = Linear(count, width, states)
        self.first_mlp = mlp(Linear(count, states, states))
        self.first_gain = Head(count, width, states)
        self.head = Head(count, states, outputs)
        self.later_hour = Linear(count, states, width)
        self.later_end = Linear(count, states, width)
        self.later_mlp = mlp(Linear(count, width, width))
        self.later_head = Head(count, width, outputs)
        self.lead_weights = nn.Parameter(torch.zeros(count, 1, LAYOUT.output_maps, 1, outputs))

    def forward(self, tokens: Tokens, later: Tensor) -> Tensor:
        """(member, batch, lead, token, half x field): lead day 1, and then the `later` leads."""
        lead = self.embed_lead_context(tokens.lead_context) + self.embed_lead
        past = self.embed_past(tokens.past) + self.embed_past_context(tokens.past_context)
        future = self.embed_day_before(tokens.day_before)
        future = future + self.embed_hour_context(tokens.hour_context) + lead[:, :, :DAY_STEPS]
        by_step = [one.flatten(0, 1).transpose(0, 1) for one in (past, future.to(past.dtype))]
        hidden = torch.cat([one.transpose(0, 1) for one in self.core(*by_step)], dim=-1)
        hidden = hidden.unflatten(0, past.shape[:2])
        # One mask for all steps, since random numbers are slow on a CPU.
        hidden = hidden * self.dropout(torch.ones_like(hidden[:, :, :1]))
        ahead = self.later_hour(hidden.index_select(2, later % DAY_STEPS))
        ahead = ahead + self.later_end(hidden[:, :, -1:]) + lead.index_select(2, later)
        first = hidden + self.first_mlp(hidden + self.first_input(future))
        # A storm's effect is Kp times a pattern, and sums alone learn such a product slowly.
        first = first * (1 + self.first_gain(lead[:, :, :DAY_STEPS]))
        first_day = self.head(first) + self.lead_weights[:, :, :DAY_STEPS]
        later_days = self.later_head(ahead + self.later_mlp(ahead))
        return torch.cat([first_day, later_days + self.lead_weights.index_select(2, later)], dim=2)


class Forecaster(nn.Module):
    """The forecast is the diurnal mean plus a weighted sum of full-resolution fields.

    The encoder and decoder work on coarse tokens and give only the weights, so no detail is lost.
    """

    def __init__(self, shape: Architecture, count: int = 1) -> None:
        super().__init__()
        self.shape, self.count = shape, count
        self.features, self.grid = FeatureMaker(shape), TokenGrid(shape)
        with torch.no_grad():  # The layers take their widths from the features themselves.
            example = self.features(batch_of_one(_blank_inputs()))
        self.field_count: int = example.basis.fields.shape[2]
        mixed = self.field_count + example.basis.spreads.shape[2]
        self.members = Members(shape, count, self.grid.tokens(example), mixed)

    def forward(self, **inputs: Tensor) -> tuple[Tensor, Tensor]:
        """`network_inputs`, batched -> TEC and its standard deviation, (batch, lead, lat, lon)."""
        features = self.features(inputs)
        vtec, rms = self.mean_forecast(features)
        return vtec.clamp(min=0) * features.scale, rms * features.scale

    def mean_forecast(self, features: Features) -> tuple[Tensor, Tensor]:
        """In units of the features' scale."""
        later = torch.arange(DAY_STEPS, LAYOUT.output_maps, device=features.scale.device)
        # The forecast is linear in the weights, so averaging them averages the forecasts.
        weights = self.members(self.grid.tokens(features), later).mean(dim=0)
        days = [
            self.grid.mix(Basis(*(part[:, : day.shape[1]] for part in features.basis)), day)
            for day in weights.split(DAY_STEPS, dim=1)
        ]
        vtec, rms = (torch.cat(parts, dim=1) for parts in zip(*days, strict=True))
        return vtec, rms

    def select(self, members: Sequence[int]) -> "Forecaster":
        """A copy that has these members, in this order."""
        chosen = Forecaster(self.shape, len(members)).to(self.members.embed_lead.device)
        chosen.features.load_state_dict(self.features.state_dict())
        weights = self.members.state_dict().items()
        chosen.members.load_state_dict({name: value[list(members)] for name, value in weights})
        return chosen.train(self.training)


def batch_of_one(inputs: NetworkInputs, device: torch.device | None = None) -> dict[str, Tensor]:
    return {name: torch.as_tensor(values, device=device)[None] for name, values in inputs.items()}


def _blank_inputs() -> NetworkInputs:
    time = np.datetime64("2000-01-01T00")
    history = np.ones((len(LAYOUT.history_times(time)), ROWS, COLUMNS), np.float32)
    return network_inputs(history, time, None, LAYOUT)
