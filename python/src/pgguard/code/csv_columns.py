"""A column's type, from all of its cells and, where they leave it open, from the other columns."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pgguard.code.csv_cells import ISO_WITH_ZONE, MISSING, Date, Number, as_date, as_number
from pgguard.code.csv_records import UnreadableCsv, shown

Kind = Literal["text", "number", "date", "boolean"]

_BOOLEANS = frozenset({"true", "false", "True", "False", "TRUE", "FALSE"})
# A column that has this many more words than values is text, whatever follows.
_SURELY_TEXT = 100


class Cell(NamedTuple):
    line: int
    text: str


@dataclass
class Survey:
    """The first cell of each form that a column holds."""

    name: str = ""
    numbers: dict[Number, Cell] = field(default_factory=dict)
    dates: dict[Date, Cell] = field(default_factory=dict)
    missing: dict[str, Cell] = field(default_factory=dict)
    boolean: Cell | None = None
    word: Cell | None = None
    words: int = 0
    values: int = 0
    padded: bool = False

    def add(self, line: int, cell: str) -> None:
        text = cell.strip()
        if text != cell:
            self.padded = True
        if not text or self.words > self.values + _SURELY_TEXT:
            return
        if number := as_number(text):
            self.values += 1
            if number not in self.numbers:
                self.numbers[number] = Cell(line, text)
        elif day := as_date(text):
            self.values += 1
            if day not in self.dates:
                self.dates[day] = Cell(line, text)
        elif text.lower() in MISSING:
            self.missing.setdefault(text, Cell(line, text))
        elif text in _BOOLEANS:
            self.boolean = self.boolean or Cell(line, text)
        else:
            self.words += 1
            self.word = self.word or Cell(line, text)

    @property
    def is_empty(self) -> bool:
        return not (self.values or self.words or self.boolean or self.missing)

    @property
    def kind(self) -> Kind:
        if self.word or bool(self.numbers) + bool(self.dates) + bool(self.boolean) != 1:
            return "text"
        if self.numbers:
            return "text" if any(number.identifier for number in self.numbers) else "number"
        return "date" if self.dates else "boolean"

    def decimal_evidence(self) -> dict[str, Cell]:
        cells = reversed(self.numbers.items()) if self.kind == "number" else ()
        return {number.marks: cell for number, cell in cells if len(number.marks) == 1}

    def order_evidence(self) -> dict[str, Cell]:
        cells = reversed(self.dates.items()) if self.kind == "date" else ()
        return {"dmy" if day.dmy else "mdy": cell for day, cell in cells if not (day.dmy and day.mdy)}


@dataclass(frozen=True)
class CsvColumn:
    name: str
    kind: Kind
    padded: bool
    missing: tuple[str, ...] = ()
    decimal: str | None = None  # None where no cell holds a point or a comma.
    grouped: bool = False
    decorated: bool = False
    negated: bool = False
    unit: str = ""
    formats: tuple[str, ...] = ()


@dataclass
class Typist:
    """Decides each column of one file, and notes what it assumed."""

    surveys: list[Survey]
    separator: str
    decimal: str | None
    order: str | None
    notes: list[str]

    def column(self, survey: Survey) -> CsvColumn:
        if survey.kind == "number":
            column = self._number(survey)
        elif survey.kind == "date":
            column = self._date(survey)
        elif survey.kind == "boolean":
            column = CsvColumn(survey.name, "boolean", survey.padded, tuple(survey.missing))
        elif survey.word and survey.values >= survey.words:
            column = self._text(survey, survey.word, "is neither a number nor a date")
        elif survey.numbers and survey.dates and not survey.word:
            column = self._text(survey, next(iter(survey.numbers.values())), "is a number among dates")
        else:
            column = CsvColumn(survey.name, "text", survey.padded)
        if column.missing:
            self.notes.append(f"column {shown(column.name)}: read {', '.join(map(shown, column.missing))} as missing")
        return column

    def _text(self, survey: Survey, cell: Cell, reason: str) -> CsvColumn:
        self.notes.append(f"column {shown(survey.name)} stays text: {shown(cell.text)} on line {cell.line} {reason}")
        return CsvColumn(survey.name, "text", survey.padded)

    def _number(self, survey: Survey) -> CsvColumn:
        numbers = survey.numbers
        units = {number.unit: cell for number, cell in numbers.items() if number.unit}
        if len(units) > 1 or ("%" in units and not all(number.unit for number in numbers)):
            return self._text(survey, list(units.values())[-1], "has another unit than other cells")
        mark = None
        if marked := [cell for number, cell in numbers.items() if number.has_mark]:
            mark = self.decimal or self._decimal_mark(survey, marked)
            for number, cell in numbers.items():
                if mark not in number.marks:
                    return self._text(survey, cell, f"is no number with the decimal mark {mark!r}")
        unit = next(iter(units), "")
        if unit:
            self.notes.append(f"column {shown(survey.name)}: dropped the sign {unit} from the numbers")
        return CsvColumn(
            survey.name,
            "number",
            survey.padded,
            tuple(survey.missing),
            decimal=mark,
            grouped=mark is not None and any(mark in number.grouped_by for number in numbers),
            decorated=any(number.decorated for number in numbers),
            negated=any(number.negated for number in numbers),
            unit=unit,
        )

    def _decimal_mark(self, survey: Survey, marked: list[Cell]) -> str:
        option = "--decimal . or --decimal ,"
        if own := _only(survey, survey.decimal_evidence(), "decimal marks", option):
            return own
        others = {mark: cell for other in self.surveys for mark, cell in other.decimal_evidence().items()}
        if self.separator == "," and not any("," in cell.text for cell in marked):
            if "," not in others:
                return "."
            others["."] = marked[0]  # The separator speaks for the point, and "1,2" may be a list.
        return self._borrow(survey, marked[0], others, "may hold a decimal mark or a thousands separator", option)

    def _date(self, survey: Survey) -> CsvColumn:
        option = "--date-order dmy or --date-order mdy"
        order = self.order or _only(survey, survey.order_evidence(), "orders of day and month", option)
        if not order and (unsure := [cell for day, cell in survey.dates.items() if day.ambiguous]):
            others = {key: cell for other in self.surveys for key, cell in other.order_evidence().items()}
            order = self._borrow(survey, unsure[0], others, "may have the day or the month first", option)
        formats: dict[str, Cell] = {}
        for day, cell in survey.dates.items():
            pattern = day.mdy if order == "mdy" else day.dmy
            if not pattern:
                return self._text(survey, cell, f"is no date in the order {order}")
            formats.setdefault(pattern, cell)
        if ISO_WITH_ZONE in formats:
            if len(formats) > 1:
                return self._text(survey, formats[ISO_WITH_ZONE], "has a time zone, and other cells have none")
            self.notes.append(f"column {shown(survey.name)}: converted the times to UTC")
        if any("%y" in pattern for pattern in formats):
            self.notes.append(f"column {shown(survey.name)}: read two-digit years as 1969 to 2068")
        return CsvColumn(survey.name, "date", survey.padded, tuple(survey.missing), formats=tuple(formats))

    def _borrow(self, survey: Survey, cell: Cell, evidence: dict[str, Cell], doubt: str, option: str) -> str:
        """The convention of the other columns, if they agree."""
        if len(evidence) != 1:
            raise UnreadableCsv(
                f"line {cell.line}: {shown(cell.text)} in column {shown(survey.name)} {doubt}; give {option}"
            )
        [(choice, model)] = evidence.items()
        self.notes.append(
            f"column {shown(survey.name)}: read {shown(cell.text)} like {shown(model.text)} on line {model.line}"
        )
        return choice


def _only(survey: Survey, evidence: dict[str, Cell], what: str, option: str) -> str | None:
    if len(evidence) > 1:
        first, second = sorted(evidence.values())
        raise UnreadableCsv(
            f"line {second.line}: {shown(second.text)} and {shown(first.text)} on line {first.line} have different"
            f" {what}; correct column {shown(survey.name)}, or give {option} to keep it as text"
        )
    return next(iter(evidence), None)
