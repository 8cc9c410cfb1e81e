import numpy as np
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.prepare import complete
from tsad_core.prepare.learning import scale_healthy
from tsad_core.prepare.plan import Plan
from tsad_core.prepare.screening import suspect_periods

FAULTS = [slice(first, first + 40) for first in (600, 1450, 2300)]


def dirty(sensors, sigmas, step="1min"):
    frame = plant(5000, step=step)
    for rows in FAULTS:
        for sensor in sensors:
            frame = with_offset(frame, sensor, rows, sigmas)
    return frame


@pytest.mark.parametrize(("sensors", "sigmas"), [(["heat"], 10), (["level"], -60), (["level", "pressure"], 20)])
def test_hidden_faults_are_left_out_and_named(sensors, sigmas):
    monitor = tsad.fit(dirty(sensors, sigmas, step=None), "pca")
    assert monitor.policy.threshold == pytest.approx(tsad.fit(plant(5000), "pca").policy.threshold, rel=0.15)
    for (first, last), rows in zip(monitor.preparation.plan.exclude, FAULTS, strict=True):
        assert rows.start - 10 <= first <= rows.start and rows.stop - 1 <= last <= rows.stop + 10
    assert all(any(f"when {name} was" in note for name in sensors) for note in monitor.provenance.notes)


def test_they_are_learnt_on_request():
    assert tsad.fit(dirty(["heat"], 10), "pca", screen=False).provenance.rows == 5000


def test_a_change_of_load_a_recurring_burst_and_a_rare_flag_are_healthy():
    frame, rows = plant(5000), np.arange(5000)
    load = 8 * (rows // 100 == 20)
    frame = frame.assign(flow=frame["flow"] + 5 * load, pressure=frame["pressure"] - 0.2 * load)
    frame = frame.assign(power=frame["power"] + 3 * load, heat=frame["heat"] + 2 * load)
    frame = frame.assign(noise=frame["noise"] + 30 * (rows % 600 < 30), flag=1.0 * (rows // 50 == 70))
    assert suspect_periods(scale_healthy(complete(tsad.Dataset(frame), Plan()))) == []
