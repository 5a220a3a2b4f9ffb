"""RTKLIB's own reader and delay model, through pyrtklib."""

import numpy as np
import pyrtklib as rtk


def array(*values):
    filled = rtk.Arr1Ddouble(len(values))
    for index, value in enumerate(values):
        filled[index] = float(value)
    return filled


def read(path):
    navigation = rtk.nav_t()
    rtk.readtec(str(path), navigation, 0)
    return navigation


def grids(navigation, name):
    maps = (getattr(navigation.tec[index], name) for index in range(navigation.nt))
    return (
        np.array([[one[cell] for cell in range(71 * 73)] for one in maps])
        .reshape(-1, 73, 71)
        .swapaxes(1, 2)
    )


def delay_on_l1(navigation, time, lat, lon, azimuth, elevation):
    moment = rtk.epoch2time(array(*np.datetime64(time).item().timetuple()[:6]))
    place, look = array(*np.radians([lat, lon]), 0), array(*np.radians([azimuth, elevation]))
    delay, variance = array(0), array(0)
    assert rtk.iontec(moment, navigation, place, look, 1, delay, variance)
    return delay[0]
