"""Finds the amounts of a column that add up others, and weighs them against chance.

Evidence is counted in bits: a sum that chance gives once in 1,024 tries has ten. Trying many rows costs bits.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from math import gcd, isclose, lgamma, log, log2
from typing import NamedTuple

import numpy as np

from pgguard.code.csv_signs import Amounts, Signs

REPEAT_BITS = 0.25  # For the sum of one term.
_ROUNDING = 0.005  # How far a total may be from its terms, if they were rounded after the adding.
_PATIENCE = 250  # A search gives up after so many rows without evidence.


class Reading(NamedTuple):
    """One way to tell a column's sums from its terms."""

    sums: dict[int, float]  # The evidence for each, by row.
    cost: float = 0
    is_below: bool = False  # The subtotals follow their terms.
    has_total: bool = False  # The first or the last amount is exactly the sum of all terms.

    @property
    def bits(self) -> float:
        return sum(self.sums.values()) - self.cost


def best_reading(amounts: Amounts, signs: Signs) -> Reading:
    sizes, is_filled = np.abs(amounts), amounts != 0
    ends = {is_filled.argmax(), len(amounts) - 1 - is_filled[::-1].argmax()}
    # The sum of a group that outlasts the patience stands out by its size.
    is_large = sizes > _PATIENCE**0.5 * np.median([*islice(filter(None, sizes.data), _PATIENCE)] or 0)
    readings = [Reading({})]
    for step in (1, -1):
        column, rows = amounts[::step], range(len(amounts))[::step]
        found = [_ledger(column, np.flatnonzero(marks[::step]), 1, _ROUNDING) for marks in signs.suspects]
        found += [_ledger(column, marks, 2, 0) for marks in (range(len(rows)), np.flatnonzero(is_large[::step]))]
        for each in [*found, *_outlines(column[::-1])]:
            # One that is a little worse than none may yet be borne out by a total.
            if each.sums and each.bits > -2:
                readings.append(Reading({rows[at]: bits for at, bits in each.sums.items()}, each.cost, step == 1))
    readings += [whole for each in readings for whole in _with_total(amounts, each, signs, ends)]
    # Of two that fit, the one that accounts for the odd rows is the likelier.
    worth = 4 / (np.count_nonzero(signs.suspects[-1]) or 1)
    best = max(readings, key=lambda each: each.bits + worth * signs.suspects[-1][[*each.sums]].sum())
    total, noise = amounts.sum() - amounts[[*best.sums]].sum(), len(amounts) ** 0.5
    return best._replace(has_total=any(isclose(amounts[end], total, abs_tol=noise) for end in ends & best.sums.keys()))


def _surprise(amount: float, term: float, seen: set[float], tries: int = 1, error: float = 0) -> float:
    """Round amounts add up easily, as do the multiples of a price. One that repeats is no news."""
    chance = tries * max(gcd(int(amount), int(term)), 2 * error) / abs(amount)
    bits = 0 if amount in seen else max(-log2(chance), REPEAT_BITS)
    seen.add(amount)
    return bits


def _ledger(amounts: Amounts, marks: Iterable[int], min_terms: int, rounding: float) -> Reading:
    """Each marked row that is the sum of some terms just before it. One that is not is a term itself."""
    sums: dict[int, float] = {}
    seen: set[float] = set()
    view, starts = amounts.data, {0.0: 0}  # How many terms each running total took.
    total = group_total = term = bits = 0.0
    count = group_count = done = tried = 0
    for row in filter(view.__getitem__, map(int, marks)):
        if row - done > _PATIENCE:
            total += amounts[done : (done := row - _PATIENCE)].sum()
        for amount in filter(None, view[done:row]):
            seen.add(term)
            total, count, term = total + amount, count + 1, amount
            starts[total] = count
        # Most groups start after the last one. Any other start but the table's could have been elsewhere.
        amount, done, tried = view[row], row, tried + 1
        terms, error, tries = count - group_count, abs(total - group_total - amount), 1
        if error > terms + rounding * abs(amount) * (terms > 1):
            terms, error = count - starts.get(total - amount, count), 0
            tries = 1 if terms == count else max(terms, 2)
        if terms >= max(min_terms, tries):
            sums[row] = _surprise(amount, term, seen, tries, error)
            bits, done, group_total, group_count = bits + sums[row], row + 1, total, count
        elif tried > _PATIENCE + 10 * bits:
            break
    return Reading(sums, (lgamma(tried + 1) - lgamma(len(sums) + 1) - lgamma(tried - len(sums) + 1)) / log(2))


