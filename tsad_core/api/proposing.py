"""Set a machine up in one step."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import pandas as pd
lazy import plotly.graph_objects as go

from tsad_core.api.making import fit, with_periods_read
from tsad_core.api.monitor import Monitor
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import as_dataset
from tsad_core.prepare.plan import Plan
lazy from tsad_core.figures.healthy import proposal_figure
lazy from tsad_core.proposal import Advice, advise


@dataclass(frozen=True, eq=False, repr=False)
class Proposal:
    """How to train on one long file, from `propose`. Print it to read each suggestion with its reason."""

    data: Dataset
    advice: Advice

    @property
    def keywords(self) -> dict[str, Any]:
        """Those of `tsad.fit` that train as proposed."""
        default = asdict(Plan())
        return {name: value for name, value in asdict(self.advice.plan()).items() if value != default[name]}

    @property
    def reasons(self) -> pd.DataFrame:
        """One row a suggestion: the `part` of the plan, its `value`, the `sensor` that shows it, and the `reason`."""
        return pd.DataFrame(self.advice.suggestions, columns=["part", "value", "sensor", "reason"])

    def figure(self) -> go.Figure:
        """The sensors behind the suggestions, with the time that is off or left out shaded."""
        return proposal_figure(self.data, self.advice)

    def fit(self, model: str = "auto", seed: int = 0, **changes: Any) -> Monitor:
        """Accept it and train. `changes` are keywords of `tsad.fit`, and each replaces what was proposed for it.

        Example:
            monitor = proposal.fit(off="speed < 100 for 1h")
        """
        return fit(self.data, model, seed, **self.keywords | changes)

    def __repr__(self) -> str:
        return "\n".join(self.advice.lines())


def propose(data: Dataset | pd.DataFrame, **given: Any) -> Proposal:
    """Propose the off rule, the drivers, each tag's kind and the stretches to leave out, each with its reason.

    It takes most of the file to be healthy.

    Args:
        data: Rows by sensors, with no need of labels.
        given: Fields of `Plan`, as for `tsad.fit`, that you already know. They stand, and the rest is proposed to
            fit them. `off=None`, `drivers=[]` or `exclude=[]` says that there is to be none.

    Example:
        proposal = tsad.propose(tsad.read("last_year.csv"))
        print(proposal)
        monitor = proposal.fit()
    """
    known = [item.name for item in fields(Plan)]
    if unknown := given.keys() - known:
        raise TsadError(f"A plan has no {min(unknown)!r}. It has {', '.join(known)}.")
    data = as_dataset(data)
    plan = Plan(**with_periods_read(given, data))
    return Proposal(data, advise(data, plan, [part for part in given if not getattr(plan, part)]))
