"""Find the sensors of load and weather. A driver is never blamed, so only those named as such are proposed."""

import numpy as np

from tsad_core.conditions import Behaviour
from tsad_core.prepare.kinds.tag import words_of
from tsad_core.prepare.learning import Scaled

_WEATHER = {"ambient", "amb", "env", "environment", "outdoor", "outside", "weather", "wind", "windspeed", "humidity"}
_WEATHER |= {"irradiance", "barometric", "altitude", "mach", "aussen", "außen", "außentemperatur"}
_DEMAND = {"setpoint", "demand", "dmd", "command", "throttle", "sollwert"}
_LOAD = {"load", "power", "pwr", "speed", "rpm", "throughput", "production", "pitch", "drehzahl", "leistung", "last"}
_SYMPTOMS = {"temp", "temperature", "vibration", "vib", "pressure", "oil", "bearing", "error", "diff", "voltage"}
_MOST_SHARE = 0.5  # of the sensors
_LEAST_SHARE = 0.1  # of another sensor's variance
_ROLES = {"weather": "the weather", "demand": "what is asked of the machine", "load": "the load"}


def named_drivers(scaled: Scaled) -> dict[str, str]:
    """Sensors with what their names, or descriptions, say that they measure."""
    roles = {}
    for name, is_state in zip(scaled.health, scaled.states, strict=True):
        words = words_of(f"{name} {scaled.data.descriptions.get(name, '')}")
        is_load = words & _LOAD and not words & _SYMPTOMS
        is_weather = words & _WEATHER and not words & {"diff", "error"}
        role = "weather" if is_weather else "demand" if words & _DEMAND else "load" if is_load else None
        if role and not is_state and name not in scaled.plan.limits:
            roles[name] = _ROLES[role]
    return roles if len(roles) <= _MOST_SHARE * np.count_nonzero(~scaled.states) else {}


def explaining(roles: dict[str, str], sensors: list[str], behaviour: Behaviour) -> dict[str, str]:
    """Those of the named drivers that the data bears out, each with a reason."""
    covariance = behaviour.covariance[: len(sensors), : len(sensors)]
    variance, reasons = np.maximum(covariance.diagonal(), 1e-9), {}
    for name, role in roles.items():
        at = sensors.index(name)
        shares = np.square(covariance[at]) / (variance[at] * variance) * behaviour.watched
        if shares.max() >= _LEAST_SHARE:
            reasons[name] = (
                f"By its name it is {role}, and it explains {shares.max():.0%} of {sensors[shares.argmax()]}."
            )
    return reasons
