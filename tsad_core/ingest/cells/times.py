"""Times from text, from numbers, or from several columns. They have a zone only if the file gives one."""

import re
from calendar import isleap
from datetime import date, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl

from tsad_core.errors import TsadError
from tsad_core.ingest import words
from tsad_core.ingest.cells.day_order import YEARS, is_date, parse_dates
from tsad_core.ingest.cells.half_days import with_half_days
from tsad_core.ingest.options import Choices
from tsad_core.ingest.table import as_text, codes_of, is_text, rows_with, sample

# These patterns run in both `re` and polars.
_MONTH = "[a-zäéû]{3,9}"
_DATE = (
    "[0-9]{1,4}(?:[-/._]|[.] )[0-9]{1,2}(?:[-/._]|[.] )[0-9]{1,4}|[0-9]{4}[年년] ?[0-9]{1,2}[月월] ?[0-9]{1,2}[日일]"
    "|(?:19|20)[0-9]{6}|[0-9]{4}-[01][0-9]$"
    f"|[0-9]{{1,4}}(?:st|nd|rd|th)?[-/. ]{{0,2}}{_MONTH}[-/., ]{{0,2}}[0-9]{{2,4}}"
    f"|{_MONTH}[-/. ]{{1,2}}[0-9]{{1,2}}(?:st|nd|rd|th)?[-/, ]{{1,2}}[0-9]{{2,4}}"
)
_CLOCK = (
    "(?P<hour>[0-9]{1,2})(?:[:.h]?(?P<minute>[0-9]{2})(?:[:.]?(?P<second>[0-9]{2})(?:[.,:](?P<fraction>[0-9]+))?)?)?"
    "[ \u202f\xa0]?(?:(?P<half>[ap])[.]? ?m[.]?)?"
)
_WORD = r"[^\x00-@\[-`{-~][^\x00-,/-@|-]{0,7}"  # a zone's name, or AM or PM in any language
_ZONE = f" ?(?P<zone>[a-z]+/[a-z_/]+|{_WORD})? ?" + "(?:(?P<sign>[-+])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-9]{2})?)?"
_PERIOD_END = "(?: [-–] [0-9][-0-9./ t]*:[0-9:]+)?"
_STAMP = f"(?i)^'?(?:[a-z]{{2,9}},? )??(?P<date>{_DATE})(?:(?:[t_:-]|[,.]? *(?:[-@] )?){_CLOCK}{_ZONE}{_PERIOD_END})?$"
_DAY = r"^([0-9]{1,4}[-/._ ][0-9]{1,2}[-/._ ][0-9]{1,4})[-/._ T]([0-9]{1,2})[-/._ ]([0-9]{2})"
_REWRITES = {  # rarer forms, as the usual one
    r"(?i)^((?:[a-z]+,? ){0,2} ?(?:[0-9]+ )?)([0-9]+:[0-9:.]+(?: [a-z]{2,4})?),? ([0-9./-]{4,10})$": r"\1\3 \2",
    r"^((?:19|20)[0-9]{2}) ([01]?[0-9]) ([0-3]?[0-9] [0-9])": r"\1-\2-\3",
    _DAY + "[-/._ ]([0-9]{2})": r"\1 \2:\3:\4",  # 2004.02.12.10.32.39
    _DAY + "$": r"\1 \2:\3",
    "([0-9])[h时時시] ?([0-9]{2})[m分분] ?([0-9]{2})[s秒초]": r"\1:\2:\3",
    "([0-9])[时時시] ?([0-9]{2})[分분]$": r"\1:\2",
    "(^|[0-9日일][.,]? |日)([^ -@Tt日][^ 0-9:]{1,7}) ?([0-9]{1,2}:[0-9:.]+)$": r"\1\3 \2",  # 下午 3:00
}
_IS_STAMP = re.compile(_STAMP)
_IS_CLOCK = re.compile(rf"(?i)(?=\d\d?:\d\d|\d\d?\.\d\d\.\d\d$|\d\d? ?[ap]m){_CLOCK}{_ZONE}{_PERIOD_END}")
_IS_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d([T ])\d\d:\d\d:\d\d(?:\.\d+)?")
_HALF_DAY = r"(?i)^[ap]\.?m\.?$"
_UTC = ["z", "utc", "gmt"]
MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3, "excel": 86_400e6}
_EXCEL_1970 = 25_569


