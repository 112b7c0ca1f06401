"""Finds the amounts of a column that add up others, and weighs them against chance.

Evidence is counted in bits: a sum that chance gives once in 1,024 tries has ten. Trying many rows costs bits.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import gcd, isclose, lgamma, log, log2
from typing import NamedTuple

import numpy as np

from pgguard.code.csv_records import Mask, Positions
from pgguard.code.csv_signs import Amounts, Signs

REPEAT_BITS, SURE_BITS = 0.25, 11  # The first is for the sum of one term.
_ROUNDING = 0.005  # How far a total may be from its terms, if they were rounded after the adding.
_PATIENCE = 2000  # A search gives up after so many tries without evidence.
_REACH = 250  # How many rows it looks back for a group's start, and ahead for a group's end if amounts cancel.


class Reading(NamedTuple):
    """One way to tell a column's sums from its terms."""

    sums: dict[int, float]  # The evidence for each, by row.
    bits: float = 0  # That for them all.
    spans: Sequence[tuple[int, int]] = ()  # From each group's far end to its sum.
    is_below: bool = False  # The subtotals follow their terms.
    total: int | None = None  # The first or the last amount, if it is exactly the sum of all terms.

    def moved(self, rows: Positions | range) -> "Reading":
        sums = {int(rows[at]): bits for at, bits in self.sums.items()}
        return self._replace(sums=sums, spans=[(int(rows[start]), int(rows[end])) for start, end in self.spans])


def best_reading(column: Amounts, signs: Signs) -> Reading:
    rows = np.flatnonzero(column != 0)
    if len(rows) < 2:
        return Reading({})
    filled = rows if len(rows) < len(column) else slice(None)
    amounts, places, suspects = column[filled], range(len(rows)), [marks[filled] for marks in signs.suspects]
    # The sum of a long group stands out by its size.
    is_large = np.abs(amounts) > _REACH**0.5 * np.median(np.abs(amounts[:_REACH]))
    readings = [Reading({})]
    for step in (1, -1):
        ordered = amounts[::step]
        found = [_ledger(ordered, np.flatnonzero(marks[::step]), 1, _ROUNDING) for marks in suspects]
        found.append(large := _ledger(ordered, np.flatnonzero(is_large[::step]), 2, 0))
        # Where there are some sums, the search for the others goes to the end.
        extra = len(rows) * (large.bits > SURE_BITS)
        found.append(_ledger(ordered, places, 2, 0, _PATIENCE + extra))
        found += [each.moved(places[::-1]) for each in _outlines(ordered[::-1], _REACH + extra)]
        # One that is a little worse than none may yet be borne out by a total.
        readings += [
            each.moved(places[::step])._replace(is_below=step == 1) for each in found if each.sums and each.bits > -2
        ]
    groups = [codes[filled] for codes in signs.categories]
    readings += [whole for each in readings for whole in _with_total(amounts, each, groups, suspects[0])]
    # Of two that fit, the one that accounts for the odd rows is the likelier.
    worth = 6 / (np.count_nonzero(suspects[-1]) or 1)
    best = max(readings, key=lambda each: each.bits + worth * suspects[-1][[*each.sums]].sum())
    terms, noise = amounts.sum() - amounts[[*best.sums]].sum(), len(rows) ** 0.5
    totals = (int(rows[at]) for at in (0, places[-1]) if at in best.sums and isclose(amounts[at], terms, abs_tol=noise))
    return best.moved(rows)._replace(total=next(totals, None))


def _surprise(amount: float, term: float, seen: set[float], tries: int = 1, error: float = 0) -> float:
    """Round amounts add up easily, as do the multiples of a price. One that repeats is no news."""
    chance = tries * max(gcd(int(amount), int(term)), 2 * error) / abs(amount)
    bits = 0 if amount in seen else max(-log2(chance), REPEAT_BITS)
    seen.add(amount)
    return bits


def _ledger(amounts: Amounts, marks: Iterable[int], least: int, rounding: float, patience: int = _PATIENCE) -> Reading:
    """Each marked row that is the sum of `least` or more terms just before it. One that is not is a term itself."""
    sums: dict[int, float] = {}
    seen: set[float] = set()
    # The row after each running total of the terms: for those between groups, and for those since the last group.
    spans, view, bounds, starts = [], amounts.data, {0.0: 0}, {0.0: 0}
    total = group_total = term = bits = 0.0
    done = group_start = tried = 0
    for row in map(int, marks):
        if row > done + _REACH:
            total, done = total + amounts[done : row - _REACH].sum(), row - _REACH
        while done < row:
            seen.add(term)
            total, term, done = total + view[done], view[done], done + 1
            starts[total] = done
        # Most groups start after the last one. Any other start but the table's could have been elsewhere.
        amount, start, tried, tries = view[row], group_start, tried + 1, 1
        error = abs(total - group_total - amount)
        if error > row - start + (rounding and row - start > 1 and rounding * abs(amount)):
            start, error = starts.get(total - amount) or bounds.get(total - amount, row), 0
            tries = 1 if total == amount else max(row - start, 2)
        if row - start >= least and row - start >= tries:
            sums[row] = _surprise(amount, term, seen, tries, error)
            spans.append((start, row))
            bits, group_total = bits + sums[row], total
            bounds[total - amount], starts = start, {}
            bounds[total] = group_start = done = row + 1
        elif tried > patience + 10 * bits:
            break
    choices = lgamma(tried + 1) - lgamma(len(sums) + 1) - lgamma(tried - len(sums) + 1)
    return Reading(sums, bits - choices / log(2), spans)


