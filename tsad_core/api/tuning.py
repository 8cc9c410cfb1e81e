"""A user's changes to a monitor as one mapping: fields of the alarm policy, `mute` and `rename`."""

from collections.abc import Mapping
from typing import Any

from tsad_core.api.making import fit
from tsad_core.api.monitor import Monitor
from tsad_core.dataset import Dataset
from tsad_core.findings.budget import check_budget
from tsad_core.findings.policy import Policy
from tsad_core.prepare.names import require

_LEVELS = ("threshold", "deadband", "extreme")


def tuned(monitor: Monitor, tuning: Mapping[str, Any]) -> Monitor:
    """Mutes and renames add to the monitor's own."""
    policy = dict(tuning)
    muted, renames = [*monitor.muted, *policy.pop("mute", ())], monitor.renames | policy.pop("rename", {})
    return monitor.tuned(**policy).muting(muted).renaming(renames)


def fit_tuned(healthy: Dataset, tuning: Mapping[str, Any], **keywords: Any) -> Monitor:
    """`fit`, then `tuned`. A budget is met under the tuned delays, unless the tuning has a threshold of its own."""
    budget = keywords.get("budget")
    _check_before_training(healthy, tuning, budget)
    monitor = tuned(fit(healthy, **keywords), tuning)
    if budget is None or "threshold" in tuning:
        return monitor
    return monitor.tuned(threshold=monitor.budget(budget).threshold)


def _check_before_training(healthy: Dataset, tuning: Mapping[str, Any], budget: float | None) -> None:
    Policy(**{"threshold": 0} | {name: tuning[name] for name in _LEVELS if name in tuning})
    for name in tuning.get("mute", ()):
        require(name, healthy.sensors, "muting")
    if budget is not None:
        check_budget(budget)
