"""The triplet encoder beside its published figures: python -m benchmarks.published DATA triplet

Accuracy is that of an RBF SVM on the codes, with our default settings. The published figures are for 10 negatives.
"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

import tsad_core as tsad

PUBLISHED = {
    "basic_motions": 1.000,
    "japanese_vowels": 0.986,
    "racket_sports": 0.836,
    "gunpoint": 0.980,
    "italy_power_demand": 0.954,
}
AUTHORS_STEP_SECONDS = 4.2  # their code, measured on one core
HARD_MARGIN = 1e8  # stands in for an infinite C
TIMED_EPOCHS, STEPS_AN_EPOCH = 5, 10


def labelled_series(file: Path) -> tuple[list[np.ndarray], np.ndarray]:
    groups = pd.read_parquet(file).sort_values(["series", "step"]).groupby("series")
    return [one.filter(regex=r"^v\d+$").to_numpy() for _, one in groups], groups["class"].first().to_numpy()


def classifier(labels: np.ndarray) -> SVC | GridSearchCV:
    """The paper's rule: cross-validate C, unless there are too few series for that."""
    if len(labels) < 50 or len(labels) / len(set(labels)) < 5:
        return SVC(C=HARD_MARGIN)
    return GridSearchCV(SVC(), {"C": [*np.logspace(-4, 4, 9), HARD_MARGIN]}, cv=5)


def accuracy(folder: Path) -> float:
    (train, classes), (test, truth) = (labelled_series(folder / f"{part}.parquet") for part in ("train", "test"))
    encoder = tsad.fit_encoder(train, model="triplet", seed=0)
    return classifier(classes).fit(encoder.encode(train), classes).score(encoder.encode(test), truth)


def step_seconds(folder: Path) -> float:
    series, _ = labelled_series(folder / "train.parquet")
    threads, times = torch.get_num_threads(), []
    torch.set_num_threads(1)
    tsad.fit_encoder(
        series,
        model="triplet",
        preset="paper",
        epochs=TIMED_EPOCHS,
        progress=lambda _: times.append(time.process_time()),
    )
    torch.set_num_threads(threads)
    return (times[-1] - times[0]) / (TIMED_EPOCHS * STEPS_AN_EPOCH - 1)


def rows(data_folder: Path) -> list[dict]:
    sets = data_folder / "series"
    accuracies = [
        {
            "check": f"Triplet encoder + SVM accuracy, {name}",
            "ours": round(accuracy(sets / name), 3),
            "published": value,
        }
        for name, value in PUBLISHED.items()
    ]
    check = "Triplet step on basic_motions, paper's settings, seconds on one core (beside the authors' code)"
    seconds = round(step_seconds(sets / "basic_motions"), 3)
    return [*accuracies, {"check": check, "ours": seconds, "published": AUTHORS_STEP_SECONDS}]
