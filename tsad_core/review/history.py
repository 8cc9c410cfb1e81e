"""A review with every change that led to it, each of which can be undone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

from tsad_core.dataset import Dataset
from tsad_core.errors import TsadError
from tsad_core.review.review import Review
from tsad_core.review.verdict import Key, Verdict

_CHANGED_SINCE = "That verdict has been changed again since. Undo the later change first."


@dataclass(frozen=True)
class Edit:
    """What became of one verdict. None stands for its absence."""

    before: Verdict | None
    after: Verdict | None
    position: int  # among the verdicts before, which decides what holds where they overlap

    @property
    def verdict(self) -> Verdict:
        return next(one for one in (self.after, self.before) if one)

    def reverted(self, current: Verdict | None) -> Verdict | None:
        """`current` with the fields that this edit changed put back, and the rest as they are."""
        before, after, now = (_fields(one) for one in (self.before, self.after, current))
        changed = {name: value for name, value in before.items() if value != after[name]}
        if any(now[name] != after[name] for name in changed.keys() - {"missed"}):
            raise TsadError(_CHANGED_SINCE)
        fields = now | changed
        return replace(self.verdict, **fields) if fields["verdict"] or fields["note"] else None


@dataclass(frozen=True)
class Change:
    time: str  # ISO, with its offset
    edits: tuple[Edit, ...]
    undoes: int | None = None  # the position of an earlier change

    def touches(self, data: Dataset, start: int, stop: int) -> bool:
        first, after = Review(tuple(edit.verdict for edit in self.edits)).bounds(data).T
        return bool(((first < stop) & (after > start)).any())


@dataclass(frozen=True)
class History:
    review: Review
    changes: tuple[Change, ...] = ()  # oldest first

    def changing(self, how: Callable[[Review], Review], time: str, undoes: int | None = None) -> Self:
        review = how(self.review)
        old, new = ({one.key: one for one in given.verdicts} for given in (self.review, review))
        pairs = ((old.get(key), new.get(key)) for key in old | new)
        edits = tuple(Edit(before, after, at) for at, (before, after) in enumerate(pairs) if before != after)
        changes = (*self.changes, Change(time, edits, undoes)) if edits else self.changes
        return replace(self, review=review, changes=changes)

    def undoing(self, number: int, time: str) -> Self:
        """With one change taken back, as a change of its own."""
        if number in self.undone or number >= len(self.changes):
            raise TsadError("That change has been undone already.")
        stored: dict[Key, Verdict | None] = {one.key: one for one in self.review.verdicts}
        order = list(stored)
        for edit in self.changes[number].edits:
            if (key := edit.verdict.key) not in stored:
                order.insert(edit.position, key)
            stored[key] = edit.reverted(stored.get(key))
        return self.changing(lambda _: Review(tuple(filter(None, map(stored.get, order)))), time, number)

    @property
    def undone(self) -> set[int]:
        """The positions of the changes that stand undone."""
        undone: set[int] = set()
        for number, change in reversed(list(enumerate(self.changes))):
            if change.undoes is not None and number not in undone:
                undone.add(change.undoes)
        return undone

    def state(self) -> dict[str, Any]:
        def plain(edit: Edit) -> list[Any]:
            return [edit.before and vars(edit.before), edit.after and vars(edit.after), edit.position]

        changes = [vars(change) | {"edits": list(map(plain, change.edits))} for change in self.changes]
        return {"verdicts": self.review.state(), "changes": changes}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        def edit(before: Any, after: Any, position: int) -> Edit:
            return Edit(before and Verdict(**before), after and Verdict(**after), position)

        changes = (Change(**one | {"edits": tuple(edit(*parts) for parts in one["edits"])}) for one in state["changes"])
        return cls(Review.from_state(state["verdicts"]), tuple(changes))


def _fields(verdict: Verdict | None) -> dict[str, Any]:
    return {name: getattr(verdict, name, blank) for name, blank in (("verdict", ""), ("note", ""), ("missed", False))}
