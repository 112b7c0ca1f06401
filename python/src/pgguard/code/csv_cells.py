"""What one cell's text can mean: a number or a date, each in every reading that fits."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

# Missing among numbers and dates. Among text they are values: NA is also Namibia.
MISSING = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "--", "–", "—", "?", "."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#n/d", "#valor!", "#núm!", "#nome?"}
)

_CURRENCY = (
    r"(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|USD|BRL|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
    r"|(?i:r\$|reais|d[oó]lares|dollars|euros)"
)
# Only a currency that is written in one way throughout the world says what the decimal mark is.
MARK_OF_CURRENCY = {",": re.compile(r"R\$|BRL|reais", re.I), ".": re.compile(r"(?<![Rr])\$|USD|[Dd]ollars|£|GBP")}
_NUMBER = re.compile(
    rf"(?P<open>\(\s*)?(?P<sign>[-+−–]\s*)?(?:(?P<before>{_CURRENCY})\s*)?(?P<inner>[-+−–(]\s*)?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ \xa0\u202f]*[0-9])?(?:[eE][-+]?[0-9]{1,3})?)"
    rf"(?:\s*(?P<after>{_CURRENCY}|%))?\s*(?:(?P<close>[-)])|(?P<side>CR?|D[RB]?))?"
)
_NO_AMOUNT = re.compile(rf"(?:{_CURRENCY})\s*[-–]|[-–]\s*(?:{_CURRENCY})")
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}'’ \xa0\u202f])(?:[0-9]{{3}}(?P=group))*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?P<lakh>{indian})(?:[0-9]{{2}},)+[0-9]{{3}})(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?"
    )
    for mark, other, indian in ((".", ",", ","), (",", ".", "(?!)"))
}
# Leading zeros, a telephone number, or more digits than a float keeps.
_IDENTIFIER = re.compile(r"0[0-9]+|\+[0-9]{9,}|-?[0-9]{16,}")


def is_missing(text: str) -> bool:
    return text.lower() in MISSING or bool(_NO_AMOUNT.fullmatch(text))


class Number(NamedTuple):
    """A number's form. It is the same whichever digits from 1 to 9 it has."""

    marks: str  # The decimal marks under which it is a number.
    grouped_by: str  # The marks under which it has a thousands separator.
    tail: str  # The digits after its last point or comma.
    unit: str
    side: bool  # It is marked as a credit or a debit.
    decorated: bool  # More than pandas' own parser reads.
    negated: bool  # By anything but a leading hyphen.
    identifier: bool


@lru_cache(maxsize=2**10)  # Columns have forms in common.
def as_number(text: str) -> Number | None:
    match = len(text) < 50 and "\n" not in text and _NUMBER.fullmatch(text)
    if not match:
        return None
    signs = "".join((match[part] or "").strip() for part in ("open", "sign", "inner", "close"))
    digits, unit = match["digits"], match["before"] or match["after"] or ""
    readings = {mark: found for mark, pattern in _DIGITS.items() if (found := pattern.fullmatch(digits))}
    if not readings or signs not in ("", "-", "+", "−", "–", "()") or (match["before"] and match["after"]):
        return None
    tail = found[1] if (found := re.search("[.,]([0-9]+)[^.,]*$", digits)) else ""
    # 12E3 and 12C are more often codes than numbers.
    if ("e" in digits.lower() and digits.isalnum()) or (match["side"] and (signs or not (unit or len(tail) == 2))):
        return None
    negated = bool(match["close"]) or signs in ("−", "–") or (match["side"] or "").startswith("D")
    return Number(
        marks="".join(readings),
        grouped_by="".join(mark for mark, found in readings.items() if found["group"] or found["lakh"]),
        tail=tail,
        unit=unit,
        side=bool(match["side"]),
        decorated=bool(unit or negated or match["side"] or re.search(r"['’\s]", text)),
        negated=negated,
        identifier=bool(_IDENTIFIER.fullmatch(text)),
    )


