"""Forecasts of global maps of ionospheric total electron content."""

from tecast.drivers.index_files import read_indices
from tecast.drivers.indices import Indices
from tecast.errors import (
    ForecastRejectedError,
    IndicesError,
    InputError,
    IonexError,
    ModelError,
    NotIonexError,
    TecastError,
)
from tecast.forecasting.card import ModelCard
from tecast.forecasting.layout import Layout
from tecast.forecasting.model import Model, load_model
from tecast.forecasting.run import forecast
from tecast.maps.delay import SlantDelay, slant_delay
from tecast.maps.interpolation import interpolate
from tecast.maps.ionex.reader import read_ionex
from tecast.maps.ionex.writer import write_ionex
from tecast.maps.quality import quality_control
from tecast.maps.realtime import read_realtime
from tecast.nowcasting.nowcast import nowcast

__version__ = "0.2.0"
__all__ = [
    "ForecastRejectedError",
    "Indices",
    "IndicesError",
    "InputError",
    "IonexError",
    "Layout",
    "Model",
    "ModelCard",
    "ModelError",
    "NotIonexError",
    "SlantDelay",
    "TecastError",
    "__version__",
    "forecast",
    "interpolate",
    "load_model",
    "nowcast",
    "quality_control",
    "read_indices",
    "read_ionex",
    "read_realtime",
    "slant_delay",
    "write_ionex",
]
