"""A model for each of many machines, and a ranking of them by need of attention."""

from tsad_core.fleet.ranking import read_ranking
from tsad_core.fleet.running import FleetOutcome, score_fleet, train_fleet
lazy from tsad_core.fleet.folder import INDEX
lazy from tsad_core.fleet.ranking import EXPLANATION, STATUSES, featured_event
lazy from tsad_core.fleet.running import RANKING

__all__ = [
    "EXPLANATION",
    "INDEX",
    "RANKING",
    "STATUSES",
    "FleetOutcome",
    "featured_event",
    "read_ranking",
    "score_fleet",
    "train_fleet",
]
