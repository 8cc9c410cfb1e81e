"""RRCF's speed beside `krcf`, AWS's Rust forest, on one core: python -m benchmarks.peer_rrcf

Both have 40 trees of 256 points and the same decay, and both have seen the same stream before the clock starts.
`krcf` takes one point a call, which is all that it offers. Ours takes a block, and always attributes.
"""

import time
from collections.abc import Callable
from typing import Any

import krcf
import numpy as np
import pandas as pd

from tsad_core.models.healthy import Healthy
from tsad_core.models.rrcf import RRCF, RRCFSettings, forest
from tsad_core.progress import Reporter

TREES, SAMPLE_SIZE, SEEN, TIMED = 40, 256, 5000, 3000


def points_a_second(work: Callable[[np.ndarray], object], points: np.ndarray) -> int:
    began = time.process_time()
    work(points)
    return round(len(points) / (time.process_time() - began))


def compare(dimensions: int) -> list[dict]:
    points = np.random.default_rng(0).normal(size=(SEEN + TIMED, dimensions)).astype(np.float32)
    seen, new = points[:SEEN], points[SEEN:]
    ours = RRCF(RRCFSettings(trees=TREES, sample_size=SAMPLE_SIZE, shingle=1))
    ours.fit(Healthy(seen[:400], np.arange(400)), 0, Reporter())
    options: Any = {"dimensions": dimensions, "shingle_size": 1, "num_trees": TREES, "sample_size": SAMPLE_SIZE}
    options |= {"lambda": 1 / (10 * SAMPLE_SIZE), "parallel_execution_enabled": False, "random_seed": 0}
    peer: Any = krcf.RandomCutForest(options)
    ours.learn(seen[400:])
    for point in seen.tolist():
        peer.update(point)

    jobs = {
        "frozen, with attribution": (ours.score, lambda block: [peer.attribution(one) for one in block.tolist()]),
        "streaming": (ours.learn, lambda block: [(peer.score(one), peer.update(one)) for one in block.tolist()]),
    }
    return [
        {"dimensions": dimensions, "work": name, "ours": points_a_second(mine, new), "krcf": points_a_second(its, new)}
        for name, (mine, its) in jobs.items()
    ]


if __name__ == "__main__":
    forest.THREADS = 1
    table = pd.DataFrame([row for dimensions in (4, 32, 152) for row in compare(dimensions)])
    print("Points a second")
    print(table.assign(ratio=(table["ours"] / table["krcf"]).round(1)).to_string(index=False))
