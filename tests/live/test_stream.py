from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import tsad_core as tsad
from tests.plants import plant, with_offset


def with_counter(frame):
    return frame.assign(energy=(frame["power"] / 60).cumsum())


@cache
def trained(model, step):
    return tsad.fit(with_counter(plant(step=step)), model, off="flow < 60 for 4", actions={"noise": "drifting"})


def troubled(rng, step, rows=360):
    """Offsets, a shutdown, a frozen sensor, placeholders, missing cells and rows, and gaps."""
    frame = with_counter(plant(rows, rng.integers(1, 1000), "2025-10-26 00:00", step))

    def stretch(longest):
        return slice(start := rng.integers(rows), start + rng.integers(1, longest))

    for _ in range(8):
        frame = with_offset(frame, rng.choice(frame.columns[:6]), stretch(25), rng.uniform(2, 9))
    frame.iloc[stretch(20), 0] = 0
    frame.iloc[stretch(60), 4] = 50.0
    frame.iloc[stretch(5), 2] = -999
    frame.iloc[stretch(30), 1] = np.nan
    frame.iloc[stretch(6)] = np.nan
    frame = frame.mask(rng.random(frame.shape) < 0.02)
    if step is None:
        return frame
    kept = rng.random(rows) > 0.03
    kept[stretch(12)] = kept[stretch(12)] = False
    return frame[kept].tz_localize("UTC").tz_convert(rng.choice(["Europe/Berlin", "+05:30", "UTC"]))


def streamed(stream, data, cuts, between=lambda stream: stream):
    updates = []
    for start, stop in pairwise([0, *cuts, len(data)]):
        stream = between(stream)
        updates.append(
            stream.push(data.take(slice(start, stop)) if isinstance(data, tsad.Dataset) else data[start:stop])
        )
    updates.append(stream.finish())
    ended = [event for update in updates for event in update.ended]
    return pd.concat([update.to_frame() for update in updates if len(update)]), stream.table(ended)


def assert_same(result, rows, events):
    loose = {"check_freq": False, "check_index_type": False, "check_dtype": False, "rtol": 1e-4}
    pd.testing.assert_frame_equal(rows, result.to_frame(), **loose)
    pd.testing.assert_frame_equal(events, result.events, **loose)


@pytest.mark.parametrize("seed", range(18))
def test_any_chunking_gives_the_batch_result(seed, tmp_path):
    rng = np.random.default_rng(seed)
    model_step, step = [("1min", "1min"), (None, None), ("1min", "20s")][seed % 3]
    monitor = trained("gdn" if seed % 9 == 0 else "pca", model_step).tuned(
        deadband=rng.choice([0, 0.4]),
        **{name: int(rng.integers(most)) for name, most in (("on_delay", 5), ("off_delay", 5), ("merge", 15))},
    )
    new = troubled(rng, step)
    cuts = np.sort(rng.integers(len(new), size=rng.choice([3, 30, 150])))

    def restart(stream):
        if rng.random() > 0.1:
            return stream
        stream.save(tmp_path / "stream")
        return monitor.stream(resume=tmp_path / "stream")

    result = monitor.score(new)
    assert len(result.events)
    assert_same(result, *streamed(monitor.stream(), new, cuts, restart))


def test_a_gap_or_a_new_run_splits_an_alarm():
    monitor, frame = trained("pca", "1min"), with_offset(with_counter(plant(60, 1)), "level", slice(5, 60), 40)
    frame = frame.drop(frame.index[20:30])
    data = replace(tsad.Dataset(frame), runs=pd.Series(["a"] * 35 + ["b"] * 15, frame.index))
    result = monitor.score(data)
    assert len(result.events) == 3
    for cuts in ([], range(len(data))):
        assert_same(result, *streamed(monitor.stream(), data, cuts))


def test_an_endless_alarm_takes_no_more_memory(tmp_path):
    stream, sizes = replace(trained("pca", None), adapts=False).stream(), []
    for seed in range(12):
        stream.push(with_offset(with_counter(plant(500, seed, step=None)), "level", slice(None), 9))
        stream.save(tmp_path / "stream")
        sizes.append((tmp_path / "stream").stat().st_size)
    assert stream.table(stream.unfinished)["duration"].tolist() == [6000]
    assert sizes[-1] < sizes[5] + 50


def test_a_learning_forest_resumes_exactly_and_leaves_the_model_alone(tmp_path):
    monitor = tsad.fit(plant(), "rrcf", trees=8, sample_size=64, sampling="window")
    new = with_offset(plant(400, 1), "level", slice(100, None), 10)
    frozen = monitor.score(new).score

    def restart(stream):
        stream.save(tmp_path / "stream")
        return monitor.stream(resume=tmp_path / "stream")

    whole, _ = streamed(monitor.stream(learn=True), new, [])
    pieces, _ = streamed(monitor.stream(learn=True), new, [1, 2, 50, 51, 230], restart)
    pd.testing.assert_frame_equal(whole, pieces, check_exact=True)
    assert whole["score"][-100:].mean() < frozen[-100:].mean() / 2
    pd.testing.assert_series_equal(monitor.score(new).score, frozen)


def test_what_a_stream_cannot_do_is_refused(tmp_path):
    monitor, new = trained("pca", "1min"), with_counter(plant(100, 1))
    with pytest.raises(tsad.TsadError, match="cannot learn"):
        monitor.stream(learn=True)
    with pytest.raises(tsad.TsadError, match="a row every 5 min"):
        monitor.stream().push(new[::5].pipe(lambda rows: pd.concat([rows, rows.shift(freq="100min")])))
    stream = monitor.stream()
    stream.push(new)
    with pytest.raises(tsad.TsadError, match="lacks"):
        stream.push(new[["flow"]])
    with pytest.raises(tsad.TsadError, match="having a time"):
        stream.push(new.reset_index(drop=True))
    stream.save(tmp_path / "stream")
    with pytest.raises(tsad.TsadError, match="another model"):
        tsad.fit(plant(seed=3), "pca").stream(resume=tmp_path / "stream")
