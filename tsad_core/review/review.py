"""All the verdicts on one recording."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from tsad_core import exports
from tsad_core.compute.streaks import cover, streak_bounds
from tsad_core.dataset import Dataset
from tsad_core.engine.scored import ScoredData
from tsad_core.prepare.timeline import run_starts
from tsad_core.review.judgement import Judge, Judgement, RowSpan
from tsad_core.review.verdict import FAULTY, VERDICTS, Key, Verdict


@dataclass(frozen=True)
class Review:
    """Verdicts on one recording. Where two overlap, the later holds. It never changes: each edit gives a copy.

    Example:
        review = Review().adding([Verdict("2025-03-25 03:10", "2025-03-25 08:45", "fault", "blocked cooler")])
        review.events(result)
    """

    verdicts: tuple[Verdict, ...] = ()

    def __len__(self) -> int:
        return len(self.verdicts)

    def adding(self, verdicts: Iterable[Verdict]) -> Self:
        """With these verdicts, each in place of an earlier one on the very same span."""
        added = {verdict.key: verdict for verdict in verdicts}
        return replace(self, verdicts=(*(old for old in self.verdicts if old.key not in added), *added.values()))

    def merging(self, data: Dataset, verdicts: Iterable[Verdict]) -> Self:
        """With these verdicts, and nothing lost: each goes beneath the shorter ones that it overlaps.

        One on the very span of an earlier verdict changes that, but not where its own kind or note is blank.
        """
        given = {verdict.key: verdict for verdict in verdicts}
        kept = [_updated(old, given.pop(old.key)) if old.key in given else old for old in self.verdicts]
        holders, lengths = self._holders(data), np.diff(self.bounds(data)).ravel()
        ranks = [float(at) for at in range(len(kept))]
        for start, stop in Review(tuple(given.values())).bounds(data).tolist():
            met = np.unique(holders[start:stop][holders[start:stop] >= 0])
            last_longer = met[lengths[met] >= stop - start].max(initial=-1)
            ranks.append(met[met > last_longer].min(initial=len(kept)) - 0.5)
        merged = [*kept, *given.values()]
        return replace(self, verdicts=tuple(merged[at] for at in np.argsort(ranks, kind="stable")))

    def judging(self, data: Dataset, start: int, stop: int, verdict: str, note: str = "", missed: bool = False) -> Self:
        """With a verdict on the row positions from `start` to before `stop`."""
        return self.merging(data, [Verdict.on_rows(data, start, stop, verdict, note, missed)])

    def editing(
        self, result: ScoredData, aims: Iterable[RowSpan | Verdict], verdict: str | None = None, note: str | None = None
    ) -> Self:
        """Set the kind or the note of some verdicts, or of the own verdicts of some rows. Nothing else changes.

        Rows without a verdict of their own get one. A verdict with neither kind nor note is dropped.
        """
        data, judge, alarm = result.data, self._judge(result), result.alarm.to_numpy()
        stored: dict[Key, Verdict | None] = {old.key: old for old in self.verdicts}
        added = []
        for aim in aims:
            own = stored.get(aim.key) if isinstance(aim, Verdict) else judge(*aim).own
            kind = getattr(own, "verdict", "") if verdict is None else verdict
            text = getattr(own, "note", "") if note is None else note.strip()
            start, stop = Review((aim,)).bounds(data)[0] if isinstance(aim, Verdict) else aim
            missed = own.missed if own and verdict is None else kind in FAULTY and not alarm[start:stop].any()
            if own:
                stored[own.key] = replace(own, verdict=kind, note=text, missed=missed) if kind or text else None
            elif kind or text:
                added.append(Verdict.on_rows(data, start, stop, kind, text, missed))
        return replace(self, verdicts=tuple(filter(None, stored.values()))).merging(data, added)

    def bounds(self, data: Dataset) -> np.ndarray:
        """Each verdict's start and exclusive stop in the rows of `data`; the two are equal if it has none there."""
        runs = {"": slice(0, len(data))}
        if data.runs is not None and data.has_time and self.verdicts:
            starts = np.flatnonzero(run_starts(data)).tolist()
            stops = [*starts[1:], len(data)]
            runs = {str(data.runs.iloc[start]): slice(start, stop) for start, stop in zip(starts, stops, strict=True)}
            runs |= {"": slice(0, len(data))} if data.frame.index.is_monotonic_increasing else {}
        found = [verdict.bounds(data, runs.get(verdict.run, runs.get("", slice(0, 0)))) for verdict in self.verdicts]
        return np.array(found, int).reshape(-1, 2)

    def outside(self, data: Dataset) -> int:
        """How many verdicts touch none of its rows."""
        spans = zip(self.verdicts, self.bounds(data).tolist(), strict=True)
        return sum(start >= stop and not verdict.sensor for verdict, (start, stop) in spans)

    def rows(self, data: Dataset, *kinds: str) -> np.ndarray:
        """Flags for the rows on which one of these kinds of verdict holds."""
        return np.array([*(verdict.verdict in kinds for verdict in self.verdicts), False])[self._holders(data)]

    def labels(self, data: Dataset) -> pd.Series | None:
        """The data's own labels, overruled by the verdicts; None if neither says anything.

        An alarm starts a little after its fault. So where verdicts deny most of a labelled fault, the rest is unknown.
        """
        settled = self.rows(data, *VERDICTS.keys() - {"unsure"})
        if not settled.any():
            return data.labels
        holders = self._holders(data)
        judged = np.array([VERDICTS[one.verdict or "unsure"].label for one in self.verdicts], float)[holders]
        own = np.full(len(data), np.nan) if data.labels is None else data.labels.to_numpy()
        faults, denied = streak_bounds(own == 1), np.r_[0, np.cumsum(settled & (judged != 1))]
        overruled = cover(faults[(2 * np.diff(denied[faults]) > np.diff(faults)).ravel()], len(data))
        labels = np.select([settled, overruled & (holders < 0)], [judged, np.nan], own)
        return pd.Series(labels, data.frame.index, name="label")

    def judgements(self, result: ScoredData, spans: Iterable[RowSpan] | None = None) -> list[Judgement]:
        """What the verdicts say of each (start, stop) of rows; by default, of each event."""
        judge = self._judge(result)
        return [judge(start, stop) for start, stop in (judge.events.tolist() if spans is None else spans)]

    def events(self, result: ScoredData) -> pd.DataFrame:
        """`result.events`, with each one's `verdict` and `note`. The verdict may be empty, or "partly judged"."""
        found = self.judgements(result)
        verdicts, notes = ([getattr(one, field) for one in found] for field in ("name", "note"))
        return result.events.assign(verdict=pd.array(verdicts, dtype="str"), note=pd.array(notes, dtype="str"))

    def without_alarm(self, result: ScoredData) -> list[tuple[Verdict, int, int]]:
        """The verdicts that no event touches, such as those on missed events, each with its start and stop."""
        judge = self._judge(result)
        return [
            (verdict, start, stop)
            for verdict, (start, stop) in zip(self.verdicts, judge.bounds.tolist(), strict=True)
            if verdict.verdict and start < stop and not judge.events_met(start, stop)
        ]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.state(), columns=[field.name for field in fields(Verdict)])

    def save(self, path: str | Path) -> None:
        exports.write_table(path, self.to_frame())

    def state(self) -> list[dict[str, Any]]:
        return [dict(vars(verdict)) for verdict in self.verdicts]

    @classmethod
    def from_state(cls, state: list[dict[str, Any]]) -> Self:
        return cls(tuple(Verdict(**verdict) for verdict in state))

    def _judge(self, result: ScoredData) -> Judge:
        return Judge(result, self.verdicts, self.bounds(result.data), self._holders(result.data))

    def _holders(self, data: Dataset) -> np.ndarray:
        """For each row, the position of the verdict that holds there; -1 for none."""
        if data not in self._held:
            holders = np.full(len(data), -1, np.int32)
            for at, (start, stop) in enumerate(self.bounds(data).tolist()):
                if self.verdicts[at].verdict:
                    holders[start:stop] = at
            self._held[data] = holders
        return self._held[data]

    @cached_property
    def _held(self) -> WeakKeyDictionary[Dataset, np.ndarray]:
        return WeakKeyDictionary()


def _updated(old: Verdict, new: Verdict) -> Verdict:
    return replace(new if new.verdict else old, note=new.note or old.note)
