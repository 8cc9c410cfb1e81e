"""A model for each of many machines, and a ranking of them by need of attention."""

from tsad_core.fleet.ranking import read_ranking
from tsad_core.fleet.running import FleetRun, score_fleet, train_fleet
lazy from tsad_core.fleet.folder import INDEX
lazy from tsad_core.fleet.ranking import EXPLANATION, STATUSES
lazy from tsad_core.fleet.running import RANKING

__all__ = ["EXPLANATION", "INDEX", "RANKING", "STATUSES", "FleetRun", "read_ranking", "score_fleet", "train_fleet"]
