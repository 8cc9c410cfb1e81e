"""What to do with a file's IDs: keep one machine, take each as a run, or ask."""

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.options import NONE, Choices, Question, listed

_MOST_BUTTONS = 12


class Machines:
    def __init__(self, choices: Choices, in_pieces: bool) -> None:
        self._choices = choices
        self._in_pieces = in_pieces  # the wanted machine may then be absent from any one piece
        self._only_id: str | None = None

    def chosen(self, column: str, ids: list[str], sensors: list[str]) -> str | None:
        """The one ID to keep, or None for all of them. Beside a single value, the IDs may also be its tags."""
        given, machine = self._choices.given, self._choices.preferred("machine")
        if machine and ("machine" in given or not given.get("runs")):
            if machine in ids or self._in_pieces:
                return self._choices.made.setdefault("machine", machine)
            if "machine" in given:
                raise TsadError(f"Column '{column}' has no '{machine}'. Set machine to one of {listed(ids, 12)}.")
        if self._choices.preferred("runs"):
            self._choices.made["runs"] = True
            return None
        ids = list(dict.fromkeys([*filter(None, [self._only_id]), *ids]))
        if len(ids) > 1:
            answers = {f"Only {name}": {"id": column, "machine": name} for name in ids[:_MOST_BUTTONS]}
            if len(values := [name for name in sensors if words.names_value(name)] or sensors) == 1:
                answers["They are sensors of one machine"] = {"tag": column, "value": values[0]}
            raise Question(
                f"Column '{column}' names {len(ids):,} machines or runs ({listed(ids)}). Set machine to one of them, "
                "set runs to true to take each as a separate run, or set id to none if it is not an ID.",
                "machine",
                answers | {"All, as separate runs": {"id": column, "runs": True}, "It is not an ID": {"id": NONE}},
            )
        self._only_id = next(iter(ids), None)
        return None
