"""What the dashboard keeps on disk: data, models, results and background jobs."""

from tsad_core.jobs import Job
from tsad_core.workspace.datasets import DatasetEntry
from tsad_core.workspace.models import ModelEntry
from tsad_core.workspace.root import Workspace
lazy from tsad_core.storage.store import digest
lazy from tsad_core.workspace.baselines import baseline_job, find_baseline
lazy from tsad_core.workspace.earlier_choices import has_sensors_of, load_with_earlier_choices, take_on_model_choices
lazy from tsad_core.workspace.fetching import start_fetching, start_fetching_newer
lazy from tsad_core.workspace.fleets import find_fleets, open_machine
lazy from tsad_core.workspace.reviews import (
    change_review,
    latest_retraining,
    learnt_data,
    load_history,
    load_review,
    retraining_data,
    start_retraining,
    undo_change,
)

__all__ = [
    "DatasetEntry",
    "Job",
    "ModelEntry",
    "Workspace",
    "baseline_job",
    "change_review",
    "digest",
    "find_baseline",
    "find_fleets",
    "has_sensors_of",
    "latest_retraining",
    "learnt_data",
    "load_history",
    "load_review",
    "load_with_earlier_choices",
    "open_machine",
    "retraining_data",
    "start_fetching",
    "start_fetching_newer",
    "start_retraining",
    "take_on_model_choices",
    "undo_change",
]
