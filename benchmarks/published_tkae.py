"""TCK and TKAE beside their reference figures: python -m benchmarks.published DATA tkae

Japanese Vowels is resampled to 29 steps before values are removed at random, as in the kernels released with TKAE,
from which TCK's reference figures come. We know of no figures for TKAE, so it stands beside simpler methods.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import tsad_core as tsad

STEPS = 29
TCK_ACCURACY = {0.0: 0.965, 0.5: 0.957, 0.8: 0.905}


class Split(NamedTuple):
    complete: np.ndarray  # (series, steps, variables)
    gappy: np.ndarray
    classes: np.ndarray


def vowels(data_folder: Path, missing: float) -> tuple[Split, Split]:
    random = np.random.default_rng(0)

    def split(name: str) -> Split:
        file = data_folder / "series" / "japanese_vowels" / f"{name}.parquet"
        groups = pd.read_parquet(file).sort_values(["series", "step"]).groupby("series")
        complete = np.stack([resampled(one.filter(regex=r"^v\d+$").to_numpy()) for _, one in groups])
        gappy = np.where(random.random(complete.shape) < missing, np.nan, complete)
        return Split(complete, gappy, groups["class"].first().to_numpy())

    return split("train"), split("test")


def resampled(series: np.ndarray) -> np.ndarray:
    steps = np.linspace(0, len(series) - 1, STEPS)
    return np.column_stack([np.interp(steps, np.arange(len(series)), variable) for variable in series.T])


def kernel_accuracy(train: Split, test: Split) -> float:
    encoder = tsad.fit_encoder(train.gappy, model="tck")
    kernel = encoder.encode(test.gappy) @ encoder.encode(train.gappy).T
    return float(np.mean(train.classes[kernel.argmax(axis=1)] == test.classes))


def code_accuracy(encoder: Any, train: Split, test: Split) -> float:
    nearest = KNeighborsClassifier(3).fit(encoder.encode(train.gappy), train.classes)
    return nearest.score(encoder.encode(test.gappy), test.classes)


def filling_errors(encoder: Any, train: Split, test: Split) -> dict[str, float]:
    mean = pd.Series(np.nanmean(train.gappy, axis=(0, 1)))
    fillings = {
        "TKAE": encoder.impute(test.gappy),
        "the mean": [pd.DataFrame(one).fillna(mean) for one in test.gappy],
        "the last value": [pd.DataFrame(one).ffill().fillna(mean) for one in test.gappy],
    }
    gaps = np.isnan(test.gappy)
    return {name: np.mean((np.stack(filled) - test.complete)[gaps] ** 2) for name, filled in fillings.items()}


def rows(data_folder: Path) -> list[dict]:
    answer = []

    def add(check: str, missing: float, ours: float, published: float | None = None) -> None:
        check = f"{check}, japanese_vowels, {missing:.0%} missing"
        answer.append({"check": check, "ours": round(float(ours), 4), "published": published})

    for missing, published in TCK_ACCURACY.items():
        add("TCK accuracy, most similar series", missing, kernel_accuracy(*vowels(data_folder, missing)), published)
    for missing in (0.5, 0.8):
        train, test = vowels(data_folder, missing)
        aligned, unaligned = tsad.fit_encoder(train.gappy), tsad.fit_encoder(train.gappy, alignment=0)
        add("TKAE accuracy, 3 nearest codes", missing, code_accuracy(aligned, train, test))
        add("The same without alignment", missing, code_accuracy(unaligned, train, test))
        for name, error in filling_errors(aligned, train, test).items():
            add(f"Squared error of filling with {name}", missing, error)
    return answer
