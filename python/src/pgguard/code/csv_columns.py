"""A column's type, from all of its cells and, where they leave it open, from the other columns."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

from pgguard.code.csv_cells import ISO, MARK_OF_CURRENCY, MONTHS
from pgguard.code.csv_records import shown
from pgguard.code.csv_survey import INVISIBLE, Cell, Kind, Survey
from pgguard.code.csv_table import CsvTable
from pgguard.code.read_options import UnreadableCsv

_DECIMAL_OPTION = "--decimal . or --decimal ,"
_ZONE = r"(:\d\d(?:\.\d+)?) ?(?:Z|[-+]\d\d:?\d*)$"
_CODE_NAME = re.compile(r"\b(account|conta|code|c[oó]d(igo)?|id|item|section|se[cç][aã]o|vers(ion|[aã]o)|wbs)\b", re.I)
_YEAR_AND_MONTH = re.compile(r"(19|20)\d\d\.(0?[1-9]|1[0-2])")


class CsvColumn:
    """Text, until its cells are found to be more. `surveys` are those of all the table's columns."""

    def __init__(self, table: CsvTable, surveys: Sequence[Survey], at: int, name: str) -> None:
        self.name, self._options, self._surveys, self._at = name, table.options, surveys, at
        # A sheet's numbers are spelled by us, so they say nothing of those that it holds as text.
        self._separator = None if table.records.is_sheet else table.records.separator
        self._stay_text()

    def _stay_text(self, reason: str = "") -> None:
        self.kind: Kind = "text"
        self.edits = [] if self.survey.is_normal else [*INVISIBLE.items()]  # Regular expressions, and replacements.
        self.decimal: str | None = None  # None where no cell holds a point or a comma.
        self.formats: tuple[str, ...] = ()
        self.grouped, self.unit, self.notes = False, "", [f"it stays text, as {reason}"] * bool(reason)

    @property
    def survey(self) -> Survey:
        return self._surveys[self._at]

    @property
    def missing(self) -> list[str]:
        return [] if self.kind == "text" else self.survey.missing

    def pandas_reads(self, decimal: str) -> bool:
        """Whether read_csv needs no help, given this decimal mark."""
        if self.kind == "number":
            return not self.survey.padded and not self.survey.is_decorated and self.decimal in (None, decimal)
        return self.survey.is_normal and not (self.survey.padded or self.edits or len(self.formats) > 1)

    def settle(self, twins: Sequence[str]) -> None:
        """Once the totals are gone. `twins` are two spellings of one number in the column, or empty."""
        survey = self.survey
        if not self.kind == survey.kind == "number":
            self._stay_text()
        if self.name in self._options.text_columns:
            return
        if survey.kind == "number":
            if self.kind != "number":
                self.read_numbers()
            if self.kind == "number":
                self._spare_codes(twins)
        elif survey.kind == "date":
            self._read_dates()
        elif survey.kind == "boolean":
            self.kind, self.edits = "boolean", []
        elif survey.word:
            seems_typed = survey.values + 2 * survey.counts["near"] >= survey.counts["word"]
            self._stay_text(f"{survey.word} is neither a number nor a date" * bool(seems_typed))
        elif cell := next(iter((survey.numbers or survey.dates).values()), None):
            self._stay_text(f"{survey.code} is a code" if survey.code else f"{cell} is not like the other cells")

    def read_numbers(self) -> None:
        """Whatever else the column holds."""
        numbers = self.survey.numbers
        units = {number.unit: cell for number, cell in numbers.items() if number.unit}
        if len(units) > 1 or ("%" in units and not all(number.unit for number in numbers)):
            return self._stay_text(f"{list(units.values())[-1]} has another unit than other cells")
        unit = next(iter(units), "")
        mark = self._decimal_mark(unit) if any(number.tail for number in numbers) else None
        for number, cell in numbers.items():
            if mark and mark not in number.marks:
                return self._stay_text(f"{cell} is no number with the decimal mark {mark!r}")
        self.kind, self.unit, self.decimal = "number", unit, mark
        self.grouped = mark is not None and any(mark in number.grouped_by for number in numbers)

        # A unit goes first if its letters could be taken for an exponent's or a debit's, or its point for a mark.
        self.edits = [(re.escape(unit), "")] if re.search("[DEe.]", unit) else []
        if any(number.negated for number in numbers):
            self.edits += [(r"^(.*)(?:[-)]|D[RB]?)$", r"-\1"), ("[−–]", "-")]
        if unit:
            self.notes.append(f"dropped the sign {unit} from the numbers")
        if any(number.side for number in numbers):
            self.notes.append("read a credit (C) as positive, and a debit (D) as negative")
        elif not (unit or mark) and (negated := [cell for number, cell in numbers.items() if number.negated]):
            self.notes.append(f"read {negated[0]} as negative; --text-column keeps it as it is")

    def _decimal_mark(self, unit: str) -> str:
        survey, separator = self.survey, self._separator
        own = survey.decimal_evidence()
        currency = next((mark for mark, signs in MARK_OF_CURRENCY.items() if signs.search(unit or self.name)), None)
        # These have one mark, and three digits after it.
        unsure = [(each, cell) for each, cell in survey.numbers.items() if each.tail and each.marks[1:]]
        # R$ 15.50 does not make R$ 1.500 one and a half, and a sheet's real numbers say nothing of a typed one.
        is_money = any(each.grouped_by == currency and (unit or each.tail[-1] == "0") for each, _ in unsure)
        is_disputed = currency not in own and bool(own and unsure) and (is_money or (not separator and "." in own))
        if (len(own) != 1 or is_disputed) and self._options.decimal:
            return self._options.decimal
        if (mark := self._only(own, "decimal marks", _DECIMAL_OPTION)) and not is_disputed:
            if mark == "," == (separator or ",") and _may_be_lists(survey) and not (currency or self._options.decimal):
                self.notes.append(f"read {own[mark]} as a number; if it is a list, --text-column keeps it one")
            return mark

        number, cell = unsure[0]
        grouping = number.grouped_by
        others = {mark: cell for each in self._surveys if separator for mark, cell in each.decimal_evidence().items()}
        tails = [each.tail for each in survey.numbers]
        # A program that writes 80 without decimals does not write 1.500 for one and a half.
        seems_grouped = "" in tails and any(tail.endswith("0") for tail in tails)
        is_usual = seems_grouped and not currency and separator == {".": ",", ",": ";"}[grouping]
        is_grouped = not (others or own) and (currency == grouping or is_usual)
        if is_grouped or (separator == "," == grouping and not (unit or currency or seems_grouped or "," in others)):
            mark = grouping if is_grouped else "."
            self.notes.append(f"read {cell} with the decimal mark {mark!r}; --decimal changes that")
            return mark
        # "1,2" between commas may be a list.
        is_list = separator == "," == grouping and "," in others and not (currency or is_usual)
        if is_list or (currency and currency not in others):
            others = {}
        return self._borrow(cell, others, "may hold a decimal mark or a thousands separator", _DECIMAL_OPTION)

    def _spare_codes(self, twins: Sequence[str]) -> None:
        """As numbers, 1.1 and 1.10 are one."""
        numbers, pair, name = self.survey.numbers, " and ".join(map(shown, twins)), shown(self.name)
        months = [cell for cell in numbers.values() if _YEAR_AND_MONTH.fullmatch(cell.text)]
        if len(months) == len(numbers) > 1:
            self._stay_text(f"{months[0]} seems to be a year and a month")
        elif self.decimal == "." and self.survey.padded_decimal and _CODE_NAME.fullmatch(self.name):
            self._stay_text(f"{self.survey.padded_decimal} would lose its last 0")
        elif twins and _CODE_NAME.search(self.name.replace("_", " ")):
            self._stay_text(f"{pair} would be one number")
        # Few codes are like 1.05 or 1.00.
        elif twins and (self._options.decimal or any(number.tail.startswith("0") for number in numbers)):
            self.notes.append(f"read {pair} as one number; --text-column keeps them apart")
        elif twins:
            raise UnreadableCsv(
                f"{pair} in column {name} may be two codes or one number; give --text-column {name} for codes, or"
                f" --decimal {self.decimal} for numbers"
            )

    def _read_dates(self) -> None:
        dates, option = self.survey.dates, "--date-order dmy or --date-order mdy"
        order = {None: None, True: "dmy", False: "mdy"}[self._options.day_first]
        order = order or self._only(self.survey.order_evidence(), "orders of day and month", option)
        if not order and (unsure := [cell for day, cell in dates.items() if day.ambiguous]):
            others = {key: cell for other in self._surveys for key, cell in other.order_evidence().items()}
            order = self._borrow(unsure[0], others, "may have the day or the month first", option)
        formats = {(day.mdy if order == "mdy" else day.dmy) or "": cell for day, cell in dates.items()}
        if "" in formats:
            return self._stay_text(f"{formats['']} is no date in the order {order}")
        remote = [cell for day, cell in dates.items() if day.is_remote]
        if remote and pd.__version__.startswith("2."):
            return self._stay_text(f"{remote[0]} is a date that only pandas 3 can hold")

        self.kind, self.formats = "date", tuple(formats)
        months = sorted(MONTHS.keys() & {day.month for day in dates})
        self.edits = [(rf"(?i)\b{month}\b", str(MONTHS[month])) for month in months]
        if remote and ISO in formats:
            self.edits.append((r"(\.\d{6})\d+", r"\1"))  # pandas would count nanoseconds for the seventh digit.
        if len({day.zone for day in dates}) > 1:
            self.edits.append((_ZONE, r"\1"))
            self.notes.append("the time zones differ, so each time is the local one, without its zone")
        if short := [cell for pattern, cell in formats.items() if "%y" in pattern]:
            self.notes.append(f"read the last two digits of the date {short[0]} as a year from 1969 to 2068")

    def _borrow(self, cell: Cell, evidence: dict[str, Cell], doubt: str, option: str) -> str:
        """The convention of the other columns, if they agree."""
        if len(evidence) != 1:
            raise UnreadableCsv(
                f"line {cell.line}: {shown(cell.text)} in column {shown(self.name)} {doubt}; give {option}"
            )
        [(choice, model)] = evidence.items()
        self.notes.append(f"read {shown(cell.text)} like {model}")
        return choice

    def _only(self, evidence: dict[str, Cell], what: str, option: str) -> str | None:
        if len(evidence) > 1:
            first, second = sorted(evidence.values())
            raise UnreadableCsv(
                f"line {second.line}: {shown(second.text)} and {first} have different {what}; correct column"
                f" {shown(self.name)}, or give {option} to keep it as text"
            )
        return next(iter(evidence), None)


def _may_be_lists(survey: Survey) -> bool:
    """As "1,2" beside "3". Amounts have a fixed count of decimals, or some that begin with 0."""
    tails = [number.tail for number in survey.numbers]
    return not survey.is_decorated and min(map(len, tails)) < 2 and not any(tail.startswith("0") for tail in tails)


def common_decimal(columns: Iterable[CsvColumn]) -> str:
    """The mark to give read_csv, which takes one for all columns."""
    return next((column.decimal for column in columns if column.decimal), ".")
