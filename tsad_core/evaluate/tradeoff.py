"""What each threshold would give, under the rest of the alarm policy."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from tsad_core.alarms.budget import rate_period
from tsad_core.evaluate.truth import Truth
from tsad_core.result import Result
from tsad_core.runs import run_lengths

_LEVELS = 24
_BINS = 60


def tradeoff(result: Result, labels: pd.Series | np.ndarray | None = None) -> pd.DataFrame:
    """One row a threshold, rising. The policy's own threshold plays no part, so the table outlives a change of it.

    `events` is their count, `rate` their number a week of scored time (see `rate_period`), and `in_alarm` the share of
    scored rows. With labelled faults, `caught` is their share and `warning` the mean warning time in steps.
    """
    score, truth = result.scores.score, Truth.of(result, labels)
    scored = score[~np.isnan(score)]
    periods = len(scored) / rate_period(result.monitor.step)[0]
    thresholds = _thresholds(scored, result.monitor.healthy_scores) if len(scored) else np.empty(0)
    rows = []
    for alarmed, events in sweep(result, thresholds):
        row = {"events": events, "rate": events / periods, "in_alarm": len(alarmed) / len(scored)}
        if len(truth.faults):
            first = truth.first_alarms(alarmed)
            row |= {"caught": (first >= 0).mean(), "warning": truth.warnings(first).mean()}
        rows.append(row)
    columns = ["events", "rate", "in_alarm", *(["caught", "warning"] if len(truth.faults) else [])]
    return pd.DataFrame(rows, pd.Index(thresholds, name="threshold"), columns)


def threshold_within(result: Result, events: int) -> float:
    """The lowest threshold that gives at most so many events, above the one that gives the most.

    Below that one, events only run together. Near the top, a long fault may break into many, so the first threshold
    to exceed the count is not the last to keep within it.
    """
    scored = result.score.dropna().to_numpy()
    if not len(scored):
        return result.monitor.policy.threshold
    levels = _thresholds(scored, result.monitor.healthy_scores)
    counts = np.array([count for _, count in sweep(result, levels)])
    busiest = len(counts) - 1 - int(counts[::-1].argmax())
    lowest = busiest + int(np.argmax(counts[busiest:] <= events))
    finer = np.linspace(levels[max(lowest - 1, busiest)], levels[lowest], _LEVELS // 2)
    return float(next(level for level, (_, count) in zip(finer, sweep(result, finer), strict=True) if count <= events))


def sweep(result: Result, thresholds: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """For each of the rising thresholds, the positions of the rows in alarm and the number of events.

    Rows long after the last high score can change neither, so each threshold works on fewer rows than the last.
    """
    score, follows, step = result.scores.score, result.follows, result.monitor.step
    positions = np.arange(len(score))
    _, off_delay, merge = result.monitor.policy.delays(step)
    for threshold in thresholds.tolist():
        policy = replace(result.monitor.policy, threshold=threshold)
        kept = run_lengths(~(score >= policy.clear_level)) <= off_delay + merge + 1
        score, follows, positions = score[kept], follows[kept], positions[kept]
        alarm, episodes = policy.episodes(score, follows, step)
        yield positions[alarm], len(episodes)


def distributions(result: Result) -> pd.DataFrame:
    """The shares of held-out `healthy` rows and of `current` scored rows with a score from `low` to `high`."""
    samples = {"healthy": result.monitor.healthy_scores, "current": result.score.dropna().to_numpy()}
    both = np.concatenate(list(samples.values()))
    low, high = np.quantile(both, 0.001), both.max()
    edges = _spaced(low, high if high > low else low + 1, _BINS + 1)
    shares = {
        name: np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / max(len(values), 1)
        for name, values in samples.items()
    }
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], **shares})


def _thresholds(scored: np.ndarray, healthy: np.ndarray) -> np.ndarray:
    """From the healthy median to past the top score, and closer together where the scores are."""
    low, high = min(np.median(healthy), np.median(scored)), max(healthy.max(), scored.max())
    by_rank = np.quantile(scored, 1 - np.geomspace(0.25, 0.25 / len(scored), _LEVELS))
    return np.unique(np.r_[by_rank, _spaced(low, high, _LEVELS)])


def _spaced(low: float, high: float, count: int) -> np.ndarray:
    return np.geomspace(low, high, count) if low > 0 else np.linspace(low, high, count)
