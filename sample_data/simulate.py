"""A simulated plant: a pump sends oil through a cooler into a tank. Run this file to rewrite the CSV files beside it.

Each sensor is its usual value, plus its own slow wander, plus lagged shares of the sensors it depends on.
"""

from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

TIME = pd.date_range("2025-03-03", "2025-04-07", freq="5min", inclusive="left", name="time")
HEALTHY_UNTIL = pd.Timestamp("2025-03-24")
ROWS_AN_HOUR = 12


class Sensor(NamedTuple):
    description: str
    unit: str
    usual: float
    wander: float  # standard deviation of the part that no other sensor explains
    stopped: float  # where it settles in a shutdown
    decimals: int = 1
    daily: float = 0.0  # amplitude of its own daily cycle
    peak_hour: float = 0.0


class Link(NamedTuple):
    source: str
    target: str
    lag: int  # rows
    gain: float


class Fault(NamedTuple):
    kind: str
    start: str
    end: str  # exclusive
    sensors: tuple[str, ...]  # in order of onset; the fault acts on the first, and the links carry it to the others
    direction: str  # of the first sensor: "high", "low" or "noisy"
    size: float


SENSORS = {
    "SI100": Sensor("Pump speed", "rpm", 1450, 35, 0, 0, daily=110, peak_hour=13),
    "II101": Sensor("Motor current", "A", 62, 0.3, 0),
    "PI102": Sensor("Pump suction pressure", "bar", 1.8, 0.01, 1.2, 2),
    "PI103": Sensor("Pump discharge pressure", "bar", 6.4, 0.03, 1.2, 2),
    "FI104": Sensor("Pump flow", "m³/h", 120, 0.7, 0),
    "TI105": Sensor("Motor winding temperature", "°C", 84, 0.4, 20),
    "TI106": Sensor("Pump bearing temperature", "°C", 58, 0.25, 19),
    "VI107": Sensor("Pump vibration", "mm/s", 2.4, 0.04, 0.1, 2),
    "TI200": Sensor("Outside air temperature", "°C", 14, 0.9, 14, daily=4, peak_hour=16),
    "TI201": Sensor("Cooling water supply temperature", "°C", 18, 0.15, 16),
    "FI202": Sensor("Cooling water flow", "m³/h", 45, 0.8, 0),
    "TI203": Sensor("Cooler oil inlet temperature", "°C", 92, 1.2, 24),
    "TI204": Sensor("Cooler oil outlet temperature", "°C", 69, 0.25, 21),
    "TI205": Sensor("Cooling water return temperature", "°C", 36, 0.2, 17),
    "PDI206": Sensor("Cooler pressure drop", "kPa", 48, 0.4, 0),
    "XS207": Sensor("Cooler fan running", "on/off", 0, 0, 0, 0),
    "LI300": Sensor("Tank level", "%", 61, 0.4, 55),
    "TI301": Sensor("Tank temperature", "°C", 64, 0.2, 35),
    "ZI302": Sensor("Delivery valve position", "%", 52, 2.5, 0, daily=11, peak_hour=10),
    "FI303": Sensor("Delivery flow", "m³/h", 118, 0.7, 0),
}

LINKS = [
    Link("SI100", "II101", 1, 0.045),
    Link("SI100", "PI103", 1, 0.005),
    Link("SI100", "FI104", 1, 0.08),
    Link("FI104", "PI102", 1, -0.012),
    Link("II101", "TI105", 3, 0.9),
    Link("SI100", "TI106", 2, 0.02),
    Link("SI100", "VI107", 1, 0.002),
    Link("TI204", "VI107", 4, 0.06),
    Link("TI200", "TI201", 3, 0.5),
    Link("TI200", "XS207", 1, 1.0),  # the fan runs while the air is warmer than usual
    Link("TI203", "TI204", 2, 0.7),
    Link("TI201", "TI204", 2, 0.6),
    Link("XS207", "TI204", 1, -0.8),
    Link("TI201", "TI205", 1, 1.0),
    Link("FI202", "TI205", 1, -0.6),
    Link("FI104", "PDI206", 1, 0.6),
    Link("FI104", "LI300", 2, 0.45),
    Link("ZI302", "LI300", 3, -0.3),
    Link("TI204", "TI301", 8, 0.7),
    Link("ZI302", "FI303", 1, 1.1),
]

FAULTS = [
    Fault("blocked cooler", "2025-03-25 03:10", "2025-03-25 08:10", ("TI204", "VI107", "TI301"), "high", 9),
    Fault("sensor offset", "2025-03-27 14:00", "2025-03-27 20:00", ("PI103",), "high", 1.2),
    Fault("vibration burst", "2025-03-29 21:30", "2025-03-30 00:00", ("VI107",), "noisy", 0.8),
    Fault("slow drift", "2025-03-31 06:00", "2025-04-01 02:00", ("TI106",), "high", 8),
    Fault("sticking valve", "2025-04-03 08:00", "2025-04-03 12:00", ("FI303",), "low", 16),  # stays within range
    Fault("blocked cooler", "2025-04-05 16:40", "2025-04-05 20:40", ("TI204", "VI107", "TI301"), "high", 8),
]

SHUTDOWNS = [("2025-03-12 06:00", "2025-03-12 18:00"), ("2025-04-02 05:00", "2025-04-02 13:00")]
MISSING_ROWS = [("2025-03-07 10:00", "2025-03-07 12:30"), ("2025-03-28 09:00", "2025-03-28 10:30")]
MISSING_CELLS = [("TI205", "2025-03-17 02:00", "2025-03-17 05:00"), ("LI300", "2025-04-04 11:00", "2025-04-04 13:00")]
_DROPPED_CELLS = 0.0005


