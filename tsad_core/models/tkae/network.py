"""The recurrent autoencoder. Series are (steps, batch, variables), with NaN at gaps and in padding."""

from typing import Any

import torch
from torch import Tensor, nn

from tsad_core.models.tkae.settings import NetworkSettings

_LARGEST_INPUT = 10  # the gates are saturated well before this
_CELLS = {"lstm": (nn.LSTM, nn.LSTMCell), "gru": (nn.GRU, nn.GRUCell)}


class Network(nn.Module):
    def __init__(self, variables: int, settings: NetworkSettings) -> None:
        super().__init__()
        (layer, cell), width, above = _CELLS[settings.cell], settings.width, settings.layers - 1
        self.flagged = settings.inputs == "flagged"
        sizes = [2 * variables if self.flagged else variables, *[2 * width] * above]
        self.ahead, self.behind = (nn.ModuleList(layer(inputs, width) for inputs in sizes) for _ in range(2))
        self.join = nn.Linear(2 * width, width)
        self.cells = nn.ModuleList(cell(inputs, width) for inputs in [variables, *[width] * above])
        self.output = nn.Linear(width, variables)

    def encode(self, series: Tensor, lengths: Tensor | None = None) -> list[Tensor]:
        """Each layer's final states in both directions, then the code."""
        inputs, finals = series.nan_to_num(), list[Tensor]()
        if self.flagged:
            inputs = torch.cat([inputs.clamp(-_LARGEST_INPUT, _LARGEST_INPUT), series.isnan()], dim=2)
        for read_ahead, read_behind in zip(self.ahead, self.behind, strict=True):
            ahead, behind = read_ahead(inputs)[0], read_behind(_reversed(inputs, lengths))[0]
            finals.append(torch.cat([_last(ahead, lengths), _last(behind, lengths)], dim=1))
            if len(finals) < len(self.ahead):
                inputs = torch.cat([ahead, _reversed(behind, lengths)], dim=2)
        return [*finals, self.join(finals[-1]).tanh()]

    def decode(self, codes: Tensor, steps: int, prompts: Tensor | None = None) -> Tensor:
        """Each step is fed the previous output, or the previous step of `prompts` where that is not NaN."""
        states: list[Any] = [(codes, codes) if isinstance(cell, nn.LSTMCell) else codes for cell in self.cells]
        signal, outputs = codes.new_zeros(len(codes), self.output.out_features), []
        for step in range(steps):
            for number, cell in enumerate(self.cells):
                state = states[number] = cell(signal, states[number])
                signal = state[0] if isinstance(state, tuple) else state
            outputs.append(signal := self.output(signal))
            if prompts is not None:
                signal = torch.where(prompts[step].isnan(), signal, prompts[step])
        return torch.stack(outputs)


def _reversed(series: Tensor, lengths: Tensor | None) -> Tensor:
    """Each series from its own last step to its first, with its padding still at the end."""
    if lengths is None:
        return series.flip(0)
    steps = (lengths - 1 - torch.arange(len(series), device=series.device)[:, None]) % len(series)
    return series.take_along_dim(steps[..., None], dim=0)


def _last(series: Tensor, lengths: Tensor | None) -> Tensor:
    return series[-1] if lengths is None else series.take_along_dim(lengths[None, :, None] - 1, dim=0)[0]
