"""RaPP beside its published figures: python -m benchmarks.published DATA rapp

On Steel Plates Faults each class in turn is normal: 80% of it trains, and the rest is told from all other classes.
The figure is the mean AUROC. Settings are the defaults, but for a window and a smoothing of 1: rows have no order.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from tsad_core.models.healthy import Healthy
from tsad_core.models.rapp import RaPP
from tsad_core.progress import Reporter

PUBLISHED = {
    "ae": {"plain": 0.552, "sap": 0.629, "nap": 0.845},
    "vae": {"plain": 0.526, "nap": 0.823},
    "aae": {"plain": 0.790, "nap": 0.798},
}


def one_class(table: np.ndarray, normal: np.ndarray, kind: str) -> dict[str, float]:
    members = np.random.default_rng(0).permutation(np.flatnonzero(normal))
    train = members[: round(0.8 * len(members))]
    test = np.setdiff1d(np.arange(len(table)), train)
    spread = table[train].std(axis=0)
    values = ((table - table[train].mean(axis=0)) / np.where(spread > 0, spread, 1)).astype(np.float32)
    detector = RaPP(RaPP.Settings.parse({"kind": kind, "window": 1, "smoothing": 1}))
    detector.fit(Healthy(values[train], np.arange(len(train))), 0, Reporter())
    errors = detector.layers(values[test])
    return {score: roc_auc_score(~normal[test], getattr(errors, score)) for score in PUBLISHED[kind]}


def rows(data_folder: Path) -> list[dict]:
    frame = pd.read_parquet(data_folder / "tables" / "steel_plates" / "data.parquet")
    classes = frame.pop("class").to_numpy()
    answer = []
    for kind, published in PUBLISHED.items():
        ours = pd.DataFrame(one_class(frame.to_numpy(float), classes == name, kind) for name in np.unique(classes))
        for score, value in published.items():
            check = f"RaPP AUROC, steel_plates, one class normal, {kind.upper()}, {score}"
            answer.append({"check": check, "ours": round(float(ours[score].mean()), 3), "published": value})
    return answer
