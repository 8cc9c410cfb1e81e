"""Prometheus, and whatever else speaks its HTTP API, through range queries."""

import json
import re
import time
from itertools import count
from typing import Any

import numpy as np
import polars as pl
import requests

from tsad_core.databases.backend import TAG, TIME, VALUE, Backend, Selection
from tsad_core.databases.settings import with_environment
from tsad_core.errors import TsadError

MOST_POINTS = 11_000  # of a series in one query: the server's fixed limit
_DAY = 86_400 * 10**6
_SCRAPE_SECONDS = 10  # a sample is dated at its scrape's start, and this is the default timeout for its end
_SCHEMA: dict[str, Any] = {TIME: pl.Datetime("us", "UTC"), TAG: pl.String, VALUE: pl.Float64}


class Prometheus(Backend):
    """A series' tag is its `tag` label, or else its name with the labels that the settings leave open."""

    def has_zone(self) -> bool:
        return True

    def tags(self, machine: str | None) -> list[str]:
        series = self._request("series", {"match[]": self._selector(Selection(None, machine))})
        return sorted(set(map(self._tag, series)))

    def machines(self) -> list[str]:
        return sorted(self._values(self.settings.id, Selection()))

    def first(self, selection: Selection, start: int | None) -> int | None:
        if start is None:  # there is no query for it, but the index knows whether a series existed by a given time
            starts = (max(0, _settled() - _DAY * 2**doublings) for doublings in count())
            return next(at for at in starts if not (at and self._values("__name__", selection, end=at / 1e6)))
        return start if start < _settled() else None

    def last(self, selection: Selection, stop: int) -> int | None:
        return min(stop, _settled()) - 1

    def rows(self, selection: Selection, start: int, stop: int) -> pl.DataFrame:
        """A point is the last sample of its own step. A bare selector would repeat a dead series for 5 minutes."""
        step = self.settings.microseconds("step") // 1000 * 1000
        points = range(-(-start // step) * step, min(stop, _settled()), step)
        query = {"query": f"last_over_time({self._selector(selection)}[{step // 1000}ms])", "step": f"{step // 1000}ms"}
        frames = [pl.DataFrame(schema=_SCHEMA)]
        for page in (points[at : at + MOST_POINTS] for at in range(0, len(points), MOST_POINTS)):
            for series in self._request("query_range", query | {"start": page[0] / 1e6, "end": page[-1] / 1e6})[
                "result"
            ]:
                tag = self._tag(series["metric"])
                if "values" in series and (selection.tags is None or tag in selection.tags):  # a histogram has none
                    seconds, values = np.array(series["values"], float).T
                    times = pl.Series(np.round(seconds * 1000).astype(np.int64) * 1000).cast(_SCHEMA[TIME])
                    frames.append(pl.select(times.alias(TIME), pl.lit(tag).alias(TAG), pl.Series(VALUE, values)))
        return pl.concat(frames).with_columns(pl.when(pl.col(VALUE).is_finite()).then(VALUE))

    def close(self) -> None:
        """Each request has a connection of its own."""

    def _values(self, label: str, selection: Selection, **period: float) -> list[str]:
        fields = {"match[]": self._selector(selection), "start": 0, **period}
        return self._request(f"label/{label}/values", fields, "GET") or []

    def _selector(self, selection: Selection) -> str:
        """PromQL has no parameters, so each value goes in as an escaped string."""
        settings = self.settings
        names = selection.tags and {tag if settings.tag else tag.partition("{")[0] for tag in selection.tags}
        fixed = {"__name__": settings.metric or None, settings.id: selection.machine} | settings.where
        wanted = [(label, value if isinstance(value, list) else [value]) for label, value in fixed.items() if value]
        patterns = [(label, "|".join(re.escape(str(value)) for value in values)) for label, values in wanted]
        patterns.append((settings.tag or "__name__", "|".join(map(re.escape, sorted(names))) if names else ".+"))
        return "{" + ",".join(f"{label}=~{json.dumps(text, ensure_ascii=False)}" for label, text in patterns) + "}"

    def _tag(self, labels: dict[str, str]) -> str:
        if self.settings.tag:
            return labels[self.settings.tag]
        fixed = {
            "__name__",
            self.settings.id,
            *(name for name, v in self.settings.where.items() if type(v) is not list),
        }
        others = ",".join(f'{label}="{labels[label]}"' for label in sorted(labels.keys() - fixed))
        return labels["__name__"] + (f"{{{others}}}" if others else "")

    def _request(self, endpoint: str, fields: dict[str, Any], method: str = "POST") -> Any:
        settings = self.settings

        def request() -> Any:
            headers = {"Authorization": f"Bearer {with_environment(settings.token)}"} if settings.token else {}
            sent: dict[str, Any] = {
                "data" if method == "POST" else "params": fields | {"timeout": settings.seconds_allowed}
            }
            url = f"{with_environment(settings.url).rstrip('/')}/api/v1/{endpoint}"
            try:
                response = requests.request(method, url, headers=headers, timeout=settings.seconds_allowed + 1, **sent)
                answer = response.json()
            except requests.JSONDecodeError:
                raise TsadError(
                    f"it answered {response.status_code} {response.reason}, and not as Prometheus"
                ) from None
            except requests.exceptions.SSLError:
                raise TsadError("its certificate is not trusted. Set REQUESTS_CA_BUNDLE to its authority's") from None
            except requests.ConnectionError:
                raise TsadError("nothing answers at its address") from None
            if answer.get("status") != "success":
                raise TsadError(answer.get("error") or f"it answered {response.status_code} {response.reason}")
            if answer.get("warnings"):  # such as a remote store that is down
                raise TsadError(f"its answer may be incomplete: {answer['warnings'][0]}")
            return answer["data"]

        return self._ask(request)


def _settled() -> int:
    return round((time.time() - _SCRAPE_SECONDS) * 1e6)
