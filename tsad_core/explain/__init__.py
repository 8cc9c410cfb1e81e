"""Why the score was high: facts in the sensors' own units, a sentence, look-alikes and drift."""

from tsad_core.explain.drift import drift  # not lazy: the module of the same name would take its place
lazy from tsad_core.explain.attention import attention_changes
lazy from tsad_core.explain.condition import ConditionExplanation, explained_conditions, worst_first
lazy from tsad_core.explain.deviation import blame, has_expected
lazy from tsad_core.explain.embeddings import Alignment, Embedded, period_table, periods_of, set_apart, unit_length
lazy from tsad_core.explain.explanation import Explanation
lazy from tsad_core.explain.facts import judged_unit
lazy from tsad_core.explain.graph import GraphView, Moment, group_name, most_blamed, telling_moment
lazy from tsad_core.explain.health import outlook_sentences, sensor_sentence, unjudged
lazy from tsad_core.explain.lasting import condition_sentence
lazy from tsad_core.explain.layers import SCORES, Layers, sensors_behind
lazy from tsad_core.explain.projections import METHODS, Projection, clusters, project, project_apart
lazy from tsad_core.explain.sampling import nearest_scored, surroundings

__all__ = [
    "METHODS",
    "SCORES",
    "Alignment",
    "ConditionExplanation",
    "Embedded",
    "Explanation",
    "GraphView",
    "Layers",
    "Moment",
    "Projection",
    "attention_changes",
    "blame",
    "clusters",
    "condition_sentence",
    "drift",
    "explained_conditions",
    "group_name",
    "has_expected",
    "judged_unit",
    "most_blamed",
    "nearest_scored",
    "outlook_sentences",
    "period_table",
    "periods_of",
    "project",
    "project_apart",
    "sensor_sentence",
    "sensors_behind",
    "set_apart",
    "surroundings",
    "telling_moment",
    "unit_length",
    "unjudged",
    "worst_first",
]
