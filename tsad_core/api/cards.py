"""Explanations that can draw themselves."""

lazy import plotly.graph_objects as go

from tsad_core.explain.condition import ConditionExplanation
from tsad_core.explain.explanation import Explanation
lazy from tsad_core.figures.explanation import card_figure
lazy from tsad_core.figures.health import condition_figure


class EventCard(Explanation):
    """From `Result.explain`: the `sentence` for the operator, the `facts` behind it, and its `figure()`."""

    def figure(self) -> go.Figure:
        """The named sensors against their expected values, with the most similar earlier event laid over them."""
        return card_figure(self)


class ConditionCard(ConditionExplanation):
    """From `Result.condition`: the `sentence` for the operator, the `facts` behind it, and its `figure()`."""

    def figure(self) -> go.Figure:
        """Measured against expected over its whole life, and the lasting deviation against its limit."""
        return condition_figure(self)
