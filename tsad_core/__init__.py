"""Find and explain anomalies in multivariate sensor data."""

import os

from tsad_core.api import Monitor, Result, fit, load, propose
from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.ingest import read
from tsad_core.models.encoders import fit_encoder

__all__ = ["Dataset", "Monitor", "Result", "TsadError", "fit", "fit_encoder", "load", "propose", "read"]

# Torch reads this as it loads. By default its threads spin 300,000 times between operations, which makes training and
# scoring ten times slower whenever NumPy's threads, or another program, want the same cores.
os.environ.setdefault("GOMP_SPINCOUNT", "1000")