def _outlines(amounts: Amounts) -> Iterator[Reading]:
    """As a pivot table, whose every level holds all the amounts once. Rows are counted from the end."""
    rows, total = range(len(amounts)), amounts.sum()
    # A total at either end tells how many levels there are.
    layouts = [(rows[1:], amounts[0]), (rows[:-1], amounts[-1])]
    for body, depth in [(rows, 1), (rows, 2), *((body, round(total / end, 6) - 2) for body, end in layouts if end)]:
        sums: dict[int, float] = {}
        seen: set[float] = set()
        if depth in (1, 2, 3, 4, 5) and all(_divide(amounts, body, n, sums, seen) for n in range(int(depth), 0, -1)):
            # That several groups leave no row over is evidence too.
            cost = 2 * (depth - 1) - 2 * (sum(bits >= 1 for bits in sums.values()) > 1)
            yield Reading({~row: bits for row, bits in sums.items()}, cost)


def _divide(amounts: Amounts, rows: range, levels: int, sums: dict[int, float], seen: set[float]) -> bool:
    """Whether all the rows that are not yet `sums` fall into groups, each after its sum. Adds those sums."""
    view = amounts.data
    terms = (row for row in rows if view[row] and row not in sums)
    for head in terms:
        rest, allowance = levels * view[head], _PATIENCE * abs(view[head])
        for count, row in enumerate(terms, 1):
            rest, allowance = rest - view[row], allowance - abs(view[row])
            if abs(rest) <= count:
                sums[head] = _surprise(view[head], view[row], seen)
            if head in sums or allowance < 0:
                break
        # Small or equal amounts keep adding up, but seldom to a new sum.
        if head not in sums or len(sums) > _PATIENCE + len(seen) ** 2:
            return False
    return True


def _with_total(amounts: Amounts, reading: Reading, signs: Signs, ends: set[np.intp]) -> Iterator[Reading]:
    """A total holds half of what the subtotals leave of its column. So do all the rows named World."""
    terms = amounts.copy() if reading.sums else amounts
    terms[[*reading.sums]] = 0
    half = terms.sum() / 2
    low, high = sorted(half * (1 + side * _ROUNDING / 2) for side in (-1, 1))
    for codes in [None, *([] if reading.sums else signs.categories)] if half else []:
        parts = terms if codes is None else np.bincount(codes, terms)
        near = np.flatnonzero((low <= parts) & (parts <= high))
        for at in near[:2]:
            rows = np.array([at]) if codes is None else np.flatnonzero((terms != 0) & (codes == at))
            others, error = np.delete(terms, rows), 2 * abs(parts[at] - half)
            others, is_end = others[others != 0], codes is None and at in ends
            # Multiples of 25 add up more easily than other whole numbers, and multiples of a price far more.
            factor = gcd(*map(int, others[:50]))
            unit = max(10 ** (len(str(factor)) - len(str(factor).rstrip("0"))), factor / 8)
            is_close = error <= unit * len(others) / 2 + 1e-12 * abs(half) or signs.labelled[rows].all()
            if is_close and 2 * len(rows) <= len(others) and (is_end or not reading.sums):
                # The larger it is beside the others, the less it is like data, and the fewer could have been it.
                size = abs(half) / len(rows) / np.abs(others).mean()
                bits = log2(abs(half) / max(unit, 2 * error)) + np.clip(4 * log2(max(size - 1, 0.5)) - 2, -4, 4)
                bits = max(bits, 0.5) if is_end else bits - 1 - log2(np.count_nonzero(np.abs(parts) >= abs(half) / 2))
                # Two halves may be income and spending.
                bits = bits if len(near) == 1 else min(bits, 1)
                yield reading._replace(sums=reading.sums | dict.fromkeys(rows.tolist(), bits / len(rows)))
