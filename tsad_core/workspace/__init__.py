"""What the dashboard keeps on disk: data, models, results and background jobs."""

from tsad_core.workspace.datasets import DatasetEntry
from tsad_core.workspace.jobs import Job
from tsad_core.workspace.models import ModelEntry
from tsad_core.workspace.root import Workspace

__all__ = ["DatasetEntry", "Job", "ModelEntry", "Workspace"]
