"""Checks on a result before it is shown. Any callable from a table to problems is one.

Their messages go to the model, so they quote no value from the result's rows, and no control total.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from decimal import MAX_PREC, Decimal, InvalidOperation, localcontext
from numbers import Integral, Number
from typing import Any

from pgguard.errors import PgGuardError
from pgguard.outcome import Problem, Table

Check = Callable[[Table], Iterable[Problem]]
Amount = int | float | Decimal


def failed_checks(table: Table, checks: Sequence[Check]) -> list[Problem]:
    return list(dict.fromkeys(problem for check in checks for problem in check(table)))


def _exact(number: Amount | Integral) -> Decimal:
    """A float counts as its shortest text. Decimal() alone would refuse numpy's numbers."""
    return Decimal(int(number)) if isinstance(number, Integral) else Decimal(str(number))


def _is_number(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, bool)


def _span(low: object, high: object) -> str:
    if low is None or high is None:
        return f"at most {high}" if low is None else f"at least {low}"
    return f"exactly {low}" if low == high else f"from {low} to {high}"


class HasColumns:
    """The result has exactly one column of each name. It may have others."""

    def __init__(self, *names: str) -> None:
        self.names = names

    def __call__(self, table: Table) -> Iterable[Problem]:
        present = [column.name for column in table.columns]
        for name in self.names:
            if name not in present:
                message = f"the result has no column {name}, only {', '.join(present) or 'none'}"
                yield Problem("result_columns", message, f"return a column named {name}", name)
            elif present.count(name) > 1:
                yield Problem("result_columns", f"the result has several columns named {name}", "keep one", name)
            else:
                yield from self.check(name, [row[present.index(name)] for row in table.rows])

    def check(self, name: str, values: list[Any]) -> Iterable[Problem]:
        return ()


class NotNull(HasColumns):
    """These columns hold no null. With no name, no column does."""

    def __call__(self, table: Table) -> Iterable[Problem]:
        if self.names:
            yield from super().__call__(table)
        else:
            for place, column in enumerate(table.columns):
                yield from self.check(column.name, [row[place] for row in table.rows])

    def check(self, name: str, values: list[Any]) -> Iterable[Problem]:
        if count := sum(value is None for value in values):
            fix = "leave those rows out or give them a value, and check the joins"
            yield Problem("result_null", f"{name} is null in {count} of the rows", fix, name, actual=count)


class HasType(HasColumns):
    """Each value that is not null is of this Python type. `numbers.Number` takes any number."""

    def __init__(self, column: str, type: type | tuple[type, ...]) -> None:
        super().__init__(column)
        self.types = type if isinstance(type, tuple) else (type,)

    def _fits(self, value: object) -> bool:
        # Python takes a bool for an int, and a datetime for a date.
        if isinstance(value, bool | datetime):
            return type(value) in self.types
        return value is None or isinstance(value, self.types)

    def check(self, name: str, values: list[Any]) -> Iterable[Problem]:
        if found := sorted({type(value).__name__ for value in values if not self._fits(value)}):
            wanted = " or ".join(each.__name__ for each in self.types)
            yield Problem("result_type", f"{name} holds {' and '.join(found)}", f"convert it to {wanted}", name)


class InRange(HasColumns):
    """Each value that is not null lies between the bounds, which count as inside."""

    def __init__(self, column: str, low: Any = None, high: Any = None) -> None:
        if low is None and high is None:
            raise ValueError("InRange needs a low or a high bound")
        super().__init__(column)
        self.low, self.high = low, high

    def _fits(self, value: Any) -> bool:
        # As a float, 0.1 is more than the Decimal 0.1.
        low, value, high = (
            _exact(each) if isinstance(each, float | Integral) else each for each in (self.low, value, self.high)
        )
        try:
            return value is None or bool((low is None or low <= value) and (high is None or value <= high))
        except (TypeError, InvalidOperation):
            return False

    def check(self, name: str, values: list[Any]) -> Iterable[Problem]:
        if count := sum(not self._fits(value) for value in values):
            message = f"{name} must be {_span(self.low, self.high)}, and is not in {count} of the rows"
            yield Problem("result_range", message, "check its units, its formula and the filters", name)


class Total(HasColumns):
    """The column sums to a control figure, or to what a callable returns when the check runs."""

    def __init__(self, column: str, expected: Amount | Callable[[], Amount | None], tolerance: Amount = 0) -> None:
        super().__init__(column)
        self.expected, self.tolerance = expected, _exact(tolerance)

    def check(self, name: str, values: list[Any]) -> Iterable[Problem]:
        numbers = [value for value in values if value is not None]
        if not all(_is_number(number) and _exact(number).is_finite() for number in numbers):
            yield Problem("result_total", f"{name} cannot be summed", "return it as a finite number", name)
            return
        control = self.expected() if callable(self.expected) else self.expected
        if control is not None and not (_is_number(control) and _exact(control).is_finite()):
            raise PgGuardError(f"the control total of {name} must be a finite number")
        expected = _exact(control or 0)
        with localcontext(prec=MAX_PREC):
            excess = sum(map(_exact, numbers), -expected)
            # Floating point sums differ with their order.
            slack = abs(expected).scaleb(-9) if any(isinstance(number, float) for number in numbers) else 0
        if abs(excess) > max(self.tolerance, slack):
            side, cause = (
                ("more", "a join that repeats rows") if excess > 0 else ("less", "a join or a limit that drops rows")
            )
            message = f"{name} sums to {side} than the control total"
            yield Problem("result_total", message, f"look for {cause}, and check the filters", name)


class RowCount:
    def __init__(self, low: int | None = None, high: int | None = None) -> None:
        if low is None and high is None:
            raise ValueError("RowCount needs a low or a high bound")
        self.low, self.high = low, high

    def __call__(self, table: Table) -> Iterable[Problem]:
        count = len(table.rows)
        bound = self.low if count < (self.low or 0) else self.high
        if count < (self.low or 0) or (self.high is not None and count > self.high):
            message = f"the number of rows is {count}, and must be {_span(self.low, self.high)}"
            yield Problem("result_rows", message, "check the filters and the grouping", limit=bound, actual=count)
