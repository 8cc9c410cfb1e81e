"""The score over time, and the threshold that turns it into events."""

from tsad_app import selection
from tsad_app.charts import time_chart
from tsad_app.layout import event_picker, heading
from tsad_app.needs import require_result
from tsad_app.places import workspace
from tsad_core.figures.timeseries import score_figure

heading("Detect", "Drag the threshold until the events are the ones that matter.")
result = require_result()
event_picker(result)
time_chart(
    lambda rows: score_figure(result, rows, selected=selection.rows(result), threshold=False),
    result.data,
    key="score",
    threshold=result.monitor.policy.threshold,
    on_threshold=lambda level: workspace().models.tune(selection.get("model"), lambda m: m.tuned(threshold=level)),
    on_range=selection.select_rows,
)
