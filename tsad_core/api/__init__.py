"""`Monitor` and `Result` as users hold them: the engine's model and scores, with the means to explain and draw."""

from tsad_core.api.making import fit, load
from tsad_core.api.monitor import Monitor, Result
from tsad_core.api.proposing import Proposal, propose
lazy from tsad_core.api.cards import ConditionCard, EventCard
lazy from tsad_core.api.tuning import fit_tuned, tuned

__all__ = [
    "ConditionCard",
    "EventCard",
    "Monitor",
    "Proposal",
    "Result",
    "fit",
    "fit_tuned",
    "load",
    "propose",
    "tuned",
]
