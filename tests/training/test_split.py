from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pytest

from support.files import simulated_maps
from support.training import FIRST, LAST, data, indices, maps, pool_of
from tecast.errors import InputError
from tecast.forecasting.card import SeenDays
from tecast.maps.dataset import first_day
from tecast.maps.products import Product
from tecast.times import days_from
from tecast.training.corpus import OLDER, RECENT, TRUTH
from tecast.training.pool import within_memory
from tecast.training.recipe import DataSplit, Sampling
from tecast.training.sources import observed_maps
from tecast.training.split import split_data, with_newest_as_test


def march(first, last):
    return date(2026, 3, first), date(2026, 3, last)


def days_of(windows):
    return [day.day for day in windows.days()]


def reader(files):
    return lambda day: [file for file in files if first_day(file) == day]


def test_no_window_comes_within_a_week_of_a_test_or_has_a_validation_day():
    split = DataSplit(test=[march(21, 21)], validation=[march(6, 9)])
    parts = split_data(maps(), maps(), None, split)
    for windows in (parts.training, parts.pretraining):
        assert days_of(windows) == [1, 2, 3, 4, 5, 10, 11, 12, 13]
        assert windows.corpus.days()[-1].day == 13
    assert days_of(parts.validation[0]) == [6, 7, 8, 9]
    window = parts.training.maps(0)
    np.testing.assert_allclose(window[TRUTH][0], maps()[3].vtec[0, :, :72], rtol=1e-6)
    assert np.isnan(window[TRUTH][24:]).all() and np.isnan(window[OLDER]).all()


def test_rotating_members_each_hold_out_one_period_and_train_on_the_other():
    split = DataSplit(validation=[march(1, 4), march(11, 14)], rotate=True)
    parts = split_data(maps(), maps(), None, split)
    assert parts.folds([0, 1, 2]) == {0: [0, 2], 1: [1]}
    for seed, held_out in [(0, {1, 2, 3, 4}), (1, {11, 12, 13, 14})]:
        own = parts.training[parts.trains_on(seed, parts.training.starts)]
        assert set(days_of(own)) == set(range(1, 15)) - held_out
        assert not held_out & set(days_of(parts.pretraining))


@pytest.mark.parametrize("validation", [[], [march(10, 14)], [march(1, 14)]])
def test_days_that_the_parent_has_seen_never_validate(validation):
    seen = SeenDays(training=[march(1, 4)], pretraining=[march(9, 14)])
    split = DataSplit(validation=validation)
    try:
        parts = split_data(maps(), [], None, split, seen)
    except InputError:
        assert validation == [march(1, 14)]  # It leaves nothing to train on.
    else:
        assert [days_of(period) for period in parts.validation] == [[5, 6, 7, 8]]


def test_a_test_share_takes_the_newest_days_that_are_new_to_the_parent():
    days, seen = days_from(date(2026, 1, 1), date(2026, 3, 31)), SeenDays(training=[march(21, 31)])
    assert with_newest_as_test(DataSplit(test_share=0.25), days, seen).test == [march(1, 20)]
    assert with_newest_as_test(DataSplit(test_share=0.01), days, ()).test == [march(22, 31)]


def test_too_few_days_are_refused_with_the_recipe_and_its_periods():
    words = "too few days.*the recipe mine.*2026-03-14 to 2026-03-15.*2026-03-01 to 2026-03-06"
    with pytest.raises(InputError, match=words):
        split_data(maps(), [], None, DataSplit(test=[march(14, 15)]), name="the recipe mine")


def test_windows_read_rapid_maps_and_are_scored_on_final_ones():
    rapid = simulated_maps(FIRST, LAST, Product.RAPID)
    observed = observed_maps(days_from(FIRST, LAST), reader(rapid + maps()))
    windows = split_data(observed, [], None, DataSplit()).training
    window = windows.maps(list(windows.starts).index(np.datetime64("2026-03-06")))
    assert not np.allclose(rapid[4].vtec[22], maps()[4].vtec[22], atol=0.05)
    for found, file, hour in [(window[RECENT][-1], rapid[4], 22), (window[TRUTH][0], maps()[5], 0)]:
        np.testing.assert_allclose(found, file.vtec[hour, :, :72], rtol=1e-6)


def test_what_fails_quality_control_is_not_trained_on():
    files = list(maps())
    files[6] = files[6].assign(vtec=files[6].vtec * 0)
    observed = observed_maps(days_from(FIRST, LAST), reader(files))
    corpus = split_data(observed, [], None, DataSplit()).training.corpus
    assert set(days_from(FIRST, LAST)) - set(corpus.days()) == {FIRST + timedelta(6)}


def test_checkpoints_depend_on_the_indices_that_training_reads_and_no_others():
    def fingerprint(changed):
        return replace(data(), indices=changed).fingerprint("settings")

    def with_kp_changed_on(day):
        kp = indices().kp + (indices().days == np.datetime64(day))[:, None] / 3
        return replace(indices(), kp=kp)

    empty = indices().between(np.datetime64("2000-01-01"), np.datetime64("2000-01-02"))
    usual = fingerprint(indices())
    assert usual not in map(fingerprint, [None, empty, with_kp_changed_on("2026-03-05")])
    assert usual == fingerprint(with_kp_changed_on("2026-03-19"))


def test_an_epoch_of_a_large_corpus_holds_only_some_stretches_of_it():
    def years_later(years):
        return [
            day.assign_coords(time=day.time + np.timedelta64(360 * years, "D"))
            for day in maps()[:4]
        ]

    parts = split_data([day for n in range(6) for day in years_later(n)], [], None, DataSplit())
    years = set()
    for epoch in range(6):
        part = within_memory(parts.training, 150, np.random.default_rng(epoch))
        assert len(pool_of(replace(parts, training=part), Sampling()).maps) < 250
        years |= {day.year for day in part.days()}
    assert len(years) > 3