class Date(NamedTuple):
    """Its format for pandas if the day comes first, and if the month does. None where that is no date."""

    dmy: str | None
    mdy: str | None
    ambiguous: bool = False
    zone: str = ""
    month: str = ""  # As it is written. The format has a number for it.
    is_remote: bool = False  # Beyond the years that a count of nanoseconds reaches, as 9999 is.


ISO = "ISO8601"
YEAR = re.compile(r"(19|20)\d\d")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(Z| ?[-+]\d\d(?::?\d\d)?)?)?", re.ASCII)
_GAP = r"\.?(?:[-/. ]| de |, | of )"
_NO_VERSION = r"(?!(?:\d\.\d\d?|\d\d\.\d)\.\d\d$)"  # Like 1.2.10.
_CLOCK = (
    r"(?:(?:,? |T| às | at )(?:(?P<I>0?[1-9]|1[0-2])|(?P<H>[01]?\d|2[0-3])):(?P<M>[0-5]\d)(?::(?P<S>[0-5]\d))?"
    r"(?(I) ?(?P<p>[ap]m)))?"
)
# Each group has the name of its directive in a format.
_DAY_FIRST, _MONTH_FIRST, *_OTHER_DATES = (
    re.compile(day + _CLOCK, re.IGNORECASE)
    for day in (
        _NO_VERSION + r"(?P<d>\d\d?)([-/.])(?P<m>\d\d?)\2(?P<y>\d{4}|\d\d)",
        _NO_VERSION + r"(?P<m>\d\d?)([-/.])(?P<d>\d\d?)\2(?P<y>\d{4}|\d\d)",
        r"(?P<y>\d{4})([-/.])(?P<m>\d\d?|[a-zç]+)\2(?P<d>\d\d?)",
        rf"(?P<d>\d\d?)(?:st|nd|rd|th|º)?{_GAP}(?P<m>[a-zç]+){_GAP}(?P<y>\d{{4}}|\d\d)",
        rf"(?P<m>[a-zç]+){_GAP}(?P<d>\d\d?)(?:st|nd|rd|th)?{_GAP}(?P<y>\d{{4}})",
        rf"(?P<m>[a-zç]+)(?:{_GAP}(?=\d{{4}})|\.?[-/])(?P<y>\d{{4}}|\d\d)",
    )
)
MONTHS = {
    name[:length]: number
    for names in (
        "january february march april may june july august september october november december",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    )
    for number, name in enumerate(names.split(), 1)
    for length in (3, None)
} | {"sept": 9, "marco": 3}


def as_date(text: str) -> Date | None:
    if not 6 <= len(text) <= 50 or re.search(r"[^\D0-9]", text):
        return None
    is_remote = bool((year := re.search(r"\d{4}", text)) and not 1678 <= int(year[0]) <= 2261)
    if match := _ISO.fullmatch(text):
        try:
            datetime.fromisoformat(re.sub(" (?=[-+])", "", text))
        except ValueError:
            return None
        return Date(ISO, ISO, zone=match[1] or "", is_remote=is_remote)
    if match := _DAY_FIRST.fullmatch(text):
        dmy, mdy = _format(match), _format(_MONTH_FIRST.fullmatch(text) or match)
        ambiguous = bool(dmy and mdy) and int(match["d"]) != int(match["m"])
        return Date(dmy, mdy, ambiguous, is_remote=is_remote) if dmy or mdy else None
    for match in filter(None, (form.fullmatch(text) for form in _OTHER_DATES)):
        if pattern := _format(match):
            return Date(pattern, pattern, month=match["m"].lower(), is_remote=is_remote)
    return None


def _format(match: re.Match[str]) -> str | None:
    """None if there is no such day."""
    text, parts = match.string, match.groupdict()
    try:
        date(int(("20" + parts["y"])[-4:]), MONTHS.get(parts["m"].lower()) or int(parts["m"]), int(parts.get("d", 1)))
    except ValueError:
        return None
    for name in sorted(filter(parts.get, parts), key=match.start, reverse=True):
        text = (
            text[: match.start(name)]
            + ("%Y" if len(parts[name]) == 4 and name == "y" else f"%{name}")
            + text[match.end(name) :]
        )
    return text