def _outlines(amounts: Amounts, reach: int) -> Iterator[Reading]:
    """As a pivot table, whose every level holds all the amounts once."""
    rows, total = range(len(amounts)), amounts.sum()
    # A total at either end tells how many levels there are.
    ends = [(body, round(total / amounts[end], 6) - 2) for body, end in [(rows[1:], 0), (rows[:-1], -1)]]
    for body, depth in [(rows, 1), (rows, 2), *ends]:
        sums: dict[int, float] = {}
        if depth in (1, 2, 3, 4, 5) and all(_divide(amounts, body, n, sums, reach) for n in range(int(depth), 0, -1)):
            # That several groups leave no row over is evidence too, and each further level is another try.
            bits = sum(sums.values()) + 2 * (sum(bits >= 1 for bits in sums.values()) > 1) - 2 * (depth - 1)
            yield Reading(sums, bits, [(0, rows[-1])])


def _divide(amounts: Amounts, rows: range, levels: int, sums: dict[int, float], reach: int) -> bool:
    """Whether all the rows that are not yet `sums` fall into groups, each after its sum. Adds those sums."""
    view, seen = amounts.data, {float(amounts[row]) for row in sums}
    terms = (row for row in rows if row not in sums)
    for head in terms:
        rest, allowance = levels * view[head], reach * abs(view[head])
        for count, row in enumerate(terms, 1):
            rest, allowance = rest - view[row], allowance - abs(view[row])
            if abs(rest) <= count:
                sums[head] = _surprise(view[head], view[row], seen)
            if head in sums or allowance < 0:
                break
        # Small or equal amounts keep adding up, but seldom to a new sum.
        if head not in sums or len(sums) > _REACH + len(seen) ** 2:
            return False
    return True


def _with_total(amounts: Amounts, reading: Reading, groups: list[Positions], labelled: Mask) -> Iterator[Reading]:
    """A total holds half of what the subtotals leave of its column. So do all the rows named World."""
    terms = amounts.copy() if reading.sums else amounts
    terms[[*reading.sums]] = 0
    half = terms.sum() / 2
    low, high = sorted(half * (1 + side * _ROUNDING / 2) for side in (-1, 1))
    for codes in [None, *([] if reading.sums else groups)] if half else []:
        parts = terms if codes is None else np.bincount(codes, terms)
        near = np.flatnonzero((low <= parts) & (parts <= high))
        for at in near[:2]:
            rows = np.array([at]) if codes is None else np.flatnonzero(codes == at)
            others, error = np.delete(amounts, [*rows, *reading.sums]), 2 * abs(parts[at] - half)
            is_end = codes is None and at in (0, len(amounts) - 1)
            # Multiples of 25 add up more easily than other whole numbers, and multiples of a price far more.
            factor = gcd(*map(int, others[:50]))
            unit = max(10 ** (len(str(factor)) - len(str(factor).rstrip("0"))), factor / 8)
            is_close = error <= unit * len(others) / 2 + 1e-12 * abs(half) or labelled[rows].all()
            if is_close and 2 * len(rows) <= len(others) and (is_end or not reading.sums):
                # The larger it is beside the others, the less it is like data, and the fewer could have been it.
                size = abs(half) / len(rows) / np.abs(others).mean()
                bits = log2(abs(half) / max(unit, 2 * error)) + np.clip(4 * log2(max(size - 1, 0.5)) - 2, -4, 4)
                rivals = np.count_nonzero(np.abs(parts) >= abs(half) / 2) * (2 if codes is None else 1)
                bits = max(bits, 0.5) if is_end else bits - log2(rivals)
                # Two halves may be income and spending.
                bits = bits if len(near) == 1 else min(bits, 1)
                sums = reading.sums | dict.fromkeys(rows.tolist(), bits)
                yield Reading(sums, reading.bits + bits, [(0, len(amounts) - 1)] * (codes is None), reading.is_below)