def is_stamp(text: str) -> bool:
    """Whether this looks like a date, with or without a time. Bare digits are left to `number_format`."""
    match = _IS_STAMP.match(_usual_form(text))
    if not match or re.fullmatch(r"\d*[.,]?\d*|\d+-\d{1,2}-\d|\d\.\d+\.\d\d?|\d{1,3}(\.\d{1,3}){3}|\d{1,3}_.*", text):
        return False
    if re.search(r" \d\d?$", match["date"]) and match.string[match.end("date") :].startswith(":"):
        return False  # no year, but an hour
    return not re.search("[a-z]{3}", match["date"], re.IGNORECASE) or is_date(match["date"])


def is_clock(text: str) -> bool:
    return _IS_CLOCK.fullmatch(_usual_form(text)) is not None


def _usual_form(text: str) -> str:
    for pattern, form in _REWRITES.items() if len(text) > 6 else ():
        text = re.sub(pattern, form, text)
    return text


def number_format(numbers: np.ndarray, name: str) -> str | None:
    """How a column of numbers that is named like a time counts it, if it counts dates at all."""
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return None
    if all(re.fullmatch(r"(19|20)\d\d(0\d|1[012])[0-3]\d([0-2]\d([0-5]\d){0,2})?\.0", str(n)) for n in numbers[:200]):
        return "digits"
    middle = float(np.median(numbers))
    for unit in ("s", "ms", "us", "ns"):
        if 5e14 < middle * MICROSECONDS[unit] < 4e15:  # 1985 to 2096
            return unit
    step = np.median(np.abs(np.diff(numbers))) if len(numbers) > 1 else 0
    if numbers.min() > 30_000 and numbers.max() < 60_000 and (step < 1 or words.bare(name).startswith("dat")):
        return "excel"
    return None


def parse_times(columns: dict[str, pl.Series], choices: Choices) -> pd.DatetimeIndex:
    """One time for each row, or NaT, from a single column or from its parts, the largest first."""
    name, cells = next(iter(columns.items()))
    if len(columns) > 1 and words.names_millis(last := list(columns)[-1]):
        whole = parse_times({part: columns[part] for part in columns if part != last}, choices)
        millis = columns[last].cast(pl.Float64, strict=False).fill_null(0).to_numpy()
        millis = np.where(whole.microsecond > 0, 0, millis)  # the clock may show them too
        return whole + (millis.clip(0, 999) * 1000).astype("timedelta64[us]")
    if len(columns) > 1:
        cells = _joined(columns)
    form = choices.preferred("date_format")
    if cells.dtype == pl.Datetime:
        instants, zone = cells.to_numpy(), getattr(cells.dtype, "time_zone", None)
        years = instants.astype("datetime64[Y]").astype(np.int64) + 1970
        times = pd.DatetimeIndex(
            np.where((years >= YEARS.start) & (years <= YEARS.stop), instants, np.datetime64("NaT", "us"))
        )
        return times.tz_localize("UTC").tz_convert(zone) if zone else times
    if form and "%" in form:
        times = _by_format(as_text(cells), form, choices)
        if "date_format" in choices.given or times.notna().mean() > 0.5:
            choices.made["date_format"] = form
            return times
    if is_text(cells) and not any(is_stamp(cell) for cell in cells.drop_nulls().head(5).to_list()):
        numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        cells = numbers if numbers.count() * 2 > cells.count() else cells
    if not is_text(cells):
        unit = choices.firm("date_format") or number_format(cells.to_numpy(), name) or form
        if unit in MICROSECONDS:
            choices.made["date_format"] = unit
            return _from_numbers(cells.to_numpy(), unit)
    return _from_text(as_text(cells), choices)


