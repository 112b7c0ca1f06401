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
_MARK_OF_CURRENCY = {",": re.compile(r"R\$|BRL|reais", re.I), ".": re.compile(r"(?<![Rr])\$|USD|[Dd]ollars|£|GBP")}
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


def mark_of_currency(text: str) -> str | None:
    return next((mark for mark, pattern in _MARK_OF_CURRENCY.items() if pattern.search(text)), None)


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
    month: tuple[str, int] | None = None  # Its name, for which the format has a number.


ISO = "ISO8601"
YEAR = re.compile(r"(19|20)\d\d")

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?(Z| ?[-+]\d\d(?::?\d\d)?)?)?", re.ASCII)
_TIME = re.compile(r"(,? |T| às | at )(\d\d?):[0-5]\d(:[0-5]\d)?( ?[AaPp][Mm])?$", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", re.ASCII)
_GAP = r"\.?(?:[-/. ]| de |, | of )"
_NAMED_MONTH = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<d>\d\d?)(?:st|nd|rd|th|º)?{_GAP}(?P<m>[a-zç]+){_GAP}(?P<y>\d{{4}}|\d\d)",
        rf"(?P<m>[a-zç]+){_GAP}(?P<d>\d\d?)(?:st|nd|rd|th)?{_GAP}(?P<y>\d{{4}})",
        rf"(?P<m>[a-zç]+)(?:{_GAP}(?=\d{{4}})|\.?[-/])(?P<y>\d{{4}}|\d\d)",
        r"(?P<y>\d{4})-(?P<m>[a-zç]+)-(?P<d>\d\d?)",
    )
]
_MONTHS = {
    name[:length]: number
    for names in (
        "january february march april may june july august september october november december",
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    )
    for number, name in enumerate(names.split(), 1)
    for length in (3, None)
} | {"sept": 9, "marco": 3}


def as_date(text: str) -> Date | None:
    if not 6 <= len(text) <= 50:
        return None
    if match := _ISO.fullmatch(text):
        try:
            datetime.fromisoformat(re.sub(" (?=[-+])", "", text))
        except ValueError:
            return None
        return Date(ISO, ISO, zone=match[1] or "")
    clock = ""
    if time := _TIME.search(text):
        lead, hour, seconds, half = time.groups()
        if int(hour) not in (range(1, 13) if half else range(24)):
            return None
        clock = lead + ("%I:%M" if half else "%H:%M") + (":%S" if seconds else "") + (half[:-2] + "%p" if half else "")
        text = text[: time.start()]
    day = _day(text)
    return day and day._replace(dmy=day.dmy and day.dmy + clock, mdy=day.mdy and day.mdy + clock)


@lru_cache(maxsize=2**14)
def _day(text: str) -> Date | None:
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = match.groups()
        if mark == "." and len(year) == 2 and len(text) < 8:  # A version, like 1.2.10.
            return None
        end = "%Y" if len(year) == 4 else "%y"
        dmy = mark.join(("%d", "%m", end)) if _exists(year, second, first) else None
        mdy = mark.join(("%m", "%d", end)) if _exists(year, first, second) else None
        return Date(dmy, mdy, bool(dmy and mdy) and int(first) != int(second)) if dmy or mdy else None
    if (match := _YEAR_FIRST.fullmatch(text)) and _exists(match[1], match[3], match[4]):
        pattern = match[2].join(("%Y", "%m", "%d"))
        return Date(pattern, pattern)
    match = next(filter(None, (form.fullmatch(text) for form in _NAMED_MONTH)), None)
    if not match or not (month := _MONTHS.get(match["m"].lower())):
        return None
    parts = match.groupdict()
    for part in sorted(parts, key=match.start, reverse=True):
        code = "%Y" if part == "y" and len(parts["y"]) == 4 else f"%{part}"
        text = text[: match.start(part)] + code + text[match.end(part) :]
    exists = _exists(parts["y"], str(month), parts.get("d", "1"))
    return Date(text, text, month=(match["m"].lower(), month)) if exists else None


def _exists(year: str, month: str, day: str) -> bool:
    try:
        date(int(year if len(year) == 4 else "20" + year), int(month), int(day))
    except ValueError:
        return False
    return True
