"""Take a DataFrame wherever a Dataset is wanted."""

import numpy as np
import pandas as pd

from tsad_core.dataset import Dataset


def as_dataset(data: Dataset | pd.DataFrame) -> Dataset:
    if isinstance(data, Dataset):
        return data
    frame = data.rename(columns=str).astype(float)
    return Dataset(frame.where(np.isfinite(frame)))
