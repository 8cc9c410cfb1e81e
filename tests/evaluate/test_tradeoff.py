import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset
from tsad_core.evaluate.metrics import alarm_metrics
from tsad_core.evaluate.tradeoff import distributions, tradeoff


@pytest.fixture(scope="module")
def result():
    frame = with_offset(with_offset(plant(3000, seed=1), "heat", slice(300, 360), 3), "power", slice(900, 960), 1)
    labels = pd.Series(0.0, frame.index)
    labels.iloc[300:360] = labels.iloc[900:960] = 1
    frame.iloc[1500:1520] = np.nan
    data = tsad.Dataset(frame, labels).take(np.r_[0:930, 940:2000, 2100:3000])
    return tsad.fit(plant(), model="pca").score(data)


@pytest.mark.parametrize(
    "policy",
    [
        {"deadband": 0, "on_delay": 1, "off_delay": 1, "merge": 0},
        {"deadband": 0.3, "on_delay": 4, "off_delay": 6, "merge": 25},
    ],
)
def test_every_row_is_what_that_threshold_gives(result, policy):
    result = result.tuned(**policy)
    for threshold, row in tradeoff(result).iterrows():
        tuned = result.tuned(threshold=threshold)
        metrics, scored = alarm_metrics(tuned), tuned.score.count()
        assert row.to_dict() == pytest.approx(
            {
                "events": len(tuned.events),
                "rate": len(tuned.events) * 7 * 1440 / scored,
                "in_alarm": tuned.alarm.sum() / scored,
                "caught": metrics["caught"].value,
                "warning": metrics["warning"].value,
            }
        )


def test_without_faults_it_runs_from_many_events_to_none(result):
    table = tradeoff(result.monitor.score(plant(seed=2)))
    assert list(table) == ["events", "rate", "in_alarm"]
    assert table["in_alarm"].is_monotonic_decreasing
    assert table["events"].max() > 5 and table["events"].iloc[-1] == 0


def test_the_distributions_hold_every_row_and_show_the_fault(result):
    table = distributions(result)
    assert table[["healthy", "current"]].sum().tolist() == pytest.approx([1, 1])
    assert table["healthy"].iloc[-1] == 0 < table["current"].iloc[-1]
