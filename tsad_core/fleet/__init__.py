"""A model for each of many machines, and a ranking of them by need of attention."""

from tsad_core.fleet.ranking import read_ranking
from tsad_core.fleet.running import FleetRun, score_fleet, train_fleet

__all__ = ["FleetRun", "read_ranking", "score_fleet", "train_fleet"]
