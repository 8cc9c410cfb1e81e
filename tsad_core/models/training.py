"""The one torch training loop, and a network's weights as plain arrays."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from tsad_core.errors import TsadError
from tsad_core.models.windows import spread_evenly
from tsad_core.progress import Reporter

Loss = Callable[[np.ndarray], Tensor]  # from a batch of example numbers to their mean loss

_HELD_OUT_BATCH = 512
_MOST_HELD_OUT = 4096
_PLAIN_ADAM: dict[str, Any] = {"fused": True, "eps": 1e-8, "weight_decay": 0, "amsgrad": False, "maximize": False}


@dataclass(frozen=True, kw_only=True)
class Schedule:
    epochs: int
    batch: int
    rate: float = 1e-3
    patience: int = 10
    most_steps: int | None = None  # per epoch, so that time stops growing with the recording
    betas: tuple[float, float] = (0.9, 0.999)
    clip: float | None = None
    anneal: bool = False  # lower the rate along a cosine


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(array: np.ndarray, beside: nn.Module) -> Tensor:
    """The array on the network's device."""
    return torch.from_numpy(np.require(array, requirements=["C", "W"])).to(next(beside.parameters()).device)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for building and training a network, and leave the caller's random state as it was."""
    usable = torch.cuda.device_count() if torch.cuda.is_available() else 0  # it also counts GPUs that it cannot use
    with torch.random.fork_rng(range(usable), device_type="cuda"):
        torch.manual_seed(seed)
        yield


def train(
    network: nn.Module,
    loss: Loss,
    examples: np.ndarray,
    held_out: np.ndarray | None,
    schedule: Schedule,
    report: Reporter,
    updates: Sequence[tuple[Loss, list[nn.Parameter]]] = (),
) -> None:
    """Minimise `loss` with Adam, on a GPU if there is one. Call it inside `seeded`.

    With `held_out` examples it stops early and keeps the best weights, which may be the starting ones.
    `updates` replaces the one update a batch with several, each with its own loss and parameters.
    The network ends on the CPU in evaluation mode, so that a model scores alike on every machine.
    """
    network.to(device())
    steps = [_Update(*update, schedule) for update in updates or [(loss, list(network.parameters()))]]
    best, best_epoch, best_weights = _held_out_loss(network, loss, held_out), 0, weights(network)
    for epoch in range(1, schedule.epochs + 1):
        network.train()
        batches, total = _batches(examples, schedule), 0.0
        for number, batch in enumerate(batches):
            done = (epoch - 1 + number / len(batches)) / schedule.epochs
            rate = schedule.rate * ((1 + math.cos(math.pi * done)) / 2 if schedule.anneal else 1)
            losses = [step(batch, rate) for step in steps]
            total += losses[0]
            report(done)
        if not math.isfinite(total):
            raise TsadError("Training diverged: the loss is no longer a number. Lower the learning rate and try again.")
        current = _held_out_loss(network, loss, held_out)
        report(epoch / schedule.epochs, total / len(batches), current)
        if current is None or best is None or current < best:
            best, best_epoch, best_weights = current, epoch, weights(network)
        elif epoch - best_epoch >= schedule.patience:
            break
    load_weights(network.cpu(), best_weights)


def weights(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, arrays: dict[str, np.ndarray]) -> None:
    network.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
    network.eval()


def _batches(examples: np.ndarray, schedule: Schedule) -> list[np.ndarray]:
    """Shuffled batches of nearly equal size: a last batch of one would upset batch norm."""
    order = torch.randperm(len(examples)).numpy()[: (schedule.most_steps or len(examples)) * schedule.batch]
    return np.array_split(examples[order], max(1, round(len(order) / schedule.batch)))


class _Update:
    """One step of Adam, through its functional form: the optimiser classes spend a second importing a compiler."""

    def __init__(self, loss: Loss, parameters: list[nn.Parameter], schedule: Schedule) -> None:
        self.loss, self.schedule = loss, schedule
        self.parameters: list[Tensor] = [parameter for parameter in parameters if parameter.requires_grad]
        self.means, self.squares = ([torch.zeros_like(one) for one in self.parameters] for _ in range(2))
        self.counts = [torch.zeros((), device=one.device) for one in self.parameters]

    def __call__(self, batch: np.ndarray, rate: float) -> float:
        for parameter in self.parameters:
            parameter.grad = None
        value = self.loss(batch)
        value.backward()
        if self.schedule.clip:
            nn.utils.clip_grad_norm_(self.parameters, self.schedule.clip)
        gradients = [torch.zeros_like(one) if one.grad is None else one.grad for one in self.parameters]
        state: Any = self.parameters, gradients, self.means, self.squares, [], self.counts
        first, second = self.schedule.betas
        with torch.no_grad():
            adam(*state, lr=rate, beta1=first, beta2=second, **_PLAIN_ADAM)
        return value.item()


@torch.no_grad()
def _held_out_loss(network: nn.Module, loss: Loss, held_out: np.ndarray | None) -> float | None:
    if held_out is None:
        return None
    network.eval()
    chosen = spread_evenly(held_out, _MOST_HELD_OUT)
    batches = np.array_split(chosen, math.ceil(len(chosen) / _HELD_OUT_BATCH))
    return sum(loss(batch).item() * len(batch) for batch in batches) / len(chosen)
