"""Training the default network: a regression gives the start, and gradient descent the attention."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import huber_loss

from tsad_core.models import training
from tsad_core.models.gdn.edge_network import EdgeNetwork, Terms
from tsad_core.models.gdn.regression import Regression
from tsad_core.models.gdn.screening import Switch, sample
from tsad_core.models.gdn.settings import GDNSettings
from tsad_core.models.windows import spread_evenly, windows_last
from tsad_core.progress import Reporter

_USUAL_STRETCH = 1.8  # 1 plus the mean size of a standard normal value
_LEAST_SPREAD = 0.02  # of the error: a link that adds nothing linearly can still earn attention
_LEAST_OWN = 0.3  # of the links' spreads: attention needs somewhere to go when no source counts
_OUTLIER = 3.0  # errors beyond this many standard deviations pull on the weights no harder
_ANCHOR = 0.1  # holds the embeddings near those that chose the graph
_ROUNDS = 3  # of attention, then filters, where there are switches
_REFIT_RIDGE = 0.3  # of the regression's
_WORTHWHILE = 0.95  # a sensor keeps its training if that takes its held-out loss below this share
_DECISIVE = 2.0  # times its loss without its switches; weaker ones on real servers were a matter of load
_MOST_HELD_OUT = 4096
_CHUNK = 512


class EdgeTrainer:
    """Holds `network`, which starts as the ridge regression, and what only its training needs."""

    def __init__(
        self,
        regression: Regression,
        sources: np.ndarray,
        switches: list[list[Switch]],
        embeddings: Tensor,
        settings: GDNSettings,
    ) -> None:
        used = [[one for one in found if one.sensor in row] for found, row in zip(switches, sources, strict=True)]
        used = used if settings.attention == "full" else [[] for _ in used]
        table = np.full((len(sources), max(map(len, used))), -1)
        for sensor, found in enumerate(used):
            table[sensor, : len(found)] = [switch.sensor for switch in found]
        self.network, self.switched = EdgeNetwork(sources, table, settings), np.flatnonzero((table >= 0).any(axis=1))
        self.window, self.ridges = settings.window, regression.ridge[:: settings.window]
        self.anchor, self.errors = embeddings, torch.zeros(len(sources), 1)
        with torch.no_grad():
            self.network.embeddings[:] = embeddings
            for sensor, row in enumerate(sources):
                self._start(sensor, regression, row[row >= 0], used[sensor])
        self.network.eval()

    def train(
        self,
        values: np.ndarray,
        rows: np.ndarray,
        held_out: np.ndarray | None,
        schedule: training.Schedule,
        report: Reporter,
    ) -> np.ndarray:
        """Each sensor is judged alone on the held-out rows, and goes back to its start if training did it no good.

        Gives the sensors whose switches are decisive.
        """
        network, start = self.network, training.weights(self.network)
        if network.equal:
            return np.empty(0, int)
        judged = spread_evenly(rows if held_out is None else held_out, _MOST_HELD_OUT)
        before = torch.empty(0) if held_out is None else self._losses_over(values, judged)

        def loss(batch: np.ndarray) -> Tensor:
            losses = self._losses(values, batch).mean(dim=1)
            if network.training:
                return losses.mean() + _ANCHOR * (network.embeddings - self.anchor.to(losses)).square().mean()
            # What would be kept: many sensors that overfit must not stop the training of a few that gain.
            return torch.minimum(losses, before[:, np.searchsorted(judged, batch)].mean(dim=1).to(losses)).mean()

        rounds, examples = 1, rows
        if len(self.switched):  # a switch needs its steps, however short the recording
            rounds = min(_ROUNDS, schedule.epochs)
            examples = np.resize(rows, max(len(rows), (schedule.most_steps or 0) * schedule.batch))
        for number, epochs in enumerate(np.array_split(np.arange(schedule.epochs), rounds)):
            part = report.part(report.stage, number / rounds, (number + 1) / rounds)
            stopping = None if held_out is None else judged
            training.train(network, loss, examples, stopping, replace(schedule, epochs=len(epochs)), part)
            if len(self.switched):
                self._refit_filters(values, sample(rows, len(self.errors)))
                self._drop_idle_switches(values, judged)
        if held_out is not None:
            self._go_back(start, self._losses_over(values, judged).mean(dim=1) > _WORTHWHILE * before.mean(dim=1))
        return np.flatnonzero(self._cost_without(network.switches, values, judged) > _DECISIVE)

    def _start(self, sensor: int, regression: Regression, chosen: np.ndarray, switches: list[Switch]) -> None:
        network, filters, used = self.network, regression.filters(chosen), len(chosen)
        spreads = np.maximum(filters.spreads, _LEAST_SPREAD * filters.error)
        spreads[0] = max(spreads[0], _LEAST_OWN * spreads[1:].sum())
        if network.equal:
            spreads[:] = spreads.mean()
        network.own[:, sensor, 0] = torch.tensor(np.r_[filters.weights[0, self.window :], filters.offsets[0]])
        network.filters[sensor, 1:used] = torch.tensor(filters.weights / spreads[:, None])[1:]  # news has unit variance
        network.offsets[sensor, 1:used, 0] = torch.tensor(filters.offsets / spreads)[1:]
        network.spreads[sensor, :used, 0] = torch.tensor(spreads)
        self.errors[sensor] = filters.error
        for number, switch in enumerate(switches):
            network.switch_filters[sensor, number, switch.tap] = 1
        if not switches and not network.equal:
            network.squash[sensor] = 1
            network.spreads[sensor, 0] *= _USUAL_STRETCH  # its own slot has no news to stretch its claim

    def _losses(self, values: np.ndarray, rows: np.ndarray) -> Tensor:
        """(sensors, rows): squared error, as a multiple of the ridge regression's."""
        block = training.tensor(windows_last(values, rows, self.window + 1), self.network)
        errors = self.errors.to(block)
        return 2 * huber_loss(self.network(block[:-1]) / errors, block[-1] / errors, "none", _OUTLIER)

    @torch.no_grad()
    def _losses_over(self, values: np.ndarray, rows: np.ndarray) -> Tensor:
        return torch.hstack([self._losses(values, chunk) for chunk in np.array_split(rows, 1 + len(rows) // _CHUNK)])

    @torch.no_grad()
    def _refit_filters(self, values: np.ndarray, rows: np.ndarray) -> None:
        """The start's filters blur a switch's positions together. Under the learnt attention, each can fit its own.

        This is a regression, since gradient descent is very slow to tell a smooth signal's lags apart.
        """
        network, block = self.network, torch.from_numpy(windows_last(values, rows, self.window + 1))
        chunks = ([part[self.switched] for part in network.terms(chunk)] for chunk in block[:-1].split(_CHUNK, dim=2))
        terms = Terms(*(torch.cat(parts, dim=-1) for parts in zip(*chunks, strict=True)))
        misses, gains = block[-1, self.switched] - terms.forecast(), terms.attention * terms.reach[:, None]
        taps = network.taps.view_as(network.filters)
        for sensor, miss, gain in zip(self.switched, misses, gains, strict=True):
            read = block.flatten(0, 1)[taps[sensor]]
            design = (torch.cat([read, torch.ones_like(read[:, :1])], dim=1) * gain[:, None]).flatten(0, 1).double()
            weighted = design * (_OUTLIER * self.errors[sensor] / miss.abs()).clamp(max=1) / len(rows)
            ridge = _REFIT_RIDGE * self.ridges[sensor] * gain[1:].square().mean(dim=1).max().double() + 1e-12
            change = torch.linalg.solve(weighted @ design.T + ridge * torch.eye(len(design)), weighted @ miss.double())
            on_windows, offsets = change.view(len(read), -1).float().tensor_split([-1], dim=1)
            network.filters[sensor] += on_windows
            network.offsets[sensor] += offsets

    def _drop_idle_switches(self, values: np.ndarray, rows: np.ndarray) -> None:
        """Before attention is learnt, a source can pass for a switch. It is none if its sensor does as well without."""
        for column in reversed(self.network.switches.unbind(dim=1)):
            column[self._cost_without(column, values, rows) < 1 / _WORTHWHILE] = -1

    def _cost_without(self, switches: Tensor, values: np.ndarray, rows: np.ndarray) -> Tensor:
        """By what factor each sensor's loss grows without some switches, given as a view of the network's table."""
        if not (switches >= 0).any():
            return torch.ones(len(switches))
        with_them, kept = self._losses_over(values, rows).mean(dim=1), switches.clone()
        switches[:] = -1
        without = self._losses_over(values, rows).mean(dim=1)
        switches[:] = kept
        return without / with_them.clamp(min=1e-12)

    def _go_back(self, start: dict[str, np.ndarray], sensors: Tensor) -> None:
        weights, back = training.weights(self.network), sensors.numpy()
        for name in ("filters", "offsets", "queries", "biases", "gains", "switch_filters"):
            weights[name][back] = start[name][back]
        weights["switches"][back] = -1
        training.load_weights(self.network, weights)
