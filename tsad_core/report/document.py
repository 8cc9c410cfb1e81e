"""Fill in the report's template."""

import json
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import plotly.graph_objects as go

from tsad_core.engine.scored import ScoredData
from tsad_core.errors import TsadError
from tsad_core.explain.condition import ConditionExplanation, explained_conditions
from tsad_core.explain.drift import drift
from tsad_core.explain.explanation import Explanation
from tsad_core.explain.health import outlook_sentences, unjudged
from tsad_core.figures import theme
from tsad_core.figures.explanation import card_figure
from tsad_core.figures.health import condition_figure, health_figure, sensors_by_health
from tsad_core.figures.timeseries import score_figure
from tsad_core.report import cards, context
from tsad_core.report.conditions import condition_line, condition_status
from tsad_core.review import Review

USUAL_CARDS = 20
MOST_CARDS = 200
_MOST_LISTED = 100
_MOST_DRIFTED = 10
_MOST_SENSORS = 20
_BINS = 250  # keeps a card small however long its event is


def usual_events(result: ScoredData, review: Review, most: int = USUAL_CARDS) -> list[int]:
    """Confirmed faults come first, then the strongest of the rest. False alarms and planned work are left out."""
    judged = review.judgements(result)
    confirmed = [any(given and given.faulty for given in (one.own, *one.others)) for one in judged]
    ranked = result.events.assign(confirmed=confirmed)[np.array([not one.dismissed for one in judged], bool)]
    return sorted(ranked.sort_values(["confirmed", "peak"], ascending=False).index[:most].tolist())


def chosen_explanations(result: ScoredData, review: Review, events: Iterable[int] | None = None) -> list[Explanation]:
    """The chosen events, and the known faults that raised no alarm, in time order."""
    numbers = usual_events(result, review) if events is None else list(dict.fromkeys(events))
    if len(numbers) > MOST_CARDS:
        raise TsadError(f"A report holds at most {MOST_CARDS} cards. Choose fewer events, or download them as a table.")
    missed = [Explanation(result, *rows, None, review) for rows in context.missed_faults(result, review)[:MOST_CARDS]]
    return sorted([*(Explanation.of(result, number, review) for number in numbers), *missed], key=lambda one: one.start)


def chosen_conditions(result: ScoredData, review: Review) -> list[ConditionExplanation]:
    """The worst, and any with a verdict. One that came and went in alarm is left to its event's card."""
    ranked, alarm = explained_conditions(result, review), result.alarm.to_numpy()
    worst = [one for one in ranked if one.is_open or alarm[one.start : one.back_at + 1].mean() < 0.5][:USUAL_CARDS]
    return [one for one in ranked if one in worst or one.verdicts][:MOST_CARDS]


def report_html(
    result: ScoredData,
    review: Review | None = None,
    events: Iterable[int] | None = None,
    title: str = "",
    names: Mapping[str, str] | None = None,
) -> str:
    """`events` get a card each. `names` may give the "data" and the "model"."""
    review, index = review or Review(), result.data.frame.index
    chosen, conditions = chosen_explanations(result, review, events), chosen_conditions(result, review)
    drifted = drift(result, review)["message"] if unjudged(result) else []  # it takes a new season for drift
    overview = score_figure(result, labels=review.labels(result.data), height=280)
    sensors = sensors_by_health(result)[:_MOST_SENSORS] if conditions else []
    figures = [overview, *([health_figure(result, sensors)] if sensors else [])]
    figures += [condition_figure(one, height=360) for one in conditions]
    figures += [card_figure(one, height=160 + 60 * len(one.named), bins=_BINS) for one in chosen]
    loader = jinja2.PackageLoader(__package__, ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.get_template("report.html").render(
        title=title.strip() or "Monitoring report",
        data=(names or {}).get("data"),
        period=f"{theme.moment(index.min())} to {theme.moment(index.max())}",
        summary=context.summary(result, review),
        listed=_listed(result, review, chosen),
        events=len(result.events),
        drifted=list(drifted[:_MOST_DRIFTED]),
        drifted_count=len(drifted),
        missed_without_card=max(0, len(context.missed_faults(result, review)) - MOST_CARDS),
        conditions=[(one.number, one.sensor, condition_line(one)) for one in conditions],
        condition_count=len(result.conditions),
        outlook=outlook_sentences(result),
        cards=[*map(_condition_card, conditions), *map(_card, chosen)],
        unmonitored=context.unmonitored_time(result),
        unmonitored_sensors=context.unmonitored_sensors(result),
        reproduction=context.reproduction(result, names or {}),
        figures=[_plain(figure) for figure in figures],
        config=theme.CONFIG,
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )


def _listed(result: ScoredData, review: Review, chosen: list[Explanation]) -> list[dict[str, Any]]:
    """Every event if there are few; else those with a card, and the strongest."""
    events, carded = review.events(result), {one.event for one in chosen}
    shown = events[events.index.isin(carded) | (events["peak"].rank(ascending=False, method="first") <= _MOST_LISTED)]
    return [
        {
            "number": event.Index,
            "has_card": event.Index in carded,
            "onset": theme.moment(event.onset),
            "length": cards.length(result, event.first_row, event.last_row + 1),
            "sensors": ", ".join(event.sensors),
            "verdict": event.verdict.capitalize(),
            "note": event.note,
        }
        for event in shown.itertuples()
    ]


def _card(explanation: Explanation) -> dict[str, Any]:
    result = explanation.result
    return {
        "anchor": explanation.event and f"event-{explanation.event}",
        "title": cards.title(explanation),
        "span": cards.span(result, explanation.start, explanation.stop),
        "verdict": cards.verdict_name(explanation),
        "note": explanation.judgement.note,
        "sentence": explanation.sentence,
        "relations": [cards.relation_line(relation) for relation in explanation.relations or []],
        "similar": [cards.match_line(result, match) for match in explanation.similar],
    }


def _condition_card(condition: ConditionExplanation) -> dict[str, Any]:
    return {
        "anchor": f"condition-{condition.number}",
        "title": f"Condition {condition.number:,}",
        "span": cards.span(condition.result, condition.start, condition.stop),
        "verdict": condition_status(condition),
        "note": condition.note,
        "sentence": condition.sentence,
        "relations": [],
        "similar": [],
    }


def _plain(figure: go.Figure) -> Any:
    return json.loads(figure.update_layout(font_size=11).to_json())
