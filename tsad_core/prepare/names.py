"""Find sensors by name, whatever their padding and case."""

from collections.abc import Iterable, Sequence

from tsad_core.errors import TsadError


def positions(wanted: Iterable[str], available: Sequence[str]) -> list[int]:
    """Where each wanted name stands among the available ones; -1 if it is absent. An exact match comes first."""
    exact = {name: at for at, name in enumerate(available)}
    names = list(wanted)
    taken = set(names)
    loose = {_plain(name): at for name, at in exact.items() if name not in taken}
    return [exact.get(name, loose.get(_plain(name), -1)) for name in names]


def require(name: str, available: Sequence[str], role: str) -> str:
    """The sensor's name as the data spells it."""
    (at,) = positions([name], available)
    if at < 0:
        raise TsadError(f"There is no sensor {name!r} for {role}. The sensors are {listed(available)}.")
    return available[at]


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _plain(name: str) -> str:
    return " ".join(str(name).split()).casefold()
