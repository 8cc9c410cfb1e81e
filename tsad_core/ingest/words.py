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
    "|pump|motor|node|run|simulationrun|series|anlage|maschine)(id|name|no|nr|number)?|id"
)
names_tag = _one_of(
    "(tag|sensor|var|variable|metric|field|parameter|signal|channel|point|item|attribute|measure)(id|name|path)?"
    "|name|key|entityid"
)
names_value = _one_of("(tag|sensor|var|measured?|metric|numeric|float)?(value|val|reading)|wert|messwert|valeur|valor")
names_unit = _one_of("(eng|engineering)?units?|uom|eu|einheit|unité|unidad")
names_description = _one_of("descriptions?|descriptor|desc|beschreibung")
names_remark = _one_of("(comment|note|remark|message|annotation|kommentar|bemerkung)s?")
names_state = _one_of(".*(state|status|mode|phase|step|stage|zustand)")
names_validity = _one_of(".*(valid|validity)")

names_label = _one_of(
    "(is|has|true)?(anomaly|anomalous|anomalie|attack|fault|faulty|failure|outlier|abnormal)"
    "(label|lable|flag|class|type|number|code|id)?|(is|class|true)?labels?|normalattack|attflag|groundtruth|ytrue|machinefailure"
)
names_class = _one_of("class|target|y")  # a label only if it holds nothing but 0 and 1
names_verdict = _one_of(".*(status|state|condition|class|health)|target|y|result")  # a label only by its words
names_changepoint = _one_of("(is)?changepoints?")
names_start = _one_of("(fault|event|attack|anomaly)?(start|begin|from|von|beginn)(time|date|timestamp|row|index)?")
names_end = _one_of("(fault|event|attack|anomaly)?(end|stop|to|until|bis|ende)(time|date|timestamp|row|index)?")

says_healthy = _one_of("normal|healthy|ok|good|benign|nominal|no(attack|fault|failure|anomaly)|false|no|n|f")
says_faulty = _one_of("attack|anomaly|anomalous|abnormal|fault|faulty|failure|broken|recovering|outlier")
says_on = _one_of("on|true|yes|running|run|started|start|open|opened|active|enabled|high|ein|an|auf|ja|wahr|marche")
says_off = _one_of("off|false|no|stopped|stop|closed|close|inactive|disabled|low|aus|zu|nein|falsch|arrêt")
says_good = _one_of("good.*|ok|valid|gut")
says_bad = _one_of("(bad|uncertain|questionable|invalid|schlecht).*")
says_total = _one_of("(grand|sub)?totals?|sum|summe|average|avg|mean|min|minimum|max|maximum|count")
says_missing = _one_of(
    r"|na|nan|nat|null|none|nil|inf|infinity|missing|unknown|undefined|value|div0|ref|num|name|nv|1(qnan|ind|inf)0*"
    r"|bad.*|err|error|invalid|.*timeout|.*no(good)?(data|value|result|sample).*|(comm|calc|scan)fail.*|scanoff"
    r"|notconnect.*|ptcreated|configure|intfshut|outofserv.*|(over|under)range|arcoffline"
)

_UNIT = re.compile(
    r"[(\[].*[)\]]|\S{0,8} ?[°%/µ²³] ?\S{0,8}|deg ?[cfk]?|-|rpm|pp[mb]|psi[ag]?|m?bar[ag]?|gpm|lpm|cfm|ph|db|min|m3"
    r"|[ckm]?m|[kmgh]?(pa|w|wh|v|va|var|a|hz|n|nm|g|l|j|b|s)|[cfkth]|percent|volts?|amps?|celsius",
    re.IGNORECASE,
)


def names_doubt(name: str) -> bool:
    """By the name as written, since "Drain_valid" ends in "invalid" once it is bare."""
    return re.search(r"(?i:questionable|not.?valid|(?<![a-z])invalid)$|Invalid$", name) is not None


def names_quality(name: str) -> bool:
    usual = re.fullmatch(".*(quality|status|qual|qualität)(code)?", bare(name)) or re.search("[_. ][qQ]$", name)
    return bool(usual) or names_validity(name) or names_doubt(name)


def is_short(name: str) -> bool:
    """Too short to be sure of: "T" may be a time or a temperature."""
    return len(bare(name)) <= 2 and name.isascii()


def is_unit(text: str) -> bool:
    return _UNIT.fullmatch(text) is not None and text not in set("abcfjknvwBGHST")


def unit_in_name(name: str) -> str | None:
    """The unit of "TI204 [°C]" or "Flow (m3/h)". Brackets may also hold an index or a remark."""
    match = re.search(r"\[([^\[\]]{1,16})\]$|\(([^()]{1,16})\)$", name)
    if not match or match.start() == 0:
        return None
    square, round_ = match.groups()
    if square:
        return None if square.isdecimal() else square.strip()
    return round_.strip() if is_unit(round_.strip()) else None
