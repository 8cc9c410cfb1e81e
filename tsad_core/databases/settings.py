"""What a [sources.NAME] table says, and how its secrets are kept out of messages."""

import os
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, get_origin
from urllib.parse import parse_qsl, quote, unquote

from tsad_core.errors import TsadError
from tsad_core.ingest import checked
from tsad_core.prepare.timeline import nanoseconds

_WORD = re.compile(r"[^\W_]+")
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SQL_KEYS, _PROMETHEUS_KEYS = {"table", "schema", "time", "value", "quality"}, {"metric", "step", "token"}


@dataclass(frozen=True, repr=False)
class Settings:
    """The keys are explained in docs/databases.md."""

    name: str
    folder: Path  # that a relative path starts from
    url: str
    table: str = ""
    schema: str = ""
    time: str = "time"
    tag: str = ""
    value: str = ""
    quality: str = ""
    id: str = ""
    where: dict[str, Any] = field(default_factory=dict)
    time_zone: str = ""
    on_change: list[str] = field(default_factory=list)
    wait: str = "0s"
    timeout: str = "30s"
    metric: str = ""
    step: str = "1min"
    token: str = ""

    @classmethod
    def parse(cls, name: str, folder: Path, keys: Any) -> Self:
        kinds: dict[str, Any] = {item.name: get_origin(item.type) or item.type for item in fields(cls)[2:]}
        if not isinstance(keys, dict) or "url" not in keys:
            raise TsadError("It needs a url.")
        for key, value in keys.items():
            if key not in kinds:
                raise TsadError(f"There is no key '{key}'. Choose from: {', '.join(kinds)}.")
            if not isinstance(value, kinds[key]):
                shape = {str: "text in quotes", list: 'a list such as ["valve"]', dict: 'like {site = "north"}'}
                raise TsadError(f"Its {key} must be {shape[kinds[key]]}.")
        if keys.keys() & _SQL_KEYS and keys.keys() & _PROMETHEUS_KEYS:
            raise TsadError(f"{min(keys.keys() & _PROMETHEUS_KEYS)} is for Prometheus, and it has keys for SQL too.")
        settings = cls(name, folder, **keys)
        checked({"time_zone": settings.time_zone or None})
        settings.microseconds("wait")
        if min(settings.microseconds("timeout"), settings.microseconds("step")) < 1000:
            raise TsadError("Its timeout and step must be at least 1ms.")
        return settings

    def microseconds(self, key: str) -> int:
        return nanoseconds(getattr(self, key), key) // 1000

    @property
    def seconds_allowed(self) -> float:
        return self.microseconds("timeout") / 1e6

    def without_secrets(self, text: str) -> str:
        """A driver's message may quote any part of the address, and escape its signs in its own way."""
        url = with_environment(self.url)
        password = re.match(r"[^/]*//[^:/]*:(?:(.*)@|(?!\d+\b)([^/]*))", url)  # without an @, it would pass for a port
        secrets = [with_environment(self.token), unquote(password[1] or password[2] or "") if password else ""]
        secrets += [value for _, value in parse_qsl(url.partition("?")[2])]
        words = {word for secret in secrets for word in _WORD.findall(f"{secret} {quote(secret, safe='')}")}
        return _WORD.sub(lambda word: "***" if word[0] in words else word[0], text.replace(url, "***"))


def with_environment(text: str) -> str:
    """Each ${NAME} replaced by that environment variable. One in a URL's user or password is escaped as need be."""

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise TsadError(f"The environment variable {variable[1]} is not set.")
        signs_in = "://" in text[: variable.start()] and re.match(r"[^/?]*@", text[variable.end() :])
        return quote(os.environ[variable[1]], safe="") if signs_in else os.environ[variable[1]]

    return _VARIABLE.sub(value, text)
