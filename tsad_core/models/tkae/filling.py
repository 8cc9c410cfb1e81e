"""What the readings next to a gap add to the decoder's value.

A code is too small to hold the level of every slow variable, so on smooth data the decoder alone fills worse than
the last reading. How far to trust a neighbour is measured for each variable.
"""

import numpy as np

MEMORY = 64  # the most steps that a reading is carried for
_HIGHEST_PERSISTENCE = 0.999


def fit_carry(readings: np.ndarray, guesses: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """For each variable, the share of the way from guess to earlier reading that best predicts the reading."""
    way, miss = earlier - guesses, readings - guesses
    known = ~np.isnan(way + miss)
    return (np.sum(way * miss, axis=0, where=known) / (np.sum(way**2, axis=0, where=known) + 1e-6)).clip(0, 1)


def carried(values: np.ndarray, guesses: np.ndarray, carry: np.ndarray) -> np.ndarray:
    """The guesses for the last rows of `values`, moved at each gap towards the last reading by carry[age - 1]."""
    if not np.isnan(values).any():
        return guesses
    ages, readings = (array[-len(guesses) :] for array in _last_readings(values))
    shares = np.take_along_axis(carry, ages.clip(1, MEMORY) - 1, axis=0) * ((ages > 0) & (ages <= MEMORY))
    return guesses + shares * (readings - guesses)


def fit_persistence(errors: list[np.ndarray]) -> np.ndarray:
    """For each variable, the share of the decoder's error that is still there one step later."""
    later, earlier = np.concatenate([one[1:] for one in errors]), np.concatenate([one[:-1] for one in errors])
    return fit_carry(later, np.zeros_like(later), earlier).clip(0, _HIGHEST_PERSISTENCE)


def bridged(errors: np.ndarray, persistence: np.ndarray) -> np.ndarray:
    """The errors, each gap taking its mean given the errors on both sides, if they follow an AR(1) process."""
    (ages, before), (waits, after) = _last_readings(errors), (array[::-1] for array in _last_readings(errors[::-1]))
    behind, ahead = (persistence ** steps.clip(1) for steps in (ages, waits))
    between = (behind * (1 - ahead**2) * before + ahead * (1 - behind**2) * after) / (1 - (behind * ahead) ** 2)
    return np.where(np.isnan(errors), between, errors)


def _last_readings(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many steps ago each variable was last read, and what it read: a very large age and 0 if it never was."""
    steps = np.arange(len(values), dtype=np.int32)[:, None]
    latest = np.maximum.accumulate(np.where(np.isnan(values), -(2**30), steps), axis=0)
    return steps - latest, np.nan_to_num(np.take_along_axis(values, latest.clip(0), axis=0))
