"""Settings declare their range and help once; the form, the command line and the docs read them from here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar, Self

from tsad_core.errors import TsadError

_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Setting:
    default: bool | int | float | str
    help: str
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if isinstance(self.default, bool):
            return "true or false"
        kind = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{kind} from {self.low:,.12g} to {self.high:,.12g}"

    def parse(self, value: Any) -> Any:
        """The value in this setting's type, or None if it is not allowed. Text is taken as typed at a prompt."""
        if self.choices:
            return value if isinstance(value, str) and value in self.choices else None
        if isinstance(self.default, bool):
            return _TRUTHS.get(str(value).lower())
        if isinstance(value, bool) or not isinstance(value, str | Real):
            return None
        try:
            number = float(value)
        except ValueError, OverflowError:
            return None
        whole = isinstance(self.default, int)
        if not self.low <= number <= self.high or (whole and not number.is_integer()):
            return None
        return int(number) if whole else number


SEED = Setting(0, "The same seed gives the same model.", low=0, high=2**32 - 1)


def checked_seed(seed: Any) -> int:
    if (parsed := SEED.parse(seed)) is None:
        raise TsadError(f"seed must be {SEED.allowed}, not {seed!r}.")
    return parsed


def setting(default: bool | int | float | str, help: str, **limits: Any) -> Any:
    """Declare a field of a Settings class, with `low` and `high` or with `choices`."""
    return field(default=default, metadata={"setting": Setting(default, help, **limits)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    @classmethod
    def declared(cls) -> dict[str, Setting]:
        return {item.name: item.metadata["setting"] for item in fields(cls)}

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Self:
        """Check users' settings. `preset` names a group of them, which the others override."""
        values, declared = dict(given), cls.declared()
        if (preset := values.pop("preset", None)) is not None:
            if str(preset) not in cls.presets:
                raise TsadError(
                    f"This model has no preset {preset!r}. Its presets: {', '.join(cls.presets) or 'none'}."
                )
            values = {**cls.presets[preset], **values}
        for name, value in values.items():
            if name not in declared:
                raise TsadError(f"This model has no setting {name!r}. Its settings: {', '.join(declared)}.")
            values[name] = declared[name].parse(value)
            if values[name] is None:
                raise TsadError(f"{name} must be {declared[name].allowed}, not {value!r}.")
        return cls(**values)


@dataclass(frozen=True, kw_only=True)
class DetectorSettings(Settings):
    """What every detector has. The monitor reads `calibration`; a detector never sees a threshold."""

    calibration: str = setting(
        "tail",
        "How held-out healthy scores set the threshold: from their tail, ignoring a few hidden faults, "
        "or at their maximum, with no delays.",
        choices=("tail", "maximum"),
    )
