"""What NOAA's tree of GloTEC maps holds at a given time, for `Hosts` to serve."""

import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import numpy as np
import orjson
import xarray as xr

from tecast import interpolate, simulation
from tecast.maps.dataset import make_maps
from tecast_service.clock import as_datetime64

LAT, LON = np.arange(-88.75, 90, 2.5), np.arange(-177.5, 180, 5)
DIMS = "time", "latitude", "longitude"
_PATH = re.compile(
    r"geojson_2d_urt/glotec_icao_(?P<time>\w{13})00Z\.geojson$"
    r"|netcdf_2d_urt/GloTEC_TEC_(?P<day>\w{10})\.nc$"
)


@lru_cache(maxsize=16)
def simulated_day(day):
    """The simulated stream on NOAA's grid, at five to each hour only, to keep tests quick."""
    times = np.datetime64(day, "m") + np.arange(55, 1440, 60)
    maps = make_maps(times, simulation.realtime(times))
    tec = interpolate(maps, times[:, None, None], LAT[:, None], LON).round(1)
    coordinates = {"time": maps.time.values, "latitude": LAT, "longitude": LON}
    return xr.Dataset({"TEC": (DIMS, tec)}, coordinates, {"simulated": 1})


def real_days(folder):
    def day_of_maps(day):
        path = folder / f"GloTEC_TEC_{day:%Y_%m_%d}.nc"
        return xr.load_dataset(path, engine="h5netcdf") if path.exists() else None

    return lru_cache(maxsize=4)(day_of_maps)


class Noaa:
    """`day_of_maps(day)` gives a whole day as NOAA's NetCDF holds it, or None."""

    def __init__(self):
        self.day_of_maps, self.delay = simulated_day, timedelta(minutes=22)

    def content(self, path, now):
        if path.endswith("/geojson_2d_urt.json"):
            return b"[]"  # As one mirror has seen it.
        if not (match := _PATH.search(path)):
            return None
        text, form = (match["day"], "%Y_%m_%d") if match["day"] else (match["time"], "%Y%m%dT%H%M")
        time = datetime.strptime(text, form).replace(tzinfo=UTC)
        if time > now - self.delay or (day := self.day_of_maps(time.date())) is None:
            return None
        out = day.sel(time=slice(as_datetime64(now - self.delay)))
        if match["day"]:
            encoding = {"time": {"units": "seconds since 1970-01-01"}}
            plain = out.drop_encoding()
            return (
                bytes(plain.to_netcdf(engine="h5netcdf", encoding=encoding))
                if len(out.time)
                else None
            )
        chosen = out.TEC.values[out.time.values == as_datetime64(time)]
        return geojson(time, chosen[0], out.attrs.get("simulated")) if len(chosen) else None


def geojson(time, tec, simulated):
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [lon, lat]},
            "properties": {"tec": value, "quality_flag": 0},
        }
        for lat, row in zip(LAT.tolist(), tec.tolist(), strict=True)
        for lon, value in zip(LON.tolist(), row, strict=True)
    ]
    document = {"type": "FeatureCollection", "time_tag": f"{time:%FT%TZ}", "features": features}
    return orjson.dumps(document | ({"simulated": True} if simulated else {}))