def _joined(columns: dict[str, pl.Series]) -> pl.Series:
    texts = [as_text(part) for part in columns.values()]
    half = (
        " " + texts.pop()
        if len(texts[-1].str.extract(f"^({_WORD}|[ap]. ?m.)$").drop_nulls()) * 2 > len(texts[-1])
        else ""
    )
    if words.names_day_of_year(list(columns)[1]):
        texts[:2] = [(texts[0] + "-" + texts[1].str.zfill(3)).str.to_date("%Y-%j", strict=False).cast(pl.String)]
    elif len(texts) > 2 and texts[1].str.contains("^[0-9]{1,2}$").any():
        texts[:3] = [texts[0] + "-" + texts[1].str.zfill(2) + "-" + texts[2].str.zfill(2)]
    day, *clock = texts
    if not clock:
        return day + half
    time = padded_clock(clock[0])
    for part in clock[1:3]:
        time = time.str.zfill(2) + ":" + part.str.zfill(2)
    day = day.str.replace("[ T]00:00(:00[.0]*)?$", "")
    return (day + " " + (time + half).fill_null("")).str.strip_chars()


def holds_half_day(cells: pl.Series) -> bool:
    """Nothing but AM and PM, apart from a stray cell such as a repeated header."""
    flags = sample(cells).str.contains(_HALF_DAY).to_list() if is_text(cells) else []
    return sum(flags) > 0.9 * len(flags)


