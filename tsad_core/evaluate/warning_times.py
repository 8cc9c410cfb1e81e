"""What a back-test found, as tables and in words."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from tsad_core.evaluate.metrics import percent
from tsad_core.plurals import counted
from tsad_core.prepare import timeline
from tsad_core.prepare.names import listed


@dataclass(frozen=True, eq=False)
class BackTest:
    """From `back_test`.

    Attributes:
        failures: A row each, in order of time: `failure`, `component`, `outcome`, `warning`, `raised`, `first`,
            `findings` and `sensors`. The outcome is "warned", "late", "missed" or "not monitored". `warning` runs
            from when the `first` finding was `raised` to the failure.
        findings: A row for each event and condition, in order of raising: `finding`, `raised`, `end`, `sensors`,
            `outcome`, `raised_row` and `last_row`. The outcome is "warning", "at a failure", "too recent" or "nothing".
        horizon: In the model's steps.
        chance: The share of the monitored rows at which a failure would have counted as warned of.
    """

    failures: pd.DataFrame
    findings: pd.DataFrame
    horizon: float
    chance: float
    step: int | None

    @property
    def led_to_nothing(self) -> pd.DataFrame:
        return self.findings[self.findings["outcome"] == "nothing"]

    @property
    def totals(self) -> dict[str, str]:
        """A few figures by their titles, to set models side by side."""
        warnings, monitored = self.failures["warning"].dropna(), (self.failures["outcome"] != "not monitored").sum()
        return {
            "Failures warned of": f"{len(warnings):,} of {monitored:,}",
            "Median warning": self.in_words(warnings.median()) if len(warnings) else "none",
            "Led to nothing": f"{len(self.led_to_nothing):,} of {len(self.findings):,}",
            "Random dates warned of": percent(self.chance),
        }

    @property
    def summary(self) -> list[str]:
        """The outcome in a few sentences."""
        warned, median, wasted, chance = self.totals.values()
        recent, horizon = (
            (self.findings["outcome"] == "too recent").sum(),
            timeline.describe_rows(self.horizon, self.step),
        )
        said = [
            f"Failures warned of: {warned}" + ("." if median == "none" else f", by a median of {median}."),
            f"Findings that led to nothing: {wasted}." + f" For {recent:,} it is too soon to tell." * bool(recent),
            f"A finding counts if it was on in the {horizon} before a failure. By that rule, {chance} of random "
            "dates would have had a warning.",
        ]
        if unseen := int((self.failures["outcome"] == "not monitored").sum()):
            said.append(f"Left out, as nothing was monitored in that time: {counted(unseen, 'failure')}.")
        return said

    def failures_table(self, text: bool = False) -> pd.DataFrame:
        """`failures` for a spreadsheet, with the warning in hours or rows; or as `text` to read."""
        table, warnings = self.failures, self.failures["warning"]
        if text:
            table = table.assign(warning=[self.in_words(warning) for warning in warnings])
            return _readable(table if table["component"].any() else table.drop(columns="component"))
        numbers = pd.to_timedelta(warnings) / pd.Timedelta("1h") if self.step else warnings.astype(float)
        return _exported(
            table.assign(warning=numbers).rename(columns={"warning": "warning_h" if self.step else "warning_rows"})
        )

    def findings_table(self, text: bool = False) -> pd.DataFrame:
        """`findings` for a spreadsheet, or as `text` to read."""
        table = self.findings.drop(columns=["raised_row", "last_row"])
        return _readable(table) if text else _exported(table)

    def in_words(self, warning: Any) -> str:
        """A warning time, such as "2.4 days"; empty if there is none."""
        if pd.isna(warning):
            return ""
        return timeline.describe_rows(1, warning.value) if self.step else timeline.describe_rows(warning, None)

    def __repr__(self) -> str:
        return "\n".join(self.summary)


def _exported(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(sensors=pd.array([", ".join(names) for names in table["sensors"]], dtype="str"))


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Times by the plant's wall clock, to the minute where they have no seconds."""
    times = {
        name: [_moment(time) for time in table[name]]
        for name in table.columns.intersection(["failure", "raised", "end"])
    }
    sensors = [listed(names) if names else "" for names in table["sensors"]]
    return table.assign(**times, sensors=sensors).rename(columns=str.capitalize)


def _moment(time: Any) -> str:
    if pd.isna(time):
        return ""
    return f"{time:%Y-%m-%d %H:%M:%S}".removesuffix(":00") if isinstance(time, pd.Timestamp) else f"row {time:,.0f}"
