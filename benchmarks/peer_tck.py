"""TCK's fitting time beside the `tck` package, in processor seconds: python -m benchmarks.peer_tck

270 series of 29 steps and 12 variables, half missing; 30 members of each size from 2 to 40.
The peer fits one member of every third size, with the bounds that its own `fit` would pass, and its time is scaled up.
"""

import time

import numpy as np
from tck.GMM_MAP_EM import GMM_MAP_EM

import tsad_core as tsad

MEMBERS, SIZES = 1170, range(3, 41, 3)


def peer_seconds(series: np.ndarray) -> float:
    np.random.seed(0)  # noqa: NPY002  the peer draws from the global generator
    began = time.process_time()
    for size in SIZES:
        GMM_MAP_EM(series, C=size, minN=0.8, minT=6, maxT=23, minV=2, maxV=11, I=20, missing=True)
    return (time.process_time() - began) * MEMBERS / len(SIZES)


def our_seconds(series: np.ndarray) -> float:
    """With the training series' posteriors, which the peer's members also return."""
    tsad.fit_encoder(series, model="tck", restarts=1, components=2)  # loads the compiled code
    began = time.process_time()
    tsad.fit_encoder(series, model="tck").encode(series)
    return time.process_time() - began


if __name__ == "__main__":
    random = np.random.default_rng(0)
    walks = random.normal(size=(270, 29, 12)).cumsum(axis=1)
    series = np.where(random.random(walks.shape) < 0.5, np.nan, walks / walks.std())
    ours, peer = our_seconds(series), peer_seconds(series)
    print(f"ours {ours:.1f} s, tck {peer:.0f} s, ratio {peer / ours:.0f}")
