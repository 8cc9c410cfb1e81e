"""Plotly figures, shared by the pages, the report and notebooks."""

lazy from tsad_core.figures.attention import (
    MOST_MATRIX_SENSORS,
    attention_figure,
    attention_time_figure,
    neighbours_figure,
)
lazy from tsad_core.figures.axis import RowSpan, TimeAxis
lazy from tsad_core.figures.backtest import back_test_figure
lazy from tsad_core.figures.comparison import curves_figure, scores_figure
lazy from tsad_core.figures.embeddings import (
    Kind,
    Shades,
    alignment_figure,
    blame_shades,
    label_kinds,
    map_figure,
    numbered_kinds,
    score_shades,
    time_shades,
)
lazy from tsad_core.figures.explanation import (
    around,
    blame_figure,
    card_figure,
    heatmap_figure,
    observed_figure,
    own_shading,
)
lazy from tsad_core.figures.graph import graph_figure
lazy from tsad_core.figures.health import condition_figure, deviation_figure, health_figure, life, sensors_by_health
lazy from tsad_core.figures.healthy import healthy_shadings, overview_figure, sparkline
lazy from tsad_core.figures.lasso import apart_figure, chosen_figure
lazy from tsad_core.figures.layers import behind_figure, layers_figure, profile_figure
lazy from tsad_core.figures.live import live_figure
lazy from tsad_core.figures.losses import loss_figure
lazy from tsad_core.figures.names import short_names
lazy from tsad_core.figures.panels import compact
lazy from tsad_core.figures.theme import time_unit
lazy from tsad_core.figures.timeseries import (
    Shading,
    event_shading,
    label_shading,
    score_figure,
    selected_shading,
    sensors_figure,
    unscored_shadings,
)
lazy from tsad_core.figures.tradeoff import add_tradeoff

__all__ = [
    "MOST_MATRIX_SENSORS",
    "Kind",
    "RowSpan",
    "Shades",
    "Shading",
    "TimeAxis",
    "add_tradeoff",
    "alignment_figure",
    "apart_figure",
    "around",
    "attention_figure",
    "attention_time_figure",
    "back_test_figure",
    "behind_figure",
    "blame_figure",
    "blame_shades",
    "card_figure",
    "chosen_figure",
    "compact",
    "condition_figure",
    "curves_figure",
    "deviation_figure",
    "event_shading",
    "graph_figure",
    "health_figure",
    "healthy_shadings",
    "heatmap_figure",
    "label_kinds",
    "label_shading",
    "layers_figure",
    "life",
    "live_figure",
    "loss_figure",
    "map_figure",
    "neighbours_figure",
    "numbered_kinds",
    "observed_figure",
    "overview_figure",
    "own_shading",
    "profile_figure",
    "score_figure",
    "score_shades",
    "scores_figure",
    "selected_shading",
    "sensors_by_health",
    "sensors_figure",
    "short_names",
    "sparkline",
    "theme",
    "time_shades",
    "time_unit",
    "unscored_shadings",
]
