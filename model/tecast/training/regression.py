"""The linear baseline: a ridge fit on the network's own fields, one weight to a field and lead."""

from collections.abc import Iterable

import torch
from torch import Tensor

from tecast.network.architecture import LAYOUT
from tecast.network.forecaster import Forecaster, batch_of_one
from tecast.training.samples import Sample

_RIDGE = 1e-3  # Of the fields' mean square: enough to part those that are nearly the same.
_EVERY_OTHER_CELL = (..., slice(None, None, 2), slice(None, None, 2))


@torch.no_grad()
def fit_regressions(network: Forecaster, samples: Iterable[tuple[Sample, list[bool]]]) -> Tensor:
    """(fit, lead, field). Each sample comes with a list that says which of the fits it is in."""
    hours = torch.arange(LAYOUT.output_maps) % LAYOUT.maps_per_day
    moments = torch.zeros((), dtype=torch.float64)
    for sample, counts in samples:
        features = network.features(batch_of_one(sample.inputs))
        mean, fields, _ = (part[0][_EVERY_OTHER_CELL][hours] for part in features.basis)
        truth = torch.from_numpy(sample.truth)[_EVERY_OTHER_CELL] / features.scale[0]
        wanted = truth[:, None] - mean
        columns = (torch.cat([fields, wanted.nan_to_num()], dim=1) * wanted.isfinite()).flatten(2)
        moments = (
            moments + torch.tensor(counts)[:, None, None, None] * (columns @ columns.mT).double()
        )
    gram, moment = moments[..., :-1, :-1], moments[..., :-1, -1]
    size = gram.diagonal(dim1=-2, dim2=-1).mean(dim=-1).clamp(min=1e-9)
    ridge = _RIDGE * size[..., None, None] * torch.eye(network.field_count)
    coefficients: Tensor = torch.linalg.solve(gram + ridge, moment)
    return coefficients.float()
