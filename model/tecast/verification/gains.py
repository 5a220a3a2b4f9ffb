"""How much better one forecast is than another, and how sure that is."""

import numpy as np
from pydantic import BaseModel, Field

from tecast.maps.dataset import Floats
from tecast.verification.scores import Sums, pool, rmse, squared_error

BLOCK_DAYS = 3  # A storm and its recovery spoil several days in a row.
RESAMPLES = 2000


class Gain(BaseModel):
    days: int = Field(description="Days that both forecasts have.")
    gain: float | None = Field(description="1 - RMSE / the rival's RMSE; 0.2 is 20% better.")
    interval: tuple[float, float] | None = Field(
        description=f"95%, by block bootstrap; null with under {2 * BLOCK_DAYS} days."
    )
    days_won: float | None = Field(description="Share of the days with the lower RMSE.")


def relative_gain(ours: Sums, theirs: Sums) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(1 - rmse(ours) / rmse(theirs))


def gain(ours: Sums, theirs: Sums) -> Gain:
    """Both are (day, sum), for the same cells of the same days, in order."""
    days = len(ours)
    overall = float(relative_gain(pool(ours), pool(theirs))) if days else np.nan
    if not np.isfinite(overall):
        return Gain(days=days, gain=None, interval=None, days_won=None)
    return Gain(
        days=days,
        gain=overall,
        interval=_interval(ours, theirs) if days >= 2 * BLOCK_DAYS else None,
        days_won=float(np.mean(rmse(ours) < rmse(theirs))),
    )


def _interval(ours: Sums, theirs: Sums) -> tuple[float, float] | None:
    """A circular block bootstrap, seeded so that the same days always give the same answer."""
    days = len(ours)
    length = max(BLOCK_DAYS, round(days ** (1 / 3)))
    starts = np.random.default_rng(0).integers(days, size=(RESAMPLES, -(-days // length)))
    members = (np.arange(days)[:, None] + np.arange(length)) % days
    # Both were scored on the same cells, so their counts cancel.
    mine, rival = (
        squared_error(sums)[members].sum(axis=1)[starts].sum(axis=1) for sums in (ours, theirs)
    )
    if not rival.all():
        return None
    low, high = np.percentile(1 - np.sqrt(mine / rival), [2.5, 97.5])
    return float(low), float(high)
