from dataclasses import replace

import numpy as np
import pytest

from readerstudy.imaging.enhancement import enhancement_map
from readerstudy.imaging.geometry import Grid, Volume
from readerstudy.imaging.roles import Role
from readerstudy.simulation.cohort import plan_patient
from readerstudy.simulation.scanner import TINY, scan

GRID = Grid.from_steps((2, 1, 1), (0, 0, 0), np.eye(3))


def phases(*signals):
    return [Volume(np.array([[signal]], np.uint16), GRID) for signal in signals]


def test_it_is_the_mean_rise_in_the_minute_after_arrival_in_any_order():
    series = phases((99, 200), (101, 200), (160, 200), (180, 190), (140, 195), (250, 250))
    times_s = [0, 30, 60, 90, 120, 150]
    for step in (1, -1):
        assert enhancement_map(series[::step], times_s[::step]).values().ravel() == pytest.approx([60, 0])


def test_phases_without_contrast_or_on_different_grids_give_no_map():
    assert enhancement_map(phases((9, 9), (9, 8), (8, 9)), [0, 10, 20]) is None
    moved = Volume(np.array([[[50, 50]]]), Grid.from_steps((2, 1, 1), (5, 0, 0), np.eye(3)))
    assert enhancement_map([*phases((9, 9), (20, 20)), moved], [0, 10, 20]) is None


def test_on_a_phantom_it_follows_ktrans():
    patient = plan_patient(1, [("PZ", True)])
    dynamic = [series for series in scan(patient, replace(TINY, dce_phases=8)) if series.role is Role.DCE]
    derived = enhancement_map([one.volumes[0] for one in dynamic], [one.delay_s for one in dynamic])
    assert (
        np.corrcoef(derived.values().ravel(), scan(patient, TINY)[-1].volumes[0].values().ravel())[0, 1]
        > 0.85
    )
