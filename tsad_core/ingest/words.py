"""What the names of columns and the words in cells usually mean."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache


@lru_cache(maxsize=2**15)
def bare(name: str) -> str:
    """A name without case, punctuation or a bracketed remark: "Time_Stamp (UTC)" gives "timestamp"."""
    return re.sub(r"(?<=.)[(\[].*|[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def _one_of(pattern: str) -> Callable[[str], bool]:
    compiled = re.compile(pattern)
    return lambda text: compiled.fullmatch(bare(text)) is not None


names_time = _one_of(
    "(utc|local|unix|epoch|event|sample|log|record|measurement|elapsed|date)?"
    "(time|timestamp|date|ts|t|dt|ds|epoch|zeit|zeitstempel|datum|uhrzeit|fecha|hora|heure|horodatage|tijd"
    "|时间|日期|время|дата)(utc|local|unix|epoch|s|ms|us|ns|sec|seconds|millis|min|string)?"
    "|.*timestamp.*|tstamp|xvalue|(created|recorded|measured)at"
)
names_hour = _one_of("hour(ending)?|hhmm|stunde|hora|heure")
names_millis = _one_of("millis|milliseconds?|millitm|msecs?")
names_day_of_year = _one_of("doy|dayofyear|julianday")
names_counter = _one_of(
    r"(row|record|rec|line|sample|scan|seq|sequence)?(no|nr|num|number|id|index)?|idx|n|i|unnamed\d*|indexlevel\d"
)
names_machine = _one_of(
    "(asset|machine|device|equipment|unit|engine|host|instance|server|turbine|station|site|serial|entity|vehicle"
    "|pump|motor|node|(simulation|test)?run|series|anlage|maschine)(id|name|no|nr|number)?|id"
)
names_tag = _one_of(
    "(tag|sensor|var|variable|metric|field|parameter|signal|channel|point|item|attribute|measure|series)(id|name|path|index)?"
    "|name|key|entityid|nodeid"
)
names_value = _one_of(
    "(tag|sensor|var|measured?|metric|num(eric)?|float|double|real|int(eger)?|long|bool(ean)?|str(ing)?|text)?"
    "(value|val|reading)|wert|messwert|valeur|valor"
)
names_unit = _one_of("(eng|engineering)?units?|uom|eu|einheit|unité|unidad")
names_description = _one_of("descriptions?|descriptor|desc|beschreibung")
names_remark = _one_of("(comment|note|remark|message|annotation|kommentar|bemerkung)s?")
names_state = _one_of(".*(state|status|mode|phase|step|stage|zustand)")
names_status = _one_of(".*(status|flag)(code)?")
names_validity = _one_of(".*(valid|validity|good)")


names_label = _one_of(
    "(is|has|true|normal|machine)?(anomaly|anomalous|anomalie|attack|fault|faulty|failure|outlier|abnormal)"
    "(lab(el|le)|flag|class|type|number|code|id)?|(is|class|true)?labels?|attflag|groundtruth|ytrue"
)
names_class = _one_of("class|target|y")  # a label if it holds nothing but 0 and 1
names_changepoint = _one_of("(is)?changepoints?")
names_start = _one_of("(fault|event|attack|anomaly)?(start|begin|from|von|beginn)(time|date|timestamp|row|index)?")
names_end = _one_of("(fault|event|attack|anomaly)?(end|stop|to|until|bis|ende)(time|date|timestamp|row|index)?")

says_healthy = _one_of("normal|healthy|ok|good|benign|nominal|no(attack|fault|failure|anomaly)|false|no|n|f")
says_faulty = _one_of("attack|anomaly|anomalous|abnormal|fault|faulty|failure|broken|recovering|outlier")
says_on = _one_of("on|true|yes|running|run|started|start|open|opened|active|enabled|high|ein|an|auf|ja|wahr|marche")
says_off = _one_of("off|false|no|stopped|stop|closed|close|inactive|disabled|low|aus|zu|nein|falsch|arrêt")
says_good = _one_of("good.*|ok|valid|gut|gültig|bon(ne)?|buen[ao]|хорошее|好")
says_steady = _one_of(
    "auto(matic|matik)?|manual|hand|remote|local|ready|bereit|idle|standby|online|clear|noalarm|正常|норма"
)
says_error = _one_of("err|error")  # among numbers, no reading; among states, one of them
says_over = _one_of("(over|above|high)(range|flow|load|scale|limit)|over|ovr|ol|überlauf|(range|scale)over")
says_under = _one_of("(under|below|low)(range|flow|scale|limit)|under|udr|unterlauf|(range|scale)under")
says_total = _one_of("(grand|sub)?totals?|sum|summe|average|avg|mean|min|minimum|max|maximum|count")
_says_missing = _one_of(
    r"|na|nan|nat|null|none|nil|inf|infinity|missing|unknown|undefined|value|div0|ref|num|name|nv|1(qnan|ind|inf)0*"
    r"|bad.*|err|error|invalid|.*timeout|.*no(good)?(data|value|result|sample).*|(comm|calc|scan)fail.*|scanoff"
    r"|notconnect.*|ptcreated|configure|intfshut|outofserv.*|arcoffline"
)

QUALITY = re.compile(
    r"(?i)(quality|qual|qualit[äée]t?|calidad|güte|качество|质量|integrity|status|flag|valid|validity|is.?good)"
    r"[ _]?(code|detail|flag)?[)\]]?( \(\d+\))?$|(?:^|[_. ])qc?( \(\d+\))?$|^(quality|qc)[_.:]"
)
_CALENDAR = {
    "year|jahr|année|año": 2200,
    "month(name|ofyear)?|monat|mois|mes": 12,
    "day(ofmonth)?|jour|día": 31,
    "dayofyear|doy|julianday": 366,
    "week(day|dayname)|dayofweek|dayname|wochentag": 7,
    "(is)?(weekend|workday)": 1,
    "(iso|calendar)?week(ofyear)?|woche": 53,
    "quarter|quartal": 4,
    "hour(ofday)?|stunde": 24,
    "minute|second|sekunde": 60,
}
_UNIT = re.compile(
    r"[(\[].*[)\]]|\S{0,8} ?[°%/µ²³] ?\S{0,8}|deg ?[cfk]?|-|rpm|pp[mb]|psi[ag]?|m?bar[ag]?|gpm|lpm|cfm|ph|db|min|m3"
    r"|[ckm]?m|[kmgh]?(pa|w|wh|v|va|var|a|hz|n|nm|g|l|j|b|s)|[cfkth]|percent|volts?|amps?|celsius",
    re.IGNORECASE,
)


def names_doubt(name: str) -> bool:
    """By the name as written, since "Drain_valid" ends in "invalid" once it is bare."""
    return re.search(r"(?i:questionable|not.?valid|(?<![a-z])invalid)$|Invalid$", name) is not None


def names_quality(name: str) -> bool:
    return QUALITY.search(name) is not None or names_doubt(name)


def names_verdict(name: str) -> bool:
    """On the machine as a whole, and so a label if its words fit. "Lube status" is a sensor."""
    found = re.fullmatch("(.*?)(status|state|condition|class|health)+|target|y|result", bare(name))
    return found is not None and (found[1] in (None, "", "system", "process", "plant") or names_machine(found[1]))


def says_missing(word: str) -> bool:
    return _says_missing(word) or re.fullmatch(r"#[^\W\d]+[!?]", word) is not None  # a spreadsheet's error


def says_bad(word: str) -> bool:
    return bool(re.match("bad|uncertain|questionable|doubtful|suspect|schlecht|ungültig", bare(word))) or says_missing(
        word
    )


def calendar_range(name: str) -> int | None:
    """The highest value of the part of a date or time that has this name."""
    return next(
        (highest for names, highest in _CALENDAR.items() if re.fullmatch(f"({names})(num|number|no|nr)?", bare(name))),
        None,
    )


def is_short(name: str) -> bool:
    """Too short to be sure of: "T" may be a time or a temperature."""
    return len(bare(name)) <= 2 and name.isascii()


def is_unit(text: str) -> bool:
    return _UNIT.fullmatch(text) is not None and text not in set("abcfjknvwBGHST")


@lru_cache(maxsize=2**15)
def unit_in_name(name: str) -> str | None:
    """The unit of "TI204 [°C]" or "Flow (m3/h)". Brackets may also hold an index or a remark."""
    match = re.search(r"\[([^\[\]]{1,16})\]$|\(([^()]{1,16})\)$", name)
    if not match or match.start() == 0:
        return None
    square, round_ = match.groups()
    if square:
        return None if square.isdecimal() else square.strip()
    return round_.strip() if is_unit(round_.strip()) else None