def simulate(seed: int = 0) -> pd.DataFrame:
    """Five weeks of every sensor, and a `label` that is 1 during faults."""
    random = np.random.default_rng(seed)
    own = pd.DataFrame({tag: _own_movement(sensor, random) for tag, sensor in SENSORS.items()}, TIME)
    for fault in FAULTS:
        own.loc[_during(fault.start, fault.end), fault.sensors[0]] += _disturbance(fault, random)
    plant = _shut_down(_follow_links(own) + [sensor.usual for sensor in SENSORS.values()])
    plant = plant.round({tag: sensor.decimals for tag, sensor in SENSORS.items()})
    plant = plant.mask(random.random(plant.shape) < _DROPPED_CELLS)
    for tag, start, end in MISSING_CELLS:
        plant.loc[_during(start, end), tag] = np.nan
    plant["label"] = sum(_during(fault.start, _last_effect(fault)) for fault in FAULTS)
    return plant[~np.any([_during(start, end) for start, end in MISSING_ROWS], axis=0)]


def fault_table() -> pd.DataFrame:
    """One row a fault. `end` is exclusive, and is when the last sensor recovers."""
    table = pd.DataFrame(FAULTS).drop(columns="size")
    return table.assign(
        start=pd.to_datetime(table["start"]),
        end=[_last_effect(fault) for fault in FAULTS],
        sensors=table["sensors"].str.join("|"),
    )


def write(folder: Path) -> None:
    plant = simulate()
    files = {
        "plant_healthy.csv": _historian_export(plant[plant.index < HEALTHY_UNTIL].drop(columns="label")),
        "plant_faults.csv": _historian_export(plant[plant.index >= HEALTHY_UNTIL]),
        "faults.csv": fault_table(),
        "links.csv": pd.DataFrame(LINKS),
    }
    for name, table in files.items():
        table.to_csv(folder / name, index=False, lineterminator="\n", date_format="%Y-%m-%dT%H:%M:%S")


def _during(start: str, end: str | pd.Timestamp) -> np.ndarray:
    return (start <= TIME) & (end > TIME)


def _last_effect(fault: Fault) -> pd.Timestamp:
    lags = [link.lag for link in LINKS if link.source == fault.sensors[0] and link.target in fault.sensors]
    return pd.Timestamp(fault.end) + max(lags, default=0) * TIME.freq


def _own_movement(sensor: Sensor, random: np.random.Generator) -> np.ndarray:
    hours = np.arange(len(TIME)) / ROWS_AN_HOUR
    memory = 0.9 ** np.arange(60) if sensor.daily else 0.7 ** np.arange(20)
    wander = np.convolve(random.normal(size=len(TIME) + len(memory) - 1), memory / np.linalg.norm(memory), "valid")
    return sensor.wander * wander + sensor.daily * np.cos(2 * np.pi * (hours - sensor.peak_hour) / 24)


def _disturbance(fault: Fault, random: np.random.Generator) -> np.ndarray:
    rows = _during(fault.start, fault.end).sum()
    if fault.direction == "noisy":
        return fault.size * random.normal(size=rows)
    shape = np.linspace(0, 1, rows) if fault.kind == "slow drift" else np.ones(rows)
    return fault.size * shape * (1 if fault.direction == "high" else -1)


def _follow_links(own: pd.DataFrame) -> pd.DataFrame:
    """Each sensor's departure from its usual value, worked out after those of its sources."""
    moved = own.copy()
    for tag in TopologicalSorter({t: [k.source for k in LINKS if k.target == t] for t in SENSORS}).static_order():
        for link in LINKS:
            if link.target == tag:
                moved[tag] += link.gain * np.roll(moved[link.source], link.lag)
        if SENSORS[tag].unit == "on/off":
            moved[tag] = (moved[tag] > 0).astype(float)
    return moved


def _shut_down(plant: pd.DataFrame) -> pd.DataFrame:
    """Flows stop at once and temperatures cool slowly. In the last hour the pump turns at 150 rpm to warm through."""
    for start, end in SHUTDOWNS:
        stopped = _during(start, end)
        rows = np.arange(stopped.sum())
        warming = np.clip((rows + 1 - len(rows)) / ROWS_AN_HOUR + 1, 0, 1)
        warmth = np.maximum(np.exp(-rows / (2 * ROWS_AN_HOUR)), warming)
        for tag, sensor in SENSORS.items():
            if tag != "TI200":  # the weather goes on
                kept = warmth if sensor.unit == "°C" else 0
                plant.loc[stopped, tag] = sensor.stopped + kept * (plant.loc[stopped, tag] - sensor.stopped)
        plant.loc[stopped, "SI100"] = 150.0 * (warming > 0)
    return plant


def _historian_export(plant: pd.DataFrame) -> pd.DataFrame:
    """The values as text, under a row of descriptions and a row of units."""
    heading = pd.DataFrame({tag: [sensor.description, sensor.unit] for tag, sensor in SENSORS.items()}, ["", ""])
    text = plant.map("{:g}".format, na_action="ignore").set_axis(plant.index.strftime("%Y-%m-%dT%H:%M:%S"))
    return pd.concat([heading, text]).reset_index(names="time")


if __name__ == "__main__":
    write(Path(__file__).parent)
