"""A sensor that reads wrong makes its neighbours disagree too. This asks whose error best explains them all."""

from typing import NamedTuple

import numpy as np

_ROUNDS = 2
_SUSPICIOUS = 4.0  # times a sensor's usual high disagreement, squared


class Traced(NamedTuple):
    now: np.ndarray  # this row's disagreement, without the suspects' echoes
    energy: np.ndarray  # the lasting disagreement squared, with what each suspect explains handed back to it


def trace(now: np.ndarray, lasting: np.ndarray, echo: np.ndarray) -> Traced:
    """All in units of each sensor's usual high disagreement. `echo[j]` is what an error in sensor j looks like."""
    shapes = echo / np.linalg.norm(echo, axis=1, keepdims=True)
    now, left = now.copy(), lasting.copy()
    own, explained = np.zeros_like(now), np.zeros_like(now)
    rows = np.arange(len(now))
    for _ in range(_ROUNDS):
        rows = rows[np.square(left[rows]).max(axis=1) > _SUSPICIOUS]
        fits = left[rows] @ shapes.T
        suspect = np.abs(fits).argmax(axis=1)
        shape, size = shapes[suspect], fits[np.arange(len(rows)), suspect]
        size_now = (now[rows] * shape).sum(axis=1)
        left[rows] -= size[:, None] * shape
        now[rows] -= size_now[:, None] * shape
        own[rows, suspect] += size_now * shapes[suspect, suspect]
        explained[rows, suspect] += size**2
    return Traced(now + own, np.minimum(left**2, lasting**2) + explained)
