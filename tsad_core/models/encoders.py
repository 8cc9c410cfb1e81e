"""Encoders for collections of whole series: one vector a series."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.models import settings as model_settings
from tsad_core.models.registry import ENCODERS
from tsad_core.progress import Progress, Reporter


class Encoder(ABC):
    """Sees standardised float32 series of shape (steps, variables), of any lengths, with NaN where missing."""

    Settings: ClassVar[type[model_settings.Settings]]

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    def fit(self, series: list[np.ndarray], seed: int, report: Reporter) -> None: ...

    @abstractmethod
    def encode(self, series: list[np.ndarray]) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class FittedEncoder:
    """An encoder behind the scaling of its training series."""

    encoder: Encoder
    mean: np.ndarray
    scale: np.ndarray

    def encode(self, series: Iterable[Any]) -> np.ndarray:
        """One row a series."""
        return self.encoder.encode(self.standardise(series))

    def score(self, series: Iterable[Any]) -> np.ndarray:
        """How unlike the training series each series is. Fit on normal series only. For "tkae".

        Args:
            series: (steps, variables) arrays of any lengths, with NaN where a reading is missing.

        Returns:
            One number a series: the mean squared error of rebuilding its readings from its code, in training standard
            deviations. It is NaN for a series without a reading.

        Example:
            encoder = tsad.fit_encoder(normal)
            odd = encoder.score(new) > encoder.score(held_out).max()
        """
        if not hasattr(self.encoder, "reconstruction_errors"):
            raise TsadError('This encoder cannot rebuild a series, so it gives no score. Fit one with model="tkae".')
        return self.encoder.reconstruction_errors(self.standardise(series))

    def impute(self, series: Iterable[Any]) -> list[np.ndarray]:
        """The series with their gaps filled, and their observed values untouched."""
        if not hasattr(self.encoder, "reconstruct"):
            raise TsadError('This encoder cannot fill gaps. Fit one with model="tkae".')
        arrays = _as_arrays(series)
        pairs = zip(arrays, self.encoder.reconstruct(self.standardise(arrays)), strict=True)
        return [np.where(np.isnan(one), guess * self.scale + self.mean, one) for one, guess in pairs]

    def standardise(self, series: Iterable[Any]) -> list[np.ndarray]:
        arrays = _as_arrays(series)
        if arrays[0].shape[1] != len(self.mean):
            raise TsadError(f"The encoder was fitted on {len(self.mean)} variables; these have {arrays[0].shape[1]}.")
        return [((one - self.mean) / self.scale).astype(np.float32) for one in arrays]


def fit_encoder(
    series: Iterable[Any],
    model: str = "tkae",
    seed: int = 0,
    *,
    progress: Callable[[Progress], None] | None = None,
    cancel: Callable[[], bool] | None = None,
    **settings: Any,
) -> FittedEncoder:
    """Fit "tkae", "triplet" or "tck" on a list of (steps, variables) arrays, without labels."""
    if model not in ENCODERS:
        raise TsadError(f"There is no encoder {model!r}. Choose one of {', '.join(ENCODERS)}.")
    kind = resolve_name(ENCODERS[model])
    encoder, arrays = kind(kind.Settings.parse(settings)), _as_arrays(series)
    if len(arrays) < 2:
        raise TsadError("An encoder needs at least 2 series to learn from.")
    steps = np.ma.masked_invalid(np.concatenate(arrays))
    spread = steps.std(axis=0).filled(0)
    if not spread.any():
        raise TsadError("Nothing varies in these series, so there is nothing to learn.")
    fitted = FittedEncoder(encoder, steps.mean(axis=0).filled(0), np.where(spread > 0, spread, 1))
    encoder.fit(fitted.standardise(arrays), model_settings.checked_seed(seed), Reporter(progress, cancel))
    return fitted


def _as_arrays(series: Iterable[Any]) -> list[np.ndarray]:
    try:
        arrays = [np.asarray(one, float) for one in series]
    except (TypeError, ValueError) as error:
        raise TsadError("Give the series as a list of (steps, variables) arrays of numbers.") from error
    if not arrays or any(one.ndim not in (1, 2) or one.size == 0 for one in arrays):
        raise TsadError("Give at least one series, each a (steps, variables) array with at least one step.")
    arrays = [np.where(np.isfinite(one), one, np.nan).reshape(len(one), -1) for one in arrays]
    if len(widths := {one.shape[1] for one in arrays}) > 1:
        raise TsadError(f"Every series needs the same number of variables, but these have {sorted(widths)}.")
    return arrays
