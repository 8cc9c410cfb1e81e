"""The causal convolutional network. A batch is its series laid end to end, so no work is spent on padding."""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tsad_core.models.training import tensor
from tsad_core.models.triplet.settings import EncoderSettings

# For a lag: which steps have a step that far back in their own series, as a column of 0 and 1. None if none has.
Reach = Callable[[int], Tensor | None]

_STEPS_AT_ONCE = 4096


class CausalConvolution(nn.Module):
    """Weight-normalised: each output channel's filter is `gain * direction / |direction|`."""

    def __init__(self, inputs: int, outputs: int, kernel: int, dilation: int) -> None:
        super().__init__()
        start = nn.Conv1d(inputs, outputs, kernel)
        self.direction = nn.Parameter(start.weight.detach().permute(2, 1, 0).contiguous())  # (lags, inputs, outputs)
        self.gain = nn.Parameter(self.direction.detach().norm(dim=(0, 1)))
        self.bias, self.dilation = start.bias, dilation

    def forward(self, steps: Tensor, reach: Reach) -> Tensor:
        filters = self.direction * (self.gain / self.direction.norm(dim=(0, 1)))
        total = functional.linear(steps, filters[0].T, self.bias)
        for tap in range(1, len(filters)):
            lag = tap * self.dilation
            if (reached := reach(lag)) is not None:
                total.addmm_(steps.roll(lag, 0).mul_(reached), filters[tap])
        return total


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int, dilation: int) -> None:
        super().__init__()
        self.first = CausalConvolution(inputs, outputs, kernel, dilation)
        self.second = CausalConvolution(outputs, outputs, kernel, dilation)
        self.skip = nn.Identity() if inputs == outputs else nn.Linear(inputs, outputs)

    def forward(self, steps: Tensor, reach: Reach) -> Tensor:
        hidden = functional.leaky_relu_(self.first(steps, reach))
        return functional.leaky_relu_(self.second(hidden, reach)) + self.skip(steps)


class Network(nn.Module):
    def __init__(self, variables: int, settings: EncoderSettings) -> None:
        super().__init__()
        sizes = [variables, *[settings.channels] * settings.depth, settings.reduced]
        self.blocks = nn.ModuleList(
            Block(sizes[level], sizes[level + 1], settings.kernel, 2**level) for level in range(settings.depth + 1)
        )
        self.head, self.pooling = nn.Linear(settings.reduced, settings.width), settings.pooling

    def features(self, values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> Tensor:
        """What is pooled: one row for each step of each series `values[start : start + length]`."""
        place = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        steps = tensor(values[np.repeat(starts, lengths) + place], self)

        @cache
        def reach(lag: int) -> Tensor | None:
            return tensor((place >= lag).astype(np.float32)[:, None], self) if lag < lengths.max() else None

        for block in self.blocks:
            steps = block(steps, reach)
        return steps

    def forward(self, values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> Tensor:
        features = self.features(values, starts, lengths)
        every_step, firsts = tensor(np.arange(len(features)), self), tensor(lengths.cumsum() - lengths, self)
        return self.head(functional.embedding_bag(every_step, features, firsts, mode=self.pooling))

    @torch.no_grad()
    def encode(self, values: np.ndarray, starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The codes of any number of series, a few at a time."""
        cuts = np.flatnonzero(np.diff(lengths.cumsum() // _STEPS_AT_ONCE)) + 1
        batches = zip(np.split(starts, cuts), np.split(lengths, cuts), strict=True)
        return np.concatenate([self(values, *batch).numpy() for batch in batches])
