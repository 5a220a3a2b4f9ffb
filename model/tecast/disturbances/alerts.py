"""Where and when TEC departs strongly from its median, or is likely to pass ICAO's thresholds."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import xarray as xr
from pydantic import BaseModel, Field

from tecast.disturbances.departures import with_departure
from tecast.disturbances.probabilities import Condition, excess, kinds_of, probability, sigma_of
from tecast.maps.dataset import LAT, LON, Floats, Mask, axis, field, on_standard_grid
from tecast.times import HOUR

DISCLAIMER = "These alerts are computed by tecast. They are not an official advisory."
ZONES = {"north": LAT > 30, "tropics": np.abs(LAT) <= 30, "south": LAT < -30}
MIN_AREA = 0.3  # Of a zone, for a departure. ICAO's thresholds count at any one node.
MAX_LULL = 6 * HOUR  # A shorter pause does not end an alert.
_AREA = np.cos(np.radians(LAT))


class Peak(BaseModel):
    """The place and time furthest beyond the threshold."""

    time: datetime
    lat: float
    lon: float
    kind: str = Field(description="Of the map: final, rapid, analysis or forecast.")
    vtec: float = Field(description="TECU.")
    median: float | None = Field(description="Of that hour over 27 days, TECU.")
    departure: float | None = Field(description="Percent of the median.")


class Alert(BaseModel):
    condition: Condition
    zone: str = Field(description="north (beyond 30° N), tropics or south (beyond 30° S).")
    start: datetime = Field(description="The first map that shows it.")
    end: datetime = Field(description="The last map that shows it.")
    south: float
    north: float
    west: float
    east: float = Field(description="Less than `west` if the region crosses the date line.")
    area: float = Field(description="The greatest share of the zone that it covers at one time.")
    probability: float = Field(description="That the condition holds at the peak; 1 if observed.")
    peak: Peak

    @property
    def headline(self) -> str:
        what = {
            Condition.ENHANCED: "TEC far above its median",
            Condition.DEPLETED: "TEC far below its median",
            Condition.MODERATE: "TEC above ICAO's moderate threshold",
            Condition.SEVERE: "TEC above ICAO's severe threshold",
        }[self.condition]
        peak = self.peak
        return (
            f"{what} in the {self.zone} from {self.start:%F %R} to {self.end:%F %R} UTC: "
            f"{peak.vtec:.0f} TECU at latitude {peak.lat:g}, longitude {peak.lon:g} "
            f"({peak.kind}, probability {self.probability:.0%})"
        )


def find_alerts(maps: xr.Dataset, median: xr.Dataset) -> list[Alert]:
    """One alert for each condition, zone and stretch of time, earliest first.

    A node counts where its condition is more likely than not. `median` is from `median_maps`;
    where it is NaN, only ICAO's thresholds apply.
    """
    if not maps.sizes["time"]:
        return []
    maps = with_departure(on_standard_grid(maps).sortby("time"), median)
    alerts = [alert for condition in Condition for alert in _alerts(maps, condition)]
    return sorted(alerts, key=lambda alert: alert.start)


def _alerts(maps: xr.Dataset, condition: Condition) -> Iterator[Alert]:
    times, beyond = axis(maps, "time"), excess(condition, field(maps), field(maps, "median"))
    least = MIN_AREA if condition in (Condition.ENHANCED, Condition.DEPLETED) else 0
    for zone, rows in ZONES.items():
        nodes = (beyond > 0) & rows[:, None]
        area = nodes[..., :-1].mean(axis=2) @ _AREA / _AREA[rows].sum()
        steps = np.flatnonzero(area > least)
        for stretch in np.split(steps, np.flatnonzero(np.diff(times[steps]) > MAX_LULL) + 1):
            if len(stretch):
                inside = np.where(nodes[stretch], beyond[stretch], 0)
                yield _alert(maps.isel(time=stretch), inside, condition, zone, area[stretch].max())


def _alert(maps: xr.Dataset, beyond: Floats, condition: Condition, zone: str, area: float) -> Alert:
    times = [time.replace(tzinfo=UTC) for time in axis(maps, "time").astype("M8[s]").tolist()]
    at = np.unravel_index(beyond.argmax(), beyond.shape)
    lat, (west, east) = LAT[beyond.any(axis=(0, 2))], _narrowest(beyond.max(axis=(0, 1))[:-1] > 0)
    vtec, median, departure = (
        None if np.isnan(value := field(maps, name)[at]) else round(float(value), 1)
        for name in ("vtec", "median", "departure")
    )
    return Alert(
        condition=condition,
        zone=zone,
        start=times[0],
        end=times[-1],
        south=lat.min(),
        north=lat.max(),
        west=west,
        east=east,
        area=round(area, 3),
        probability=round(float(probability(beyond[at], sigma_of(maps)[at])), 2),
        peak=Peak(
            time=times[at[0]],
            lat=LAT[at[1]],
            lon=LON[at[2]],
            kind=str(kinds_of(maps)[at[0]]),
            vtec=vtec or 0,
            median=median,
            departure=departure,
        ),
    )


def _narrowest(columns: Mask) -> tuple[float, float]:
    """West and east of the shortest arc that holds these columns."""
    if columns.all():
        return -180, 180
    lon = LON[:-1][columns]
    widest_gap = np.diff(lon, append=lon[0] + 360).argmax()
    return lon[(widest_gap + 1) % len(lon)], lon[widest_gap]
