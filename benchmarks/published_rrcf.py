"""RRCF on its paper's three experiments: python -m benchmarks.published DATA rrcf"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

import tsad_core as tsad
from tsad_core.compute.streaks import streak_bounds
from tsad_core.models.healthy import Healthy
from tsad_core.models.rrcf import RRCF, RRCFSettings
from tsad_core.progress import Reporter

TAXI_SETTINGS = {"trees": 200, "sample_size": 1000, "shingle": 48}


def forest(values: np.ndarray, **settings: int) -> RRCF:
    """The bare detector, since these experiments depend on the sensors not being rescaled."""
    detector = RRCF(RRCFSettings.parse({"preset": "paper"} | settings))
    detector.fit(Healthy(values, np.arange(len(values))), 0, Reporter())
    return detector


def two_clusters() -> dict:
    """Ten points lie midway between two clusters of 1,000, and 29 of the 30 dimensions are only noise."""
    random = np.random.default_rng(0)
    centres = random.permutation(np.repeat([5, -5, 0], [1000, 1000, 10]))
    points = random.normal(0, 0.01, (len(centres), 30)).astype(np.float32)
    points[:, 0] += centres
    ours = forest(points, shingle=1).score(points).score
    isolation = -IsolationForest(random_state=0).fit(points).score_samples(points)
    found, by_isolation = ((centres[np.argsort(score)[-20:]] == 0).sum() for score in (ours, isolation))
    return {
        "check": "RRCF, 10 points between two clusters: how many rank in the top 20",
        "ours": f"{found} (isolation forest {by_isolation})",
        "published": "usually 10 (isolation forest fails)",
    }


def sine_with_dip() -> dict:
    """The forest is planted on four clean periods, then learns from the stream."""
    wave = (100 + 50 * np.sin(2 * np.pi * (np.arange(-400, 730) - 30) / 100)).astype(np.float32)[:, None]
    wave[400 + 235 : 400 + 255] = 80
    detector = forest(wave[:400])
    score, peaks = detector.learn(wave[400 - detector.warmup :]).score, []
    for _ in range(2):
        peaks.append(int(score.argmax()))
        score[abs(np.arange(len(score)) - peaks[-1]) <= detector.warmup] = 0  # one jump raises a shingle of scores
    return {
        "check": "RRCF, sine wave with a dip from step 235 to 255: the two highest peaks",
        "ours": f"steps {min(peaks)} and {max(peaks)}",
        "published": "the dip's start and end",
    }


def taxi(folder: Path, title: str, settings: dict) -> dict:
    """A frozen forest with the default alarm, which sees no label."""
    train, test = (pd.read_parquet(folder / f"{part}.parquet").set_index("timestamp") for part in ("train", "test"))
    alarm = tsad.fit(train, model="rrcf", **settings).score(test[train.columns]).alarm.to_numpy()
    events = pd.read_csv(folder / "events.csv")
    found = [event.event for event in events.itertuples() if alarm[event.start : event.end].any()]
    others = sum(not test["label"].iloc[start:stop].any() for start, stop in streak_bounds(alarm))
    return {
        "check": f"RRCF, nyc_taxi events found, {title}",
        "ours": f"{len(found)} of {len(events)} ({', '.join(found) or 'none'}), and {others} unlabelled",
        "published": "no count; its threshold was tuned on labels",
    }


def rows(data_folder: Path) -> list[dict]:
    folder = data_folder / "anomaly" / "nyc_taxi" / "nyc_taxi"
    return [
        two_clusters(),
        sine_with_dip(),
        taxi(folder, "paper's settings", TAXI_SETTINGS),
        taxi(folder, "default settings", {}),
    ]
