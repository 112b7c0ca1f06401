"""A column's type, from all of its cells and, where they leave it open, from the other columns."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from pgguard.code.csv_cells import mark_of_currency
from pgguard.code.csv_records import shown
from pgguard.code.csv_survey import INVISIBLE, Cell, Kind, Survey
from pgguard.code.csv_table import CsvTable
from pgguard.code.read_options import UnreadableCsv

_DECIMAL_OPTION = "--decimal . or --decimal ,"
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d:?\d*)$"
_CODE_NAME = re.compile(r"\b(account|conta|code|c[oó]d(igo)?|id|item|section|se[cç][aã]o|vers(ion|[aã]o)|wbs)\b", re.I)


@dataclass
class CsvColumn:
    name: str
    survey: Survey
    kind: Kind = "text"
    edits: list[tuple[str, str]] = field(default_factory=list)  # Regular expressions and their replacements.
    decimal: str | None = None  # None where no cell holds a point or a comma.
    grouped: bool = False
    unit: str = ""
    formats: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)

    @property
    def missing(self) -> list[str]:
        return [] if self.kind == "text" else self.survey.missing

    def pandas_reads(self, decimal: str) -> bool:
        """Whether read_csv needs no help, given this decimal mark."""
        if self.kind == "number":
            return not self.survey.padded and not self.survey.is_decorated and self.decimal in (None, decimal)
        return self.survey.is_normal and not (self.survey.padded or self.edits or len(self.formats) > 1)


def common_decimal(columns: Iterable[CsvColumn]) -> str:
    """The mark to give read_csv, which takes one for all columns."""
    return next((column.decimal for column in columns if column.decimal), ".")


class Typist:
    """Decides one column. `surveys` are those of all the table's columns."""

    def __init__(self, table: CsvTable, surveys: Sequence[Survey], at: int, name: str) -> None:
        self._options, self._surveys, self._survey, self._name = table.options, surveys, surveys[at], name
        # A sheet's numbers are spelled by us, so they say nothing of those that it holds as text.
        self._separator = None if table.records.is_sheet else table.records.separator
        self._notes: list[str] = []

    def column(self, amounts: CsvColumn | None, twins: Sequence[str]) -> CsvColumn:
        """`amounts` is what number() gave for it before. `twins` are two spellings of one number, or empty."""
        survey = self._survey
        if self._name in self._options.text_columns:
            return self._text()
        if survey.kind == "number":
            column = amounts or self.number()
            if column.decimal == "." and survey.padded_decimal and _CODE_NAME.fullmatch(self._name):
                return self._text(f"{survey.padded_decimal} would lose its last 0")
            return self._number_or_code(column, twins) if twins else column
        if survey.kind == "date":
            return self._date()
        if survey.kind == "boolean":
            return CsvColumn(self._name, survey, "boolean")
        if survey.word:
            seems_typed = 2 * (survey.values + survey.near_values) >= survey.values + survey.words
            return self._text(f"{survey.word} is neither a number nor a date" if seems_typed else None)
        reasons = [f"{cell} is a code" for number, cell in survey.numbers.items() if number.identifier]
        reasons += [f"{cell} is not like the other cells" for cell in (survey.numbers or survey.dates).values()]
        return self._text(next(iter(reasons), None))

    def number(self) -> CsvColumn:
        """For its numbers, whatever else it holds."""
        numbers = self._survey.numbers
        units = {number.unit: cell for number, cell in numbers.items() if number.unit}
        if len(units) > 1 or ("%" in units and not all(number.unit for number in numbers)):
            return self._text(f"{list(units.values())[-1]} has another unit than other cells")
        unit = next(iter(units), "")
        mark = self._decimal_mark(unit) if any(number.tail for number in numbers) else None
        for number, cell in numbers.items():
            if mark and mark not in number.marks:
                return self._text(f"{cell} is no number with the decimal mark {mark!r}")
        grouped = mark is not None and any(mark in number.grouped_by for number in numbers)

        # A unit goes first if its letters could be taken for an exponent's or a debit's, or its point for a mark.
        edits = [(re.escape(unit), "")] if re.search("[DEe.]", unit) else []
        if any(number.negated for number in numbers):
            edits += [(r"^(.*)(?:[-)]|D[RB]?)$", r"-\1"), ("[−–]", "-")]
        if unit:
            self._notes.append(f"dropped the sign {unit} from the numbers")
        if any(number.side for number in numbers):
            self._notes.append("read a credit (C) as positive, and a debit (D) as negative")
        return CsvColumn(self._name, self._survey, "number", edits, mark, grouped, unit, notes=self._notes)

    def _decimal_mark(self, unit: str) -> str:
        survey, separator = self._survey, self._separator
        own, currency = survey.decimal_evidence(), mark_of_currency(unit or self._name)
        # These have one mark, and three digits after it.
        unsure = [(each, cell) for each, cell in survey.numbers.items() if each.tail and each.marks[1:]]
        # R$ 15.50 does not make R$ 1.500 one and a half, and a sheet's real numbers say nothing of a typed one.
        is_money = any(each.grouped_by == currency and (unit or each.tail[-1] == "0") for each, _ in unsure)
        is_disputed = currency not in own and bool(own and unsure) and (is_money or (not separator and "." in own))
        if (len(own) != 1 or is_disputed) and self._options.decimal:
            return self._options.decimal
        if (mark := _only(self._name, own, "decimal marks", _DECIMAL_OPTION)) and not is_disputed:
            return mark

        number, cell = unsure[0]
        grouping = number.grouped_by
        others = {mark: cell for each in self._surveys if separator for mark, cell in each.decimal_evidence().items()}
        tails = [each.tail for each in survey.numbers]
        # A program that writes 80 without decimals does not write 1.500 for one and a half.
        seems_grouped = "" in tails and any(tail.endswith("0") for tail in tails)
        is_usual = seems_grouped and not currency and separator == {".": ",", ",": ";"}[grouping]
        if not (others or own) and (currency == grouping or is_usual):
            return self._assume(cell, grouping)
        if separator == "," == grouping and not unit and not currency and not seems_grouped and "," not in others:
            return self._assume(cell, ".")
        # "1,2" between commas may be a list.
        is_list = separator == "," == grouping and "," in others and not (currency or is_usual)
        if is_list or (currency and currency not in others):
            others = {}
        return self._borrow(cell, others, "may hold a decimal mark or a thousands separator", _DECIMAL_OPTION)

    def _number_or_code(self, column: CsvColumn, twins: Sequence[str]) -> CsvColumn:
        pair, name = " and ".join(map(shown, twins)), shown(self._name)
        if _CODE_NAME.search(self._name.replace("_", " ")):
            return self._text(f"{pair} would be one number")
        # Few codes are like 1.05 or 1.00.
        if not self._options.decimal and not any(number.tail.startswith("0") for number in self._survey.numbers):
            raise UnreadableCsv(
                f"{pair} in column {name} may be two codes or one number; give --text-column {name} for codes, or"
                f" --decimal {column.decimal} for numbers"
            )
        column.notes.append(f"read {pair} as one number; --text-column keeps them apart")
        return column

    def _date(self) -> CsvColumn:
        dates, option = self._survey.dates, "--date-order dmy or --date-order mdy"
        order = {None: None, True: "dmy", False: "mdy"}[self._options.day_first]
        order = order or _only(self._name, self._survey.order_evidence(), "orders of day and month", option)
        if not order and (unsure := [cell for day, cell in dates.items() if day.ambiguous]):
            others = {key: cell for other in self._surveys for key, cell in other.order_evidence().items()}
            order = self._borrow(unsure[0], others, "may have the day or the month first", option)
        formats = {(day.mdy if order == "mdy" else day.dmy) or "": cell for day, cell in dates.items()}
        if "" in formats:
            return self._text(f"{formats['']} is no date in the order {order}")

        months = dict(day.month for day in dates if day.month)
        edits = [(rf"(?i)\b{word}\b", str(number)) for word, number in months.items()]
        if len({day.zone for day in dates}) > 1:
            edits.append((_ZONE, r"\1"))
            self._notes.append("the time zones differ, so each time is the local one, without its zone")
        if short := [cell for pattern, cell in formats.items() if "%y" in pattern]:
            self._notes.append(f"read the last two digits of the date {short[0]} as a year from 1969 to 2068")
        return CsvColumn(self._name, self._survey, "date", edits, formats=tuple(formats), notes=self._notes)

    def _text(self, reason: str | None = None) -> CsvColumn:
        edits = [] if self._survey.is_normal else [*INVISIBLE.items()]
        return CsvColumn(self._name, self._survey, "text", edits, notes=[f"it stays text, as {reason}"] * bool(reason))

    def _assume(self, cell: Cell, mark: str) -> str:
        self._notes.append(f"read {cell} with the decimal mark {mark!r}; --decimal changes that")
        return mark

    def _borrow(self, cell: Cell, evidence: dict[str, Cell], doubt: str, option: str) -> str:
        """The convention of the other columns, if they agree."""
        if len(evidence) != 1:
            place = f"line {cell.line}: {shown(cell.text)} in column {shown(self._name)}"
            raise UnreadableCsv(f"{place} {doubt}; give {option}")
        [(choice, model)] = evidence.items()
        self._notes.append(f"read {shown(cell.text)} like {model}")
        return choice


def _only(name: str, evidence: dict[str, Cell], what: str, option: str) -> str | None:
    if len(evidence) > 1:
        first, second = sorted(evidence.values())
        raise UnreadableCsv(
            f"line {second.line}: {shown(second.text)} and {first} have different {what}; correct column"
            f" {shown(name)}, or give {option} to keep it as text"
        )
    return next(iter(evidence), None)
