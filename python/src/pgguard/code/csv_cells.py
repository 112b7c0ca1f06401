"""What one cell's text can mean: a number or a date, each in every reading that fits."""

import re
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

# Missing among numbers and dates. Among text they are values: NA is also Namibia.
MISSING = frozenset(
    {"na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "-", "--", "–", "—", "?", "."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

_CURRENCY = r"(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł|Kč"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+−])?(?:(?P<before>{_CURRENCY})\s*)?(?P<inner>[-+−(])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ \xa0\u202f]*[0-9])?(?:[eE][-+]?[0-9]{1,3})?)"
    rf"(?:\s*(?P<after>{_CURRENCY}|%))?(?P<close>[-)])?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}'’ \xa0\u202f])(?:[0-9]{{3}}(?P=group))*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?P<lakh>{indian})(?:[0-9]{{2}},)+[0-9]{{3}})(?:[{mark}][0-9]+)?(?:[eE][-+]?[0-9]+)?"
    )
    for mark, other, indian in ((".", ",", ","), (",", ".", "(?!)"))
}
# Leading zeros, a telephone number, or more digits than a float keeps.
_IDENTIFIER = re.compile(r"0[0-9]+|\+[0-9]{9,}|-?[0-9]{16,}")
_SAME_DIGITS = str.maketrans("23456789", "11111111")


class Number(NamedTuple):
    marks: str  # The decimal marks under which it is a number.
    has_mark: bool  # It holds a point or a comma, so the mark matters.
    grouped_by: str  # The marks under which it has a thousands separator.
    unit: str
    decorated: bool  # More than pandas' own parser reads.
    negated: bool  # By parentheses, a trailing minus or U+2212.
    identifier: bool


def as_number(text: str) -> Number | None:
    return _number_of_shape(text.translate(_SAME_DIGITS)) if len(text) < 50 else None


@lru_cache(maxsize=2**14)
def _number_of_shape(text: str) -> Number | None:
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    signs = "".join(match[part] or "" for part in ("open", "sign", "inner", "close"))
    digits = match["digits"]
    readings = {mark: found for mark, pattern in _DIGITS.items() if (found := pattern.fullmatch(digits))}
    if not readings or signs not in ("", "-", "+", "−", "()") or (match["before"] and match["after"]):
        return None
    if "e" in digits.lower() and digits.isalnum():  # 12E3 is more often a code than a number.
        return None
    unit = match["before"] or match["after"] or ""
    negated = bool(match["close"]) or signs == "−"
    return Number(
        marks="".join(readings),
        has_mark="." in digits or "," in digits,
        grouped_by="".join(mark for mark, found in readings.items() if found["group"] or found["lakh"]),
        unit=unit,
        decorated=bool(unit or negated or re.search(r"['’\s]", digits)),
        negated=negated,
        identifier=bool(_IDENTIFIER.fullmatch(text)),
    )


def number_value(text: str, mark: str) -> float:
    """For text that as_number accepts under this decimal mark."""
    match = _NUMBER.fullmatch(text)
    assert match
    value = float(re.sub(f"[^-+0-9eE{mark}]", "", match["digits"]).replace(",", "."))
    return -value if re.search("[-−(]", text.replace(match["digits"], "")) else value


class Date(NamedTuple):
    """Its format for pandas if the day comes first, and if the month does. None where that is no date."""

    dmy: str | None
    mdy: str | None
    ambiguous: bool = False


ISO = "ISO8601"
ISO_WITH_ZONE = "ISO8601 with a time zone"

_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?(Z|[-+]\d\d(?::?\d\d)?)?)?", re.ASCII)
_TIME = re.compile(r"(,? |T)(\d\d?):[0-5]\d(:[0-5]\d)?( ?[AaPp][Mm])?$", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)", re.ASCII)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", re.ASCII)
_NAMED_MONTH = re.compile(r"\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?,? \d{4}", re.ASCII)
_NAMED_FORMATS = [
    pattern.replace("%b", month)
    for pattern in ("%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%b %d %Y")
    for month in ("%b", "%B")
]


def as_date(text: str) -> Date | None:
    if not 6 <= len(text) <= 40:
        return None
    if match := _ISO.fullmatch(text):
        try:
            datetime.fromisoformat(text)
        except ValueError:
            return None
        return Date(ISO_WITH_ZONE, ISO_WITH_ZONE) if match[1] else Date(ISO, ISO)
    clock = ""
    if time := _TIME.search(text):
        lead, hour, seconds, half = time.groups()
        if int(hour) not in (range(1, 13) if half else range(24)):
            return None
        clock = lead + ("%I:%M" if half else "%H:%M") + (":%S" if seconds else "") + (half[:-2] + "%p" if half else "")
        text = text[: time.start()]
    day = _day(text)
    return day and Date(day.dmy and day.dmy + clock, day.mdy and day.mdy + clock, day.ambiguous)


@lru_cache(maxsize=2**14)
def _day(text: str) -> Date | None:
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year = match.groups()
        if mark == "." and len(year) == 2 and len(text) < 8:  # A version, like 1.2.10.
            return None
        end, full_year = ("%Y", year) if len(year) == 4 else ("%y", "20" + year)
        dmy = mark.join(("%d", "%m", end)) if _exists(full_year, second, first) else None
        mdy = mark.join(("%m", "%d", end)) if _exists(full_year, first, second) else None
        return Date(dmy, mdy, bool(dmy and mdy) and int(first) != int(second)) if dmy or mdy else None
    if (match := _YEAR_FIRST.fullmatch(text)) and _exists(match[1], match[3], match[4]):
        pattern = match[2].join(("%Y", "%m", "%d"))
        return Date(pattern, pattern)
    if _NAMED_MONTH.fullmatch(text):
        for pattern in _NAMED_FORMATS:
            try:
                datetime.strptime(text, pattern)
            except ValueError:
                continue
            return Date(pattern, pattern)
    return None


def _exists(year: str, month: str, day: str) -> bool:
    try:
        date(int(year), int(month), int(day))
    except ValueError:
        return False
    return True
