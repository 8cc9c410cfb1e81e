"""Notes and confirmations on conditions. They belong to a sensor and a period, so they outlive limits and models."""

from dataclasses import replace

from tsad_core.dataset import Dataset
from tsad_core.review.judgement import RowSpan
from tsad_core.review.review import Review
from tsad_core.review.verdict import Verdict


def about_sensor(review: Review, data: Dataset, sensor: str, rows: RowSpan | None = None) -> list[Verdict]:
    """The verdicts on a sensor that touch these rows, or any of the data. The one that shares most comes first."""
    start, stop = rows or (0, len(data))
    own = [one for one in review.verdicts if one.sensor == sensor]
    bounds = Review(tuple(replace(one, sensor="") for one in own)).bounds(data).tolist()
    shared = {one: min(after, stop) - max(first, start) for one, (first, after) in zip(own, bounds, strict=True)}
    return sorted((one for one in own if shared[one] > 0), key=lambda one: -shared[one])


def noting(
    review: Review, data: Dataset, sensor: str, rows: RowSpan, verdict: str | None = None, note: str | None = None
) -> Review:
    """With the kind or the note of a condition's verdict changed, and nothing else. Without either, it is dropped."""
    own = next(iter(about_sensor(review, data, sensor, rows)), None)
    kind = getattr(own, "verdict", "") if verdict is None else verdict
    text = getattr(own, "note", "") if note is None else note.strip()
    if not (kind or text):
        return Review(tuple(one for one in review.verdicts if one != own))
    start, stop = rows
    if data.runs is not None:  # a condition outlasts a run, and a verdict lies within one
        stop = start + int((data.runs.iloc[start:stop] == data.runs.iloc[start]).cumprod().sum())
    return review.adding(
        [replace(own or Verdict.on_rows(data, start, stop, kind, text), verdict=kind, note=text, sensor=sensor)]
    )
