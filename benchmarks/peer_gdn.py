"""GDN's speed beside one built on torch_geometric's GATConv, on one core: python -m benchmarks.peer_gdn

Both sides train in the same loop, in batches of 32, with every neighbour slot filled. The peer has the output
layers of the row it stands beside. Our scoring includes deviations and blame; the peer's is its forward pass alone.
The default's start (its regression, and the embeddings that pick its graph) is paid once and not for each window,
and is not in its training rate. These data have no switches, which would slow both a little.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch_geometric.nn import GATConv

from tsad_core.models import training
from tsad_core.models.gdn import GDN, GDNSettings
from tsad_core.models.healthy import Healthy
from tsad_core.models.windows import windows_at
from tsad_core.progress import Reporter

SHAPES = [(27, 5, 64), (51, 15, 64), (127, 30, 128)]  # sensors, neighbours, width
WINDOW, BATCH, ROWS, RUNS = 5, 32, 2000, 3


class Peer(nn.Module):
    def __init__(self, sensors: int, top_k: int, width: int, hidden: int) -> None:
        super().__init__()
        self.top_k, self.embeddings, self.layer = top_k, nn.Embedding(sensors, width), GATConv(WINDOW, width)
        layers = [nn.Linear(width, hidden), nn.ReLU()] if hidden else []
        self.output = nn.Sequential(*layers, nn.Linear(hidden or width, 1))

    def forward(self, windows: Tensor) -> Tensor:
        rows, sensors, _ = windows.shape
        unit = nn.functional.normalize(self.embeddings.weight.detach())
        sources = (unit @ unit.T).fill_diagonal_(-2).topk(self.top_k).indices.flatten()
        edges = torch.stack([sources, torch.arange(sensors).repeat_interleave(self.top_k)])
        edges = (edges[:, None] + sensors * torch.arange(rows)[:, None]).flatten(1)
        nodes = self.layer(windows.flatten(0, 1), edges).relu().view(rows, sensors, -1)
        return self.output(nodes * self.embeddings.weight)[..., 0]


def rate(work: Callable[[], object], count: int) -> int:
    """The best of a few runs."""
    seconds = []
    for _ in range(RUNS):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return round(count / min(seconds))


def peer_rates(values: np.ndarray, top_k: int, width: int, hidden: int) -> tuple[int, int]:
    peer = Peer(values.shape[1], top_k, width, hidden)
    rows = WINDOW + np.arange(BATCH * max(3, 4000 // (values.shape[1] * top_k)))

    def loss(batch: np.ndarray) -> Tensor:
        block = training.tensor(windows_at(values, batch, WINDOW + 1), peer)
        return nn.functional.mse_loss(peer(block[:, :-1].mT), block[:, -1])

    @torch.inference_mode()
    def score() -> None:
        for batch in rows.reshape(-1, BATCH):
            loss(batch)

    train = partial(training.train, peer, loss, rows, None, training.Schedule(epochs=1, batch=BATCH), Reporter())
    return rate(train, len(rows)), rate(score, len(rows))


def our_rates(values: np.ndarray, settings: dict) -> tuple[int, int]:
    ours = GDN(GDNSettings.parse(settings | {"graph": "similarity", "batch": BATCH, "epochs": 1, "steps": 0}))
    healthy, rows = Healthy(values[:400], np.arange(400)), np.arange(WINDOW, len(values))
    ours.fit(healthy, 0, Reporter())
    others = ~np.eye(values.shape[1], dtype=bool)
    trainers = [ours.untrained(healthy, rows[:300], others, ours.settings.top_k, Reporter()) for _ in range(RUNS)]

    def train() -> None:
        trainers.pop().train(values, rows, None, ours.settings.schedule, Reporter())

    return rate(train, len(rows)), rate(partial(ours.score, values), len(rows))


def compare(sensors: int, top_k: int, width: int) -> list[dict]:
    values = np.random.default_rng(0).normal(size=(ROWS, sensors)).astype(np.float32)
    peers = {hidden: peer_rates(values, top_k, width, hidden) for hidden in (0, width)}
    models: dict[str, dict] = {
        "default": {"hidden": 0},
        "paper, linear output": {"preset": "paper", "hidden": 0},
        "paper": {"preset": "paper", "hidden": width},
    }
    return [
        {"work": work, "model": name, "sensors": sensors, "ours": ours, "GATConv": its}
        for name, settings in models.items()
        for work, ours, its in zip(
            ("training, windows/s", "scoring, rows/s"),
            our_rates(values, settings | {"top_k": top_k, "width": width}),
            peers[settings["hidden"]],
            strict=True,
        )
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    table = pd.DataFrame([row for shape in SHAPES for row in compare(*shape)]).sort_values(["work", "model", "sensors"])
    print(table.assign(ratio=(table["ours"] / table["GATConv"]).round(1)).to_string(index=False))
