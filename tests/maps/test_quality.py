from datetime import date
from itertools import groupby

import numpy as np
import pytest

from support.files import simulated_maps
from tecast import read_ionex
from tecast.maps.dataset import close_date_line, first_day
from tecast.maps.products import OBSERVED
from tecast.maps.quality import quality_control

PERIODS = {"low": "2019/34[0-4]", "high": "2025/07[5-9]", "storm": "2024/13[0-4]", "simulated": ""}
EVERY = slice(None)


@pytest.fixture(scope="module", params=PERIODS)
def days(request):
    if request.param == "simulated":
        return simulated_maps(date(2026, 3, 18), date(2026, 3, 22))
    paths = request.getfixturevalue("shared").glob(f"gim/{PERIODS[request.param]}/*")
    return [read_ionex(path) for path in sorted(paths)]


def spoiled(maps, change, where=EVERY):
    vtec = maps.vtec.values[..., :-1].copy()
    vtec[where] = change(vtec[where])
    return maps.assign(vtec=maps.vtec.copy(data=close_date_line(vtec)))


def gaps(maps, neighbours):
    checked = quality_control(maps, [other for other in neighbours if other is not maps])
    lost = np.isnan(checked.vtec.values) & ~np.isnan(maps.vtec.values)
    assert np.array_equal(checked.vtec.values[~lost], maps.vtec.values[~lost], equal_nan=True)
    assert checked.quality or not lost.any()
    return lost[..., :-1]


def assert_all_pass(files):
    for index, maps in enumerate(files):
        before, after = files[:index][-6:], files[index + 1 :][:6]
        for neighbours in (before + after, before, before[-2:], before[-1:], after[:1], []):
            assert quality_control(maps, neighbours).quality == "", maps.source


@pytest.mark.slow
def test_no_real_day_loses_a_cell(shared):
    folders = ("gim/*/*", "rapid/*/*", "realtime/jpl", "ionex-samples")
    files = [read_ionex(path) for folder in folders for path in shared.glob(f"{folder}/*")]
    observed = [maps for maps in files if maps.attrs["product"] in OBSERVED]
    assert len(observed) == 246
    for _, year in groupby(sorted(observed, key=first_day), lambda maps: first_day(maps).year):
        assert_all_pass(list(year))


def test_storms_and_quiet_days_pass(days):
    assert_all_pass(days)


def test_simulated_storms_pass():
    assert_all_pass(simulated_maps(date(2026, 11, 1), date(2026, 11, 20)))


WRONG = {
    "exponent 0": lambda v: v * 10,
    "exponent -2": lambda v: v / 10,
    "doubled": lambda v: v * 2,
    "halved": lambda v: v / 2,
    "zero": lambda v: v * 0,
    "constant": lambda v: v * 0 + v.mean(),
    "noise": lambda v: np.random.default_rng(0).uniform(0, 2 * v.mean(), v.shape),
    "added noise": lambda v: v + np.random.default_rng(0).normal(0, v.mean() / 5, v.shape),
    "longitudes from 0": lambda v: np.roll(v, 36, -1),
    "turned east": lambda v: np.roll(v, 18, -1),
    "turned west": lambda v: np.roll(v, -12, -1),
    "upside down": lambda v: v[..., ::-1, :],
}


@pytest.mark.parametrize("fault", WRONG)
@pytest.mark.parametrize("position", range(3))
def test_a_wrong_day_is_lost_and_its_two_neighbours_are_not(days, fault, position):
    if fault == "upside down" and first_day(days[0]) == date(2024, 5, 9):
        days = days[:1] + days[3:]  # The storm's own days resemble no other, either way up.
    for first in range(len(days) - 2):
        three = days[first : first + 3]
        three[position] = spoiled(three[position], WRONG[fault])
        lost = [gaps(maps, three).mean() for maps in three]
        assert lost.pop(position) > 0.9 and lost == [0, 0], first


@pytest.mark.parametrize("fault", sorted(WRONG.keys() - {"upside down", "turned west"}))
@pytest.mark.parametrize(
    "which", [slice(0, 1), slice(-2, -1), slice(4, 7), slice(3, None)], ids=str
)
def test_wrong_maps_are_lost_and_the_rest_of_their_day_is_not(days, fault, which):
    lost = gaps(spoiled(days[3], WRONG[fault], which), days[:3]).mean(axis=(1, 2))
    assert (lost[which] == 1).all() and lost.sum() == len(lost[which])


def test_repeated_maps_are_lost(days):
    frozen = spoiled(days[2], lambda v: v[:1], slice(5, 8))
    assert np.flatnonzero(gaps(frozen, []).all(axis=(1, 2))).tolist() == [6, 7]
    assert gaps(days[1].assign_coords(time=days[2].time), days[:2]).all()


BLOTS = {
    "900 TECU": (np.s_[5, 30, 40], lambda v: 900),
    "negative": (np.s_[5, 30, 40], lambda v: -90),
    "a spike": (np.s_[5, 10, 40], lambda v: v + 45),
    "a spike at the pole": (np.s_[5, 0, 71], lambda v: 250),
    "a blob": (np.s_[5, 50:53, 20:23], lambda v: v + 100),
    "a hole in every map": (np.s_[:, 25:45, 10:30], lambda v: 0),
    "a saturated patch": (np.s_[:, 5:25, 50:70], lambda v: 255),
    "a zeroed row": (np.s_[:, 35], lambda v: 0),
    "a saturated column": (np.s_[:, :, 9], lambda v: 300),
}


@pytest.mark.parametrize("blot", BLOTS)
def test_bad_cells_are_lost_and_few_others(days, blot):
    where, change = BLOTS[blot]
    lost = gaps(spoiled(days[1], change, where), days[::2])
    assert lost[where].all()
    lost[where] = False
    assert lost.mean(axis=(1, 2)).max() < 0.02


def test_days_of_zeros_do_not_vouch_for_each_other(days):
    zeros = [spoiled(maps, WRONG["zero"]) for maps in days[:3]]
    assert all(gaps(maps, zeros).all() for maps in zeros)
    assert not gaps(days[3], zeros).any()


def test_of_two_files_that_disagree_the_wrong_one_never_passes(days):
    for fault in ("exponent 0", "exponent -2", "doubled", "halved"):
        assert gaps(spoiled(days[1], WRONG[fault]), days[:1]).all()
    assert not gaps(days[0], [spoiled(days[1], WRONG["exponent 0"])]).any()


def test_the_reasons_name_the_fault_and_the_map(days):
    empty = quality_control(spoiled(days[0], lambda v: np.nan))
    assert empty.quality == "too few values in every map"
    spiked = quality_control(spoiled(days[0], lambda v: 900, np.s_[0, 3, 3]))
    assert spiked.quality == f"1 impossible cell(s) in the map of {first_day(days[0])}T00:00:00Z"
