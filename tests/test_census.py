# SPDX-License-Identifier: GPL-3.0-or-later
"""A survey's grouping and memory, on readings that are made up directly."""

import numpy as np
import pytest
from gnuradio.rffi.fingerprint.keyed import KeyedFamily
from gnuradio.rffi.fingerprint.traits import Tuning
from gnuradio.rffi.rffi_python import log_evidences
from gnuradio.rffi.surveying import census as limits
from gnuradio.rffi.surveying.census import Census
from gnuradio.rffi.surveying.sightings import SIGHTING
from gnuradio.rffi.surveying.tracks import Tracks
from scipy import stats

TUNING, READERS = Tuning.of(250e3, 433.92e6), [KeyedFamily("fsk")]


def surveyed(carriers, repeats=3, at_once=10**6):
    """Each carrier is a transmission, ten seconds after the last. Returns the bursts' numbers."""
    places = np.arange(len(carriers) * repeats)
    sightings, rng = np.zeros(len(places), SIGHTING), np.random.default_rng(0)
    sightings["serial"], sightings["episode"] = places, places // repeats
    sightings["start"] = 10 * sightings["episode"] + 0.1 * (places % repeats)
    sightings["end"], sightings["time"], sightings["values"] = sightings["start"], np.nan, np.nan
    sightings["bursts"] = sightings["packets"] = 1
    errors, means = np.array([20, 0.15, 20]), np.broadcast_arrays(carriers, 19232, 39680)
    sightings["values"][:, :3] = rng.normal(np.column_stack(means).repeat(repeats, axis=0), errors)
    sightings["variances"][:, :3] = errors**2
    census, tracks = Census(TUNING, READERS, 0, sightings[:0], sightings[:0]), Tracks(TUNING)
    numbers = np.zeros(len(places), int)
    for batch in np.split(sightings, range(at_once, len(places), at_once)):
        tracks.follow(batch, READERS)
        census.add(batch)
        reviewed = census.review()
        numbers[reviewed["serial"]] = reviewed["number"]
    return np.array([*map(census.present_number, numbers)]), census


def test_the_evidence_of_a_second_reading_is_a_mixture_of_students_t():
    sizes, prior = 5 * 4.0 ** np.arange(-3, 3), np.array([0.1, 0.2, 0.3, 0.2, 0.15, 0.05])
    values, errors = np.array([[100], [np.nan], [112]]), np.array([[4], [0], [9]])
    walks, days = np.array([1, 1, 1]), np.array([1, 0, 0.25])
    [found] = log_evidences(values, errors, walks, days, [5], [3], [prior.tolist()])
    walk = 2 * sizes[:, None] ** 2 + np.minimum.outer(sizes, sizes) ** 2 / 8
    variances = walk + 2 * sizes**2 + 4 + 9 + 2 * 0.25 * 3**2
    expected = prior @ stats.t.pdf(12, 5, scale=np.sqrt(variances)) @ prior
    assert found == pytest.approx(np.log(expected), abs=1e-3)


@pytest.mark.parametrize("at_once", [3, 1000])
def test_like_units_stay_apart_while_one_drifts_onto_where_the_other_was(at_once):
    carriers = np.linspace([1300, 900], [700, 200], 15).ravel()
    numbers = surveyed(carriers, at_once=at_once)[0].reshape(15, 2, 3)
    first, second = ({*numbers[:, unit].ravel()} for unit in (0, 1))
    assert len(first) == len(second) == 1
    assert len(first | second | {0}) == 3


def test_a_like_unit_that_takes_over_gets_a_row_of_its_own():
    numbers, _ = surveyed(np.repeat([0, 2500], 15))
    assert numbers.tolist() == [1] * 45 + [2] * 45


@pytest.mark.parametrize(("gap", "expected"), [(0, [1, 1]), (200, [1, 2])])
def test_a_track_that_holds_two_transmitters_is_divided(gap, expected, monkeypatch):
    monkeypatch.setattr(Tracks, "follow", lambda *_: None)  # All bursts stay in track 0.
    senders = np.append(0, np.random.default_rng(1).integers(2, size=59))
    numbers, _ = surveyed(gap * senders, repeats=1)
    assert numbers.tolist() == [expected[sender] for sender in senders]


def test_memory_is_bounded_and_no_burst_goes_uncounted():
    numbers, census = surveyed(np.tile([0, 4000], 2000), repeats=2, at_once=700)
    assert numbers.tolist() == [1, 1, 2, 2] * 2000
    for own in census.by_transmitter():
        assert len(own) <= 384
        assert (own["bursts"].sum(), own["transmissions"].sum()) == (4000, 2000)
        assert np.diff(own["start"]).max() < 40_000 / 40


def test_passers_by_do_not_push_out_a_regular(monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 10)
    passing = np.random.default_rng(0).permutation(60) * 30e3 + 50e3
    numbers, census = surveyed(np.array([0, 0, 0, *passing, 0]), at_once=30)
    assert numbers[-1] == numbers[0] != 0
    assert len([*census.by_transmitter()]) == 10
