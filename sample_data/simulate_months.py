"""A year of a pump by the hour, with seasons and slow faults. Run this file to rewrite its CSV files."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

TIME = pd.date_range("2025-08-01", "2026-08-01", freq="1h", inclusive="left", name="time")
HEALTHY_UNTIL = pd.Timestamp("2026-02-01")

SENSORS = {  # description, unit, decimals
    "SI100": ("Pump speed", "rpm", 0),
    "TI200": ("Outside air temperature", "°C", 1),
    "II101": ("Motor current", "A", 1),
    "PI103": ("Pump discharge pressure", "bar", 2),
    "FI104": ("Pump flow", "m³/h", 1),
    "TI105": ("Motor winding temperature", "°C", 1),
    "TI106": ("Pump bearing temperature", "°C", 1),
    "VI107": ("Pump vibration", "mm/s", 2),
    "TI201": ("Cooling water supply temperature", "°C", 1),
    "TI204": ("Cooler oil outlet temperature", "°C", 1),
}

BEARING_WEARS_FROM, BEARING_RISE_A_WEEK = pd.Timestamp("2026-05-04"), 0.5  # °C
TRANSMITTER_REPLACED, TRANSMITTER_OFFSET = pd.Timestamp("2026-03-10 09:00"), -0.4  # bar
COOLER_BLOCKED, COOLER_RISE = ("2026-07-08 03:00", "2026-07-08 14:00"), 9  # °C
SHUTDOWNS = [("2025-11-04 06:00", "2025-11-06 18:00"), ("2026-06-16 06:00", "2026-06-19 18:00")]


def simulate(seed: int = 0) -> pd.DataFrame:
    plant = _healthy(np.random.default_rng(seed))
    plant["TI106"] += BEARING_RISE_A_WEEK * np.maximum((TIME - BEARING_WEARS_FROM) / pd.Timedelta(weeks=1), 0)
    plant.loc[TRANSMITTER_REPLACED:, "PI103"] += TRANSMITTER_OFFSET
    plant.loc[slice(*COOLER_BLOCKED), "TI204"] += COOLER_RISE
    for start, end in SHUTDOWNS:
        plant.loc[start:end, ["SI100", "II101", "PI103", "FI104", "VI107"]] = 0
        for sensor in ("TI105", "TI106", "TI204"):
            plant.loc[start:end, sensor] = plant["TI200"] + 3
    return plant.round({tag: decimals for tag, (_, _, decimals) in SENSORS.items()})


def write(folder: Path) -> None:
    plant = simulate()
    heading = pd.DataFrame({tag: about[:2] for tag, about in SENSORS.items()}, ["", ""])
    text = plant.map("{:g}".format).set_axis(TIME.strftime("%Y-%m-%dT%H:%M"))
    for name, rows in (("months_healthy.csv", TIME < HEALTHY_UNTIL), ("months_running.csv", TIME >= HEALTHY_UNTIL)):
        pd.concat([heading, text[rows]]).to_csv(folder / name, index_label="time", lineterminator="\n")


def _healthy(random: np.random.Generator) -> pd.DataFrame:
    """Demand sets the speed and the weather sets the air. All else follows those two, some of it slowly."""

    def wander(size: float, memory: float = 0.5) -> np.ndarray:
        return size * lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=len(TIME)))

    def cycle(place: pd.Index, peak: float, period: float) -> np.ndarray:
        return np.cos(2 * np.pi * (place.to_numpy() - peak) / period)

    def lagging(values: np.ndarray, hours: float) -> np.ndarray:
        return pd.Series(values).ewm(halflife=hours).mean().to_numpy()

    air = 11 + 9 * cycle(TIME.day_of_year, 205, 365) + 4 * cycle(TIME.hour, 16, 24) + wander(2.5, 0.98)
    load = 1 + 0.07 * cycle(TIME.hour, 13, 24) - 0.06 * (TIME.day_of_week >= 5) + wander(0.04, 0.95)
    water = 12 + 0.5 * lagging(air, 3) + wander(0.2)
    sensors = {
        "SI100": 1450 * load,
        "TI200": air,
        "II101": 20 + 42 * load**2 + wander(0.4),
        "PI103": 1.2 + 5.2 * load**2 + wander(0.04),
        "FI104": 120 * load + wander(0.8),
        "TI105": 40 + 36 * lagging(load**2, 1) + 0.7 * air + wander(0.5),
        "TI106": 22 + 29 * lagging(load, 1) + 0.6 * lagging(air, 2) + wander(0.35),
        "VI107": 2.4 * load + wander(0.05),
        "TI201": water,
        "TI204": 44 + 14 * load + 0.6 * water + wander(0.3),
    }
    return pd.DataFrame(sensors, TIME)


if __name__ == "__main__":
    write(Path(__file__).parent)