def padded_clock(cells: pl.Series) -> pl.Series:
    """A time of day kept as a number has lost its leading zeros: 500 among 235900 is 00:05:00."""
    if not cells.str.contains("^[0-9]{1,6}$").all() or not cells.count():
        return cells
    return cells.str.zfill((max(map(len, cells.drop_nulls().unique())) + 1) // 2 * 2)


def _by_format(cells: pl.Series, form: str, choices: Choices) -> pd.DatetimeIndex:
    lacks_year = bool(re.search("%[dej]", form)) and not re.search("%[YyGc]", form)
    texts, full = ("2000 " + cells, f"%Y {form}") if lacks_year else (cells, form)  # a leap year has every day
    try:
        times = pd.to_datetime(texts.to_pandas(), format=full, errors="coerce", utc="%z" in form)
    except (ValueError, re.error) as error:
        raise TsadError(f"The date_format '{form}' is not a strftime format such as %d.%m.%Y %H:%M.") from error
    if lacks_year and times.notna().any():
        years = np.cumsum(np.round(-times.ffill().diff().dt.days.fillna(0).to_numpy() / 366)).astype(int)
        years -= years.max()
        ahead = times[years == 0].max().strftime("%m%d") > f"{date.today() + timedelta(1):%m%d}"
        years += date.today().year - ahead
        while (leap := years[(times.dt.strftime("%m%d") == "0229").to_numpy()]).size and not isleap(leap[0]):
            years -= 1
        choices.notes.append(f"The times have no year, so they were taken to end in {years.max()}.")
        return _by_format(pl.Series(years).cast(pl.String) + " " + cells, full, choices)
    return pd.DatetimeIndex(times).as_unit("us")


def _from_numbers(numbers: np.ndarray, unit: str) -> pd.DatetimeIndex:
    with np.errstate(over="ignore"):
        micro = (numbers - _EXCEL_1970 * (unit == "excel")) * MICROSECONDS[unit]
    stray = (numbers <= 0) & (micro > 5e14).any()  # 0 stands for "no time", unless the clock starts there
    micro = np.where((np.abs(micro) < 7e15) & ~stray, micro, np.nan)
    if unit != "excel":
        return pd.DatetimeIndex(np.round(micro).astype("datetime64[us]"), tz="UTC")
    steps = np.abs(np.diff(micro))
    grain = 1e3 if ((steps > 0) & (steps < 0.9e6)).any() else 1e6  # a fraction of a day is never exact
    return pd.DatetimeIndex((np.round(micro / grain) * grain).astype("datetime64[us]"))


def _from_text(cells: pl.Series, choices: Choices) -> pd.DatetimeIndex:
    if len(cells) > 10_000 and (cells.approx_n_unique() or 0) * 3 < len(cells):  # type: ignore[operator]
        codes, texts = codes_of(cells.fill_null(""))
        return _from_text(pl.Series(texts), choices)[codes]
    if len(cells) and (iso := _IS_ISO.fullmatch(cells[0] or "")):
        times = cells.str.to_datetime(f"%Y-%m-%d{iso[1]}%H:%M:%S%.f", time_unit="us", strict=False, cache=False)
        years = times.to_numpy().astype("datetime64[Y]").astype(np.int64)
        if not times.has_nulls() and int(years.min()) + 1970 in YEARS and int(years.max()) + 1970 in YEARS:
            return pd.DatetimeIndex(times.to_numpy())
    if any(_usual_form(cell) != cell for cell in sample(cells).to_list()):
        for pattern, form in _REWRITES.items():
            cells = cells.str.replace(pattern, re.sub(r"\\(\d)", r"${\1}", form))
    parts = cells.str.extract_groups(_STAMP).struct.unnest()
    wall = parse_dates(parts["date"], _time_of_day(parts), choices)
    wall = pd.DatetimeIndex(wall if parts["half"].count() else with_half_days(wall, parts["zone"], choices))
    return _with_offsets(wall, parts, cells)


def _time_of_day(parts: pl.DataFrame) -> np.ndarray:
    hour, minute, second = (parts[name].cast(pl.Int64).fill_null(0).to_numpy() for name in ("hour", "minute", "second"))
    if parts["half"].count():
        hour = np.where(
            parts["half"].is_null().to_numpy() | (hour > 12),
            hour,
            hour % 12 + 12 * rows_with(parts["half"], ["p", "P"]),
        )
    total = ((hour * 60 + minute) * 60 + second) * 10**6
    if parts["fraction"].count():
        total += parts["fraction"].str.slice(0, 6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0).to_numpy()
    return np.where(
        (hour <= 24) & (minute < 60) & (second <= 60), total.astype("timedelta64[us]"), np.timedelta64("NaT", "us")
    )


def _with_offsets(wall: pd.DatetimeIndex, parts: pl.DataFrame, cells: pl.Series) -> pd.DatetimeIndex:
    """Keep a single offset, and bring several to UTC. Names such as CST mean different things in different lands."""
    if not parts["sign"].count() and not parts["zone"].count():
        return wall
    size = pl.col("hours").cast(pl.Int64) * 60 + pl.col("minutes").cast(pl.Int64).fill_null(0)
    offset = pl.when(size < 24 * 60).then(size * (1 - 2 * (pl.col("sign") == "-").cast(pl.Int64)))
    in_utc = pl.when(pl.col("zone").str.to_lowercase().is_in(_UTC)).then(0)
    minutes = parts.select(offset.fill_null(in_utc).cast(pl.Float64)).to_series().to_numpy()
    dated = wall.notna()
    found, lacking = np.unique(minutes[dated & ~np.isnan(minutes)]), dated & np.isnan(minutes)
    if not len(found) or (lacking.any() and not parts["sign"].count()):
        return wall
    if len(found) > 2 and len(np.unique((wall.hour * 60 + wall.minute + minutes)[dated] % (24 * 60))) == 1:
        return wall  # periods such as 10:00-11:00, whose end looks like an offset
    if lacking.any():
        raise TsadError(
            f"Some times have an offset from UTC, but '{cells[int(lacking.argmax())]}' has none. "
            "Export all of them in one way."
        )
    instants = (wall - (minutes * 60e6).astype("timedelta64[us]")).tz_localize("UTC")
    return instants.tz_convert(timezone(timedelta(minutes=found[0]))) if len(found) == 1 else instants
