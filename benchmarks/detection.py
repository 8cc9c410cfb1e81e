"""Accuracy on labelled public sets, beside simple peers: `python -m benchmarks.detection DATA [--models auto ...]`.

Every model runs with its defaults and never sees a label. docs/benchmarks.md explains the folder and the columns.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import tsad_core as tsad
from benchmarks.peer_detectors import PEERS, Peer
from tsad_core.compute.streaks import streak_bounds
from tsad_core.evaluate.ranking import PRCurve
from tsad_core.evaluate.truth import Truth
from tsad_core.models.registry import MODELS

SETS = ["smd", "asd", "batadal", "tep", "skab"]


def tally(score: np.ndarray, alarm: np.ndarray, truth: Truth) -> dict[str, float]:
    return {
        "with faults": len(truth.faults) > 0,
        "AP": PRCurve.of(score, truth).average_precision if len(truth.faults) else 0,
        "faulty": truth.faulty.sum(),
        "healthy": truth.healthy.sum(),
        "rightly": alarm[truth.faulty].sum(),
        "wrongly": alarm[truth.healthy].sum(),
        "faults": len(truth.faults),
        "caught": (truth.first_alarms(np.flatnonzero(alarm)) >= 0).sum(),
        "false alarms": (truth.judge(streak_bounds(alarm)) == 0).sum(),
    }


def tally_blame(blame: pd.DataFrame, causes: pd.DataFrame) -> dict[str, float]:
    found = []
    for start, end, names in causes[["start", "end", "sensors"]].to_numpy():
        guilty = names.split("|")
        found.append(blame[start:end].mean().nlargest(len(guilty)).index.isin(guilty))
    return {"explained": len(found), "hit": sum(map(np.mean, found)), "first": sum(flags[0] for flags in found)}


def measure(folder: Path, model: str, seed: int) -> dict[str, float]:
    total, trained_on = Counter[str](), pd.DataFrame()
    for machine in sorted(path.parent for path in folder.glob("*/test.parquet")):
        healthy = pd.read_parquet(machine / "train.parquet").drop(columns="timestamp", errors="ignore")
        new = pd.read_parquet(machine / "test.parquet")
        if not healthy.equals(trained_on):
            trained_on, fitted = healthy, Peer(model, healthy) if model in PEERS else tsad.fit(healthy, model, seed)
        result = fitted.score(new[healthy.columns])
        truth = Truth.from_labels(new["label"].to_numpy(float))
        total.update(tally(result.score.to_numpy(), result.alarm.to_numpy(), truth))
        if result.contributions is not None and (machine / "causes.csv").exists():
            total.update(tally_blame(result.contributions, pd.read_csv(machine / "causes.csv")))
    return {
        "AP": total["AP"] / total["with faults"],
        "F1": 2 * total["rightly"] / (total["rightly"] + total["wrongly"] + total["faulty"]),
        "FAR": total["wrongly"] / total["healthy"],
        "caught": total["caught"] / total["faults"],
        "false/10k": 10_000 * total["false alarms"] / total["healthy"],
        **{name: total[name] / (total["explained"] or np.nan) for name in ("hit", "first")},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", nargs="+", default=[*MODELS, *PEERS], choices=[*MODELS, *PEERS])
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    arguments = parser.parse_args()
    for model in arguments.models:
        for seed in arguments.seeds:
            rows = {name: measure(arguments.data / "anomaly" / name, model, seed) for name in arguments.sets}
            print(f"{model}, seed {seed}", pd.DataFrame(rows).T.round(3).to_string(), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
