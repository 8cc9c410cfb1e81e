"""The two steps of MAP-EM for a mixture of curves, with missing values left out.

`values` and `seen` are (variables, steps, series), both 0 at a gap, and posteriors are (components, series):
the innermost loops run along the series, or along the components, and so compile to vector instructions.
"""

import numpy as np

from tsad_core.compute.jit import compiled

LEAST_VARIANCE = 1e-4  # or a constant variable would draw every series to the largest component

_LOG_FLOOR = np.float32(-5.418939)  # the standard normal density at 3
_NEGLIGIBLE = -30.0  # smaller posteriors are 0, since float32 is slow near underflow
_compiled = compiled(nogil=True, fastmath=True, error_model="numpy")


@_compiled
def expect(
    values: np.ndarray, seen: np.ndarray, weights: np.ndarray, means: np.ndarray, variances: np.ndarray
) -> np.ndarray:
    """Posteriors under means of shape (variables, steps, components) and variances of (variables, components)."""
    variables, steps, count = values.shape
    logs = np.empty((len(weights), count), np.float32)
    for g in range(len(weights)):
        logs[g] = np.log(max(weights[g], 1e-30))
        for v in range(variables):
            peak, slope = np.float32(-np.log(2 * np.pi * variances[v, g]) / 2), np.float32(0.5 / variances[v, g])
            for t in range(steps):
                mean = np.float32(means[v, t, g])
                for n in range(count):
                    distance = values[v, t, n] - mean
                    logs[g, n] += seen[v, t, n] * max(peak - slope * distance * distance, _LOG_FLOOR)
    _normalise(logs)
    return logs


@_compiled
def maximise(
    values: np.ndarray,
    seen: np.ndarray,
    posteriors: np.ndarray,
    previous: np.ndarray,
    centre: np.ndarray,
    spread: np.ndarray,
    smoothness: np.ndarray,
    strength: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances, given the `previous` means and the parts of a `Prior`."""
    variables, steps, count = values.shape
    components = len(posteriors)
    means, variances = np.empty((variables, steps, components)), np.empty((variables, components))
    support, pull = np.empty((steps, components)), np.empty((steps, components))
    for v in range(variables):
        for g in range(components):
            squares, total = strength * spread[v] ** 2, strength
            for t in range(steps):
                mean = np.float32(previous[v, t, g])
                weight, offset, square = np.float32(0), np.float32(0), np.float32(0)
                for n in range(count):
                    share, distance = posteriors[g, n] * seen[v, t, n], values[v, t, n] - mean
                    weight += share
                    offset += share * distance
                    square += share * distance * distance
                support[t, g], pull[t, g] = weight, offset + weight * (mean - centre[v, t])
                squares += square
                total += float(weight)
            variances[v, g] = max(squares / total, LEAST_VARIANCE)
        _smooth(centre[v], spread[v], smoothness, support, pull, variances[v], means[v])
    return means, variances


@_compiled
def _normalise(logs: np.ndarray) -> None:
    """Turn each column of log weights into shares of 1."""
    for n in range(logs.shape[1]):
        highest, total = logs[0, n], np.float32(0)
        for g in range(len(logs)):
            highest = max(highest, logs[g, n])
        for g in range(len(logs)):
            logs[g, n] = np.exp(logs[g, n] - highest) if logs[g, n] - highest > _NEGLIGIBLE else 0
            total += logs[g, n]
        for g in range(len(logs)):
            logs[g, n] /= total


@_compiled
def _smooth(
    centre: np.ndarray,
    spread: float,
    smoothness: np.ndarray,
    support: np.ndarray,
    pull: np.ndarray,
    variances: np.ndarray,
    means: np.ndarray,
) -> None:
    """means = centre + S (diag(support) S + variance I)⁻¹ pull for every component, with S = spread * smoothness."""
    steps, components = support.shape
    systems = np.empty((steps, steps, components))
    for i in range(steps):
        for j in range(steps):
            for g in range(components):
                systems[i, j, g] = support[i, g] * spread * smoothness[i, j] + (i == j) * variances[g]
    _solve(systems, pull)
    for i in range(steps):
        means[i] = centre[i]
        for j in range(steps):
            for g in range(components):
                means[i, g] += spread * smoothness[i, j] * pull[j, g]


@_compiled
def _solve(systems: np.ndarray, sides: np.ndarray) -> None:
    """Gaussian elimination in place, on all systems at once. Each is positive definite but for its rows' scales,
    so none needs pivoting."""
    steps, count = sides.shape
    factors = np.empty(count)
    for k in range(steps):
        for i in range(k + 1, steps):
            for g in range(count):
                factors[g] = systems[i, k, g] / systems[k, k, g]
                sides[i, g] -= factors[g] * sides[k, g]
            for j in range(k + 1, steps):
                for g in range(count):
                    systems[i, j, g] -= factors[g] * systems[k, j, g]
    for i in range(steps - 1, -1, -1):
        for j in range(i + 1, steps):
            for g in range(count):
                sides[i, g] -= systems[i, j, g] * sides[j, g]
        for g in range(count):
            sides[i, g] /= systems[i, i, g]
