"""What RaPP and TKAE share: they rebuild the window that ends at each row, and show their errors layer by layer."""

from abc import abstractmethod

import numpy as np

from tsad_core.errors import TsadError
from tsad_core.models.contract import Detector, LayerErrors, State
from tsad_core.models.healthy import Healthy
from tsad_core.models.pathway import Pathway
from tsad_core.models.windows import spread_evenly, trailing_mean

_LEAST_WINDOWS = 4
_MOST_ROWS = 20_000
_MOST_NUMBERS = 12_000_000


class Reconstructing(Detector):
    """Its settings have a `window` and a `smoothing`."""

    pathway: Pathway

    @property
    def warmup(self) -> int:
        return self.settings.window - 1

    @property
    def context(self) -> int:
        return self.warmup + self.settings.smoothing - 1

    def layers(self, values: np.ndarray) -> LayerErrors:
        return _named(self._smooth_errors(values))

    def healthy_layers(self) -> LayerErrors:
        return _named(self.healthy_range)

    def state(self) -> State:
        return {"pathway": self.pathway.state(), "healthy_range": self.healthy_range}

    def restore(self, state: State) -> None:
        self.pathway, self.healthy_range = Pathway(**state["pathway"]), state["healthy_range"]

    @abstractmethod
    def _errors(self, values: np.ndarray) -> np.ndarray:
        """`Pathway.errors` of the window that ends at each row."""

    def _smooth_errors(self, values: np.ndarray) -> np.ndarray:
        return trailing_mean(self._errors(values), self.settings.smoothing)

    def _window_ends(self, healthy: Healthy) -> tuple[np.ndarray, np.ndarray]:
        """The rows that training windows end at, and those that held-out windows end at."""
        training, held_out = healthy.training_rows(self.warmup), healthy.held_out_rows(self.warmup)
        if len(training) < _LEAST_WINDOWS or not len(held_out):
            raise TsadError(
                f"There are too few unbroken healthy rows for a window of {self.settings.window}. "
                "Choose a longer healthy period or a shorter window."
            )
        return training, held_out

    @staticmethod
    def _affordable(ends: np.ndarray, width: int) -> np.ndarray:
        """As many of the windows as fit in a fixed time and memory, when each takes `width` numbers."""
        return spread_evenly(ends, min(_MOST_ROWS, max(_MOST_NUMBERS // width, 64)))

    def _measure_healthy_layers(self, healthy: Healthy) -> None:
        rows = healthy.held_out_rows(self.warmup)
        runs = np.array_split(rows, -(-len(rows) // 256))  # in runs, since each needs its context scored too
        chosen = np.concatenate([runs[number] for number in spread_evenly(np.arange(len(runs)), 32)])
        errors = [self._smooth_errors(values)[-count:] for values, count in healthy.pieces(chosen, self.context)]
        self.healthy_range = np.percentile(np.concatenate(errors), [1, 50, 99], axis=0)


def _named(errors: np.ndarray) -> LayerErrors:
    return LayerErrors(errors[:, 3:], errors[:, 0], errors[:, 1], errors[:, 2])
