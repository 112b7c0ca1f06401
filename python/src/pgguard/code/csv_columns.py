"""A column's type, from all of its cells and, where they leave it open, from the other columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from pgguard.code.csv_cells import mark_of_currency
from pgguard.code.csv_records import shown
from pgguard.code.csv_survey import INVISIBLE, Cell, Kind, Survey
from pgguard.code.read_options import ReadOptions, UnreadableCsv

_DECIMAL_OPTION = "--decimal . or --decimal ,"
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d:?\d*)$"
_CODE_NAME = re.compile(r"\b(account|conta|code|c[oó]d(igo)?|id|item|section|se[cç][aã]o|vers(ion|[aã]o)|wbs)\b", re.I)


@dataclass(frozen=True)
class CsvColumn:
    name: str
    kind: Kind
    padded: bool
    missing: tuple[str, ...] = ()
    normalized: bool = False
    edits: tuple[tuple[str, str], ...] = ()  # Regular expressions and their replacements, for pandas to parse the rest.
    decimal: str | None = None  # None where no cell holds a point or a comma.
    grouped: bool = False
    decorated: bool = False
    unit: str = ""
    formats: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def pandas_reads(self, decimal: str) -> bool:
        """Whether read_csv needs no help, given this decimal mark."""
        if self.kind == "number":
            return not self.padded and not self.decorated and self.decimal in (None, decimal)
        return not (self.padded or self.normalized or self.edits or len(self.formats) > 1)


def common_decimal(columns: Iterable[CsvColumn]) -> str:
    """The mark to give read_csv, which takes one for all columns."""
    return next((column.decimal for column in columns if column.decimal), ".")


@dataclass
class Typist:
    """Decides each column of one file. `separator` is None for a sheet, whose columns say nothing of each other."""

    surveys: Sequence[Survey]
    separator: str | None
    options: ReadOptions
    _notes: list[str] = field(default_factory=list)

    def column(self, name: str, survey: Survey, amounts: CsvColumn | None, twins: Sequence[str]) -> CsvColumn:
        """`amounts` is what number() gave for it before. `twins` are two spellings of one number, or empty."""
        if name in self.options.text_columns:
            return _text(name, survey)
        if survey.kind == "number":
            column = amounts or self.number(name, survey)
            return self._number_or_code(column, survey, twins) if twins and column.kind == "number" else column
        if survey.kind == "date":
            return self._date(name, survey)
        if survey.kind == "boolean":
            return CsvColumn(name, "boolean", survey.padded, tuple(survey.missing))
        if survey.word:
            seems_typed = 2 * (survey.values + survey.near_values) >= survey.values + survey.words
            return _text(name, survey, seems_typed and f"{survey.word} is neither a number nor a date")
        reasons = [f"{cell} is a code" for number, cell in survey.numbers.items() if number.identifier]
        reasons += [f"{cell} is not like the other cells" for cell in (survey.numbers or survey.dates).values()]
        return _text(name, survey, next(iter(reasons), False))

    def number(self, name: str, survey: Survey) -> CsvColumn:
        """For its numbers, whatever else it holds."""
        numbers, self._notes = survey.numbers, []
        units = {number.unit: cell for number, cell in numbers.items() if number.unit}
        if len(units) > 1 or ("%" in units and not all(number.unit for number in numbers)):
            return _text(name, survey, f"{list(units.values())[-1]} has another unit than other cells")
        unit = next(iter(units), "")
        mark = self._decimal_mark(name, survey, unit) if any(number.tail for number in numbers) else None
        for number, cell in numbers.items():
            if mark and mark not in number.marks:
                return _text(name, survey, f"{cell} is no number with the decimal mark {mark!r}")
        grouped = mark is not None and any(mark in number.grouped_by for number in numbers)
        decorated = any(number.decorated for number in numbers)

        # A unit goes first if its letters could be taken for an exponent's or a debit's, or its point for a mark.
        edits = [(re.escape(unit), "")] if re.search("[DEe.]", unit) else []
        if any(number.negated for number in numbers):
            edits += [(r"^(.*)(?:[-)]|D[RB]?)$", r"-\1"), ("[−–]", "-")]
        if unit:
            self._notes.append(f"dropped the sign {unit} from the numbers")
        if any(number.side for number in numbers):
            self._notes.append("read a credit (C) as positive, and a debit (D) as negative")
        column = self._typed(name, "number", survey, edits)
        return replace(column, decimal=mark, grouped=grouped, decorated=decorated, unit=unit)

    def _decimal_mark(self, name: str, survey: Survey, unit: str) -> str:
        own = survey.decimal_evidence()
        if len(own) != 1 and self.options.decimal:
            return self.options.decimal
        if mark := _only(name, own, "decimal marks", _DECIMAL_OPTION):
            return mark

        # Each mark in the column has three digits after it.
        number, cell = next((number, cell) for number, cell in survey.numbers.items() if number.tail)
        grouping = number.grouped_by
        neighbours = self.surveys if self.separator else []
        others = {mark: cell for other in neighbours for mark, cell in other.decimal_evidence().items()}
        tails = [each.tail for each in survey.numbers]
        # A program that writes 80 without decimals does not write 1.500 for one and a half.
        seems_grouped = "" in tails and any(tail.endswith("0") for tail in tails)
        currency = mark_of_currency(unit or name)
        if others.keys() <= {grouping} and (
            currency == grouping
            or (seems_grouped and not currency and self.separator == {".": ",", ",": ";"}[grouping])
        ):
            return self._follow(cell, others) if others else self._assume(cell, grouping)
        if self.separator == "," == grouping and not unit and not currency and not seems_grouped and "," not in others:
            return "." if others else self._assume(cell, ".")
        # "1,2" between commas may be a list.
        if (self.separator == "," == grouping and "," in others) or (currency and currency not in others):
            others = {}
        return self._borrow(name, cell, others, "may hold a decimal mark or a thousands separator", _DECIMAL_OPTION)

    def _assume(self, cell: Cell, mark: str) -> str:
        self._notes.append(f"read {cell} with the decimal mark {mark!r}; --decimal changes that")
        return mark

    def _number_or_code(self, column: CsvColumn, survey: Survey, twins: Sequence[str]) -> CsvColumn:
        pair = " and ".join(map(shown, twins))
        if _CODE_NAME.search(column.name.replace("_", " ")):
            return _text(column.name, survey, f"{pair} would be one number")
        if self.options.decimal:
            return replace(column, notes=(*column.notes, f"read {pair} as one number; --text-column keeps them apart"))
        raise UnreadableCsv(
            f"{pair} in column {shown(column.name)} may be two codes or one number; give --text-column"
            f" {shown(column.name)} for codes, or --decimal {column.decimal} for numbers"
        )

    def _date(self, name: str, survey: Survey) -> CsvColumn:
        option, self._notes = "--date-order dmy or --date-order mdy", []
        order = {None: None, True: "dmy", False: "mdy"}[self.options.day_first]
        order = order or _only(name, survey.order_evidence(), "orders of day and month", option)
        if not order and (unsure := [cell for day, cell in survey.dates.items() if day.ambiguous]):
            others = {key: cell for other in self.surveys for key, cell in other.order_evidence().items()}
            order = self._borrow(name, unsure[0], others, "may have the day or the month first", option)
        formats = {(day.mdy if order == "mdy" else day.dmy) or "": cell for day, cell in survey.dates.items()}
        if "" in formats:
            return _text(name, survey, f"{formats['']} is no date in the order {order}")

        months = dict(day.month for day in survey.dates if day.month)
        edits = [(rf"(?i)\b{word}\b", str(number)) for word, number in months.items()]
        if len({day.zone for day in survey.dates}) > 1:
            edits.append((_ZONE, r"\1"))
            self._notes.append("the time zones differ, so each time is the local one, without its zone")
        if short := [cell for pattern, cell in formats.items() if "%y" in pattern]:
            self._notes.append(f"read the last two digits of the date {short[0]} as a year from 1969 to 2068")
        column = self._typed(name, "date", survey, edits)
        return replace(column, normalized=not survey.is_normal, formats=tuple(formats))

    def _typed(self, name: str, kind: Kind, survey: Survey, edits: list[tuple[str, str]]) -> CsvColumn:
        return CsvColumn(name, kind, survey.padded, tuple(survey.missing), edits=tuple(edits), notes=tuple(self._notes))

    def _borrow(self, name: str, cell: Cell, evidence: dict[str, Cell], doubt: str, option: str) -> str:
        """The convention of the other columns, if they agree."""
        if len(evidence) != 1:
            raise UnreadableCsv(f"line {cell.line}: {shown(cell.text)} in column {shown(name)} {doubt}; give {option}")
        return self._follow(cell, evidence)

    def _follow(self, cell: Cell, evidence: dict[str, Cell]) -> str:
        [(choice, model)] = evidence.items()
        self._notes.append(f"read {shown(cell.text)} like {model}")
        return choice


def _text(name: str, survey: Survey, reason: str | bool = False) -> CsvColumn:
    edits = () if survey.is_normal else tuple(INVISIBLE.items())
    notes = (f"it stays text, as {reason}",) if reason else ()
    return CsvColumn(name, "text", survey.padded, (), not survey.is_normal, edits, notes=notes)


def _only(name: str, evidence: dict[str, Cell], what: str, option: str) -> str | None:
    if len(evidence) > 1:
        first, second = sorted(evidence.values())
        raise UnreadableCsv(
            f"line {second.line}: {shown(second.text)} and {first} have different {what}; correct column"
            f" {shown(name)}, or give {option} to keep it as text"
        )
    return next(iter(evidence), None)
