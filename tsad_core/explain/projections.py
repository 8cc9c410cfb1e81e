"""Maps of many-dimensional points in two dimensions, and their clusters."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
lazy from sklearn.cluster import KMeans
lazy from sklearn.manifold import TSNE
lazy from sklearn.metrics import pairwise_distances, silhouette_score
lazy from umap import UMAP

from tsad_core.errors import TsadError
lazy from tsad_core.jobs import run_tasks

METHODS = ("PCA", "t-SNE", "UMAP")
MOST_POINTS = 5000
_LEAST_POINTS = 5
_MOST_CLUSTERS = 8


@dataclass(frozen=True, eq=False)
class Projection:
    method: str
    points: np.ndarray
    places: np.ndarray  # (points, 2)
    directions: np.ndarray | None = None  # PCA's, (width, 2)
    kept: np.ndarray | None = None  # PCA's share of the variance along each

    def place(self, points: np.ndarray) -> np.ndarray:
        """More points on the same map. t-SNE and UMAP put each where its nearest mapped point is."""
        centre = self.points.mean(axis=0)
        if self.directions is not None:
            return (points - centre) @ self.directions
        mapped = self.points - centre
        return self.places[np.argmax((points - centre) @ mapped.T - (mapped**2).sum(axis=1) / 2, axis=1)]


def project(points: np.ndarray, method: str = "PCA") -> Projection:
    """The same points always give the same map."""
    if method not in METHODS:
        raise TsadError(f"There is no projection {method!r}. Choose one of {', '.join(METHODS)}.")
    points = np.asarray(points, float)
    if method == "PCA":
        return _pca(points)
    if len(points) > MOST_POINTS:
        raise TsadError(f"{method} takes at most {MOST_POINTS:,} points, not {len(points):,}. Take a sample.")
    distinct, which = np.unique(points, axis=0, return_inverse=True)
    if len(distinct) < _LEAST_POINTS:
        raise TsadError(f"{method} needs {_LEAST_POINTS} different points, and there are {len(distinct)}. Use PCA.")
    return Projection(method, points, (_tsne if method == "t-SNE" else _umap)(distinct)[which])


def project_apart(points: np.ndarray, method: str) -> Projection:
    """`project` in a process of its own, so that UMAP's compiler holds up nothing in this one."""
    ((_, ending),) = run_tasks({method: partial(_projected, points, method)}, workers=1, scheduler=None)
    if ending.state != "done":
        raise TsadError(ending.error)
    return ending.outcome["projection"]


def clusters(points: np.ndarray) -> np.ndarray:
    """k-means, with the number of clusters that separates them best. They are numbered from the largest."""
    most = min(_MOST_CLUSTERS, len(np.unique(points, axis=0)) - 1)
    if most < 2:
        return np.zeros(len(points), int)
    distances = pairwise_distances(points)
    # Two clusters nearly always win, by splitting off the furthest fault, and say little.
    trials = [KMeans(count, n_init=2, random_state=0).fit_predict(points) for count in range(min(3, most), most + 1)]
    best = max(trials, key=lambda trial: silhouette_score(distances, trial, metric="precomputed"))
    return np.argsort(np.argsort(-np.bincount(best), kind="stable"))[best]


def _projected(points: np.ndarray, method: str) -> dict[str, Projection]:
    return {"projection": project(points, method)}


def _pca(points: np.ndarray) -> Projection:
    centred = points - points.mean(axis=0)
    variances, directions = np.linalg.eigh(np.pad(centred.T @ centred, (0, 1)))  # padded, as there may be one axis
    directions = directions[:-1, :-3:-1]
    directions = directions * np.where(directions.max(axis=0) >= -directions.min(axis=0), 1, -1)
    kept = variances[:-3:-1].clip(0) / (variances.sum() or 1)
    return Projection("PCA", points, centred @ directions, directions, kept)


def _tsne(points: np.ndarray) -> np.ndarray:
    start = _pca(points).places
    perplexity = min(30, (len(points) - 1) / 3)
    return TSNE(perplexity=perplexity, init=1e-4 * start / start.std(), max_iter=500, random_state=0).fit_transform(
        points
    )


def _umap(points: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"):  # of optional packages, and of threads that a seed rules out
        try:
            kind = UMAP
        except RuntimeError as error:  # its kernels insist on a cache
            raise TsadError("UMAP needs a folder to compile into. Set NUMBA_CACHE_DIR to one, or use t-SNE.") from error
        start = _pca(points).places
        mapper = kind(n_neighbors=min(15, len(points) // 2), init=10 * start / np.abs(start).max(), random_state=0)
        return mapper.fit_transform(points)
