"""Forecasts of global maps of ionospheric total electron content."""

from tecast.errors import TecastError
from tecast.forecasting.run import forecast
from tecast.maps.delay import slant_delay
from tecast.maps.interpolation import interpolate
from tecast.maps.ionex.reader import read_ionex
from tecast.maps.ionex.writer import write_ionex

__all__ = ["TecastError", "forecast", "interpolate", "read_ionex", "slant_delay", "write_ionex"]
