"""The ensemble: mixtures of many sizes, each fitted to its own random series, variables and segment."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, Self

import numba
import numpy as np

from tsad_core.models.tck.em import LEAST_VARIANCE, expect, maximise
from tsad_core.progress import Reporter

_ITERATIONS = 20
_SHORTEST, _LONGEST = 6, 25  # segment
_MOST_VARIABLES = 15
_BLOCK = 1024  # series at a time, to stay in the processor's cache


class Prior(NamedTuple):
    centre: np.ndarray  # (variables, steps): the mean curves
    spread: np.ndarray  # (variables,): standard deviations
    smoothness: np.ndarray  # (steps, steps): a mean curve's covariance, per unit of spread
    strength: float  # how many observations the spread counts for

    @classmethod
    def of(cls, values: np.ndarray, seen: np.ndarray, decay: float, height: float, strength: float) -> Self:
        """`decay`, `height` and `strength` are the paper's a0, b0 and N0."""
        sums, counts = values.sum(axis=2, dtype=float), seen.sum(axis=2, dtype=float)
        overall = sums.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True).clip(1)
        centre = np.where(counts > 0, sums / counts.clip(1), overall)
        variance = (seen * (values - overall[..., None]) ** 2).sum(axis=(1, 2)) / (counts.sum(axis=1) - 1).clip(1)
        steps = np.arange(values.shape[1])
        smoothness = height * np.exp(-decay * (steps[:, None] - steps) ** 2)
        if np.linalg.cond(smoothness, 1) > 1e8:
            smoothness += 0.1 * height * np.eye(len(steps))
        return cls(centre, np.sqrt(variance.clip(LEAST_VARIANCE)), smoothness, strength)


@dataclass(frozen=True, eq=False)
class Member:
    variables: np.ndarray
    start: int
    weights: np.ndarray  # (components,)
    means: np.ndarray  # (variables, steps, components)
    variances: np.ndarray  # (variables, components)

    @classmethod
    def fit(cls, values: np.ndarray, seen: np.ndarray, components: int, random: np.random.Generator) -> Self:
        variables, segment, series = draw_slice(values.shape, random)
        values, seen = (array[variables, segment].take(series, axis=2) for array in (values, seen))
        prior = Prior.of(values, seen, *random.uniform([0.001, 0.005, 0.001], [1, 0.2, 0.2]))
        posteriors = np.eye(components, dtype=np.float32).take(random.integers(components, size=len(series)), axis=1)
        means = np.zeros((*values.shape[:2], components))
        for iteration in range(1, _ITERATIONS + 1):
            weights = posteriors.sum(axis=1, dtype=float) / len(series)
            means, variances = maximise(values, seen, posteriors, means, *prior)
            if iteration < _ITERATIONS:
                posteriors = expect(values, seen, weights, means, variances)
        return cls(variables, segment.start, weights, means, variances)

    def posteriors(self, values: np.ndarray, seen: np.ndarray) -> np.ndarray:
        part = self.variables, slice(self.start, self.start + self.means.shape[1])
        return expect(values[part], seen[part], self.weights, self.means, self.variances)


def fit_members(series: np.ndarray, restarts: int, components: int, seed: int, report: Reporter) -> list[Member]:
    """`restarts` members of each size from 2 to `components`, for (series, steps, variables) with NaN at gaps."""
    values, seen = split_gaps(series)
    sizes = [*range(2, components + 1)] * restarts
    streams = np.random.default_rng(seed).spawn(len(sizes))
    members, pool = [], ThreadPoolExecutor(numba.get_num_threads())
    try:
        for member in pool.map(lambda size, random: Member.fit(values, seen, size, random), sizes, streams):
            members.append(member)
            report(len(members) / len(sizes))
    finally:
        pool.shutdown(cancel_futures=True)
    return members


def features(members: list[Member], series: np.ndarray, unit_length: bool = False) -> np.ndarray:
    """Each series' posteriors side by side, scaled so that dot products give the members' mean."""
    bounds = np.cumsum([0, *(len(member.weights) for member in members)])
    answer = np.empty((len(series), bounds[-1]), np.float32)
    for first in range(0, len(series), _BLOCK):
        values, seen = split_gaps(series[first : first + _BLOCK])
        for member, start, stop in zip(members, bounds, bounds[1:], strict=False):
            posteriors = member.posteriors(values, seen)
            if unit_length:
                posteriors /= np.linalg.norm(posteriors, axis=0)
            answer[first : first + _BLOCK, start:stop] = posteriors.T / math.sqrt(len(members))
    return answer


def split_gaps(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `values` and `seen` that the EM steps take."""
    values = np.array(series.T, np.float32, order="C")
    seen = ~np.isnan(values)
    values[~seen] = 0
    return values, seen.astype(np.float32)


def draw_slice(shape: tuple[int, ...], random: np.random.Generator) -> tuple[np.ndarray, slice, np.ndarray]:
    """One member's variables, segment and series."""
    variables, steps, series = shape

    def between(low: int, high: int) -> int:
        return int(random.integers(low, max(low, high), endpoint=True))

    width = between(min(2, variables), min(math.ceil(0.9 * variables), _MOST_VARIABLES))
    start = between(0, steps - _SHORTEST)
    length = between(min(_SHORTEST, steps), min(int(0.8 * steps), _LONGEST, steps - start))
    count = round(0.9 * series) if series <= 100 else between(round(0.8 * series), series)
    return random.permutation(variables)[:width], slice(start, start + length), random.permutation(series)[:count]
