"""What each window of blocks shows while some sensors are set aside: its deviations, and the limits in force."""

from typing import NamedTuple

import numpy as np

from tsad_core.conditions.behaviour import RETURNED, Behaviour
from tsad_core.conditions.blocks import WINDOW, Blocks, lasting

_MOST_LEVERAGE = 0.5  # of the distance from the healthy mean, so that a fault always outgrows its limit
_DOUBT, _JOINT_DOUBT = 0.2, 1.0  # a prediction may be wrong by this share of how far it reaches beyond healthy levels
_AGREEING = 0.75  # of a sensor's limit
_LEAST_UPSET = 3  # sensors


class Deviations(NamedTuple):
    """Arrays of (blocks, sensors), for the window that ends with each block. NaN stands for what is unknown."""

    level: np.ndarray  # the lasting reading
    close: np.ndarray  # the lasting deviation
    latest: np.ndarray  # the deviation in the last block alone
    loose: np.ndarray  # the lasting deviation under the loose fit
    limit: np.ndarray  # wider than the sensor's own where its normal value is less sure
    suspicious: np.ndarray  # the deviation that makes a suspect: the limit, or the learnt one if that is less
    joint_limit: np.ndarray
    tolerated: np.ndarray  # a notable deviation, as far as it is not suspicious
    suspect: np.ndarray
    aside: np.ndarray  # suspect, or missing for much of the window
    cleared: np.ndarray  # a suspect that need no longer be one
    upset: np.ndarray  # (blocks,) most sensors are far off at once, as in a stop, so that none can be judged

    def between(self, start: int, stop: int) -> Deviations:
        return Deviations(*(part[start:stop] for part in self))


def deviations(
    behaviour: Behaviour, given: np.ndarray, blocks: Blocks, suspects: np.ndarray, blind: np.ndarray
) -> Deviations:
    """`given` holds the user's limits, or NaN. Sensors flagged in `suspects` or `blind` explain no others."""

    def lasting_of(values: np.ndarray) -> np.ndarray:
        return lasting(np.where(blocks.seen, values, np.nan))

    close_fit, loose_fit = behaviour.without(positions(suspects | blind))
    residuals, least = close_fit.residuals.of(blocks.means), np.fmin(behaviour.limits, given)
    level, close = lasting_of(blocks.means[:, : len(given)]), lasting_of(residuals)
    learnt = behaviour.limits_for(close_fit.reach)
    limit, suspicious, joint_limit = _widened(
        behaviour, given, learnt, behaviour.joint_limits_for(loose_fit.reach), level, level - close
    )

    cleared = np.abs(close) < RETURNED * least
    if suspects.sum() > 1:  # sensors that explain each other would never be seen to agree again once all are set aside
        together = lasting_of(behaviour.without(positions(blind))[0].residuals.of(blocks.means))
        cleared |= ~(np.abs(together) >= _AGREEING * least).any(axis=1, keepdims=True) & ~np.isnan(close)

    notable = np.where(np.abs(close) >= RETURNED * least, close.clip(-suspicious, suspicious), 0)
    # Two sensors that contradict each other both show the whole gap, and each is due only its share.
    echo = (notable * (notable @ close_fit.residuals.weights[: len(given)])).sum(axis=1, keepdims=True)
    own = np.square(notable).sum(axis=1, keepdims=True)
    far = (np.abs(close) > 2 * learnt) & (beyond_range(level, behaviour.extremes) != 0)
    return Deviations(
        level=level,
        close=close,
        latest=np.where(blocks.seen, residuals, np.nan)[WINDOW - 1 :],
        loose=lasting_of(loose_fit.residuals.of(blocks.means)),
        limit=limit,
        suspicious=suspicious,
        joint_limit=joint_limit,
        tolerated=notable * own / np.maximum(np.maximum(echo, own), 1e-30),
        suspect=np.broadcast_to(suspects, close.shape),
        aside=np.broadcast_to(suspects | blind, close.shape),
        cleared=cleared & suspects,
        upset=far.sum(axis=1) >= max(_LEAST_UPSET, behaviour.watched.sum() // 2 + 1),
    )


def _widened(
    behaviour: Behaviour,
    given: np.ndarray,
    learnt: np.ndarray,
    joint: np.ndarray,
    level: np.ndarray,
    normal: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The three limits. Errors of a fit grow towards the edge of the healthy levels, and go on growing beyond it.

    They are counted in the spread within a regime, as the mean of a mix of regimes may lie anywhere.
    """
    usual, unit = behaviour.usual_levels, behaviour.unit
    out = np.nan_to_num(np.maximum(times_out(level, behaviour.edges), times_out(normal, behaviour.edges)))
    growth = unit * np.minimum(out, out**2)
    leverage = np.minimum(learnt * growth, _MOST_LEVERAGE * np.fmax(np.abs(level), np.abs(normal)))
    doubt = _DOUBT * unit * np.abs(beyond_range(normal, usual))
    learnt, users = np.hypot(learnt, np.maximum(leverage, doubt)), np.hypot(given, doubt)
    furthest = np.abs(beyond_range(level, usual)).max(axis=1, keepdims=True)
    joint = np.hypot(np.fmax(joint * np.hypot(1, growth), given), _JOINT_DOUBT * unit * furthest)
    return np.where(np.isnan(given), learnt, users), np.fmin(learnt, users), joint


def positions(flags: np.ndarray) -> tuple[int, ...]:
    return tuple(np.flatnonzero(flags).tolist())


def beyond_range(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """How far each lies above the upper bound or, as a negative number, below the lower; 0 if unknown."""
    return np.nan_to_num(values - np.clip(values, bounds[0], bounds[1]))


def times_out(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many times as far from the healthy mean as the edge on its side each lies."""
    return np.maximum(values / edges[0], values / edges[1])


def no_further_than(values: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The values, kept between 0 and the ends."""
    return np.clip(values, np.fmin(ends, 0), np.fmax(ends, 0))
