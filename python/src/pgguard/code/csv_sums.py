"""Finds the amounts of a column that add up others, and weighs them against chance.

Evidence is counted in bits: a sum that chance gives once in 1,024 tries has ten. Trying many rows costs bits.
"""

from collections.abc import Iterator
from itertools import product
from math import gcd, isclose, lgamma, log, log2
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pgguard.code.csv_records import Mask, Positions
from pgguard.code.csv_signs import Amounts, Signs

REPEAT_BITS, SURE_BITS = 0.25, 11  # The first is for the sum of one term.
_ROUNDING = 0.005  # How far a total may be from its terms, if they were rounded after the adding.
_PATIENCE = 2000  # A search gives up after so many tries without evidence.
_REACH = 250  # How many rows it looks for a group's other end, if amounts cancel.
_LONG_GROUP = 10_000  # How far it looks back if they do not.
_HALF_CENT = 50
_MAX_LEVELS = 5


class Reading(NamedTuple):
    """One way to tell a column's sums from its terms."""

    sums: Positions = np.zeros(0, np.intp)
    evidence: Amounts = np.zeros(0)  # For each sum.
    bits: float = 0  # That for them all.
    spans: Positions = np.zeros((0, 2), np.intp)  # The rows at the two ends of each group, with its sum.
    is_below: bool = False  # The subtotals follow their terms.
    total: int | None = None  # The first or the last amount, if it is exactly the sum of all terms.

    def flipped(self, count: int) -> "Reading":
        """The same for the column in the opposite order."""
        return self._replace(sums=count - 1 - self.sums, spans=count - 1 - self.spans, is_below=not self.is_below)

    def depths(self, count: int) -> Positions:
        """In how many of its groups each of the column's rows is."""
        firsts, lasts = np.sort(self.spans).T
        return np.cumsum(np.bincount(firsts, minlength=count + 1) - np.bincount(lasts + 1, minlength=count + 1))[:-1]


def best_reading(column: Amounts, signs: Signs) -> Reading:
    rows = np.flatnonzero(column != 0)
    if len(rows) < 2:
        return Reading()
    filled = rows if len(rows) < len(column) else slice(None)
    amounts, suspects, last = column[filled], [marks[filled] for marks in signs.suspects], len(rows) - 1
    # One that is a little worse than none may yet be borne out by a total.
    readings = [Reading(), *(each for each in _readings(amounts, suspects) if len(each.sums) and each.bits > -2)]
    readings = [each for each in readings if not any(_extends(other, each, len(rows)) for other in readings)]
    groups = [codes[filled] for codes in signs.categories]
    readings += [whole for each in readings for whole in _with_total(amounts, each, groups, suspects[0])]
    # Of two that fit, the one that accounts for the odd rows is the likelier.
    worth = 6 / (np.count_nonzero(suspects[-1]) or 1)
    best = max(readings, key=lambda each: each.bits + worth * suspects[-1][each.sums].sum())
    terms, noise = amounts.sum() - amounts[best.sums].sum(), len(rows) ** 0.5
    totals = (int(rows[at]) for at in (0, last) if at in best.sums and isclose(amounts[at], terms, abs_tol=noise))
    # The first and the last group take in the rows beyond them, which have no amount.
    spans = np.concatenate([[0], rows[1:-1], [len(column) - 1]])[best.spans]
    return best._replace(sums=rows[best.sums], spans=spans, total=next(totals, None))


def _readings(amounts: Amounts, suspects: list[Mask]) -> Iterator[Reading]:
    """Each search goes down the column for sums below their terms, and then up. The quickest come first."""
    count, patience, every_row = len(amounts), {1: _PATIENCE, -1: _PATIENCE}, np.ones(len(amounts), bool)
    # Amounts that cancel come to any sum by chance, if only enough of them are added.
    sizes = np.abs(amounts)
    far = _REACH if 2 * abs(amounts.sum()) < sizes.sum() else _LONG_GROUP
    searches = [
        *((marked, far, _ROUNDING) for marked in suspects),
        # The sum of a long group stands out by its size.
        (sizes > _REACH**0.5 * np.median(sizes[:_REACH]), far, 0),
        # Among small amounts, a sum by chance hides the true one, unless each group must start after the last.
        (every_row, 0, 0),
        (every_row, max(far, _PATIENCE), 0),
    ]
    for (marked, reach, rounding), step in product(searches, patience):
        marks = np.flatnonzero(marked[::step])
        tries, enough = (patience[step], 0) if reach else (_REACH, SURE_BITS)
        reading = _ledger(amounts[::step], marks[:tries], reach, rounding)
        if reading.bits > enough and len(marks) > tries:
            reading = _ledger(amounts[::step], marks, reach, rounding)
        yield (reading := reading if step == 1 else reading.flipped(count))
        if reading.bits > SURE_BITS:
            patience[step] = count  # Where there are some sums, the search for the others goes to the end.
            # Every row is accounted for. But an unmarked sum of sums may be a term that equals the subtotal above it.
            depths = reading.depths(count)[1:-1]
            if depths.all() and (rounding or (depths == 1).all()):
                return
    reach = count if count in patience.values() else _REACH
    if not amounts.min() < 0 < amounts.max():
        reach = _MAX_LEVELS  # Amounts of one sign never come back to a sum that they have passed.
    yield from (each.flipped(count) for each in _outlines(amounts[::-1], reach))
    yield from _outlines(amounts, reach)


def _extends(reading: Reading, other: Reading, count: int) -> bool:
    """Whether it has all the sums of a sure other one, and evidence for more."""
    if min(reading.bits, other.bits) <= SURE_BITS or len(reading.sums) <= len(other.sums):
        return False
    further = reading.evidence[~np.isin(reading.sums, other.sums)]
    return len(further) + len(other.sums) == len(reading.sums) and further.sum() > _choices(count, len(further))


def _choices(rows: int, sums: int) -> float:
    """The bits that it takes to pick so many sums from the rows."""
    return (lgamma(rows + 1) - lgamma(sums + 1) - lgamma(rows - sums + 1)) / log(2)


def _surprise(amounts: Amounts, terms: Amounts, is_repeat: Mask, tries: Any = 1, errors: Any = 0) -> Amounts:
    """Round amounts add up easily, as do the multiples of a price. One that repeats is no news."""
    units = np.fromiter(map(gcd, map(int, amounts.data), map(int, terms.data)), float)
    chances = tries * np.maximum(units, 2 * errors) / np.abs(amounts)
    return np.where(is_repeat, 0, np.maximum(-np.log2(chances), REPEAT_BITS))


def _ledger(amounts: Amounts, marks: Positions, reach: int, rounding: float) -> Reading:
    """Each marked row that is the sum of terms just before it. One that is not is a term itself.

    A group starts after the last one, or within `reach` rows of its sum. With no reach, the groups are a chain.
    """
    if not len(marks):
        return Reading()
    amounts = amounts[: marks[-1] + 1]
    before = np.cumsum(amounts) - amounts
    origins = before[marks] - amounts[marks]  # The running total at which each one's group would start.
    is_hopeful = np.ones(len(marks), bool) if rounding else _are_near(origins, before, np.diff(marks, prepend=0))
    view, totals, least = amounts.data, before.data, 1 if rounding else 2
    found: list[float] = []
    # `bounds` has the row after each running total of the terms alone, between groups.
    bounds, removed, group_start = {0.0: 0}, 0.0, 0
    for row, origin, may_match in zip(marks.data, origins.data, is_hopeful.data, strict=True):
        if not may_match and origin - removed not in bounds:
            continue
        # Any start but the last group's end or the table's first row could have been elsewhere.
        amount, start, tries = view[row], group_start, 1
        error = abs(origin - totals[start])
        if error > row - start + (rounding and row - start > 1 and rounding * abs(amount)):
            first = max(group_start, row - reach)
            [starts] = (before[first:row] == origin).nonzero()
            start, error = first + int(starts[-1]) if len(starts) else bounds.get(origin - removed, row), 0
            tries = 1 if origin == removed else max(row - start, 2)
        if row - start >= least and row - start >= tries:
            found += start, row, tries, error
            bounds[origin - removed] = start
            bounds[totals[row] - removed] = group_start = row + 1
            removed += amount
        elif not reach and row - group_start > _PATIENCE:
            break
    if not found:
        return Reading()
    groups = np.reshape(found, (-1, 4))
    firsts, sums = (spans := groups[:, :2].astype(np.intp)).T
    is_repeat = pd.Index(amounts).duplicated()[sums - (firsts == sums - 1)]
    evidence = _surprise(amounts[sums], amounts[sums - 1], is_repeat, *groups[:, 2:].T)
    # A chain of groups leaves chance little to choose but its end.
    cost = _choices(len(marks), len(sums)) if reach else log2(len(marks)) + np.count_nonzero(evidence)
    return Reading(sums, evidence, evidence.sum() - cost, spans, is_below=True)


def _are_near(origins: Amounts, totals: Amounts, terms: Positions) -> Mask:
    """Whether each is among the totals, but for the rounding of so many terms. That spares most rows a try."""
    totals, slack = np.sort(totals), _HALF_CENT + terms
    distances: Amounts = np.abs(totals.take(np.searchsorted(totals, origins - slack), mode="clip") - origins)
    return distances <= slack


def _outlines(amounts: Amounts, reach: int) -> Iterator[Reading]:
    """As a pivot table, whose every level holds all the amounts once."""
    rows, total = range(len(amounts)), amounts.sum()
    # A total at either end tells how many levels there are.
    ends = [(body, round(total / amounts[end], 6) - 2) for body, end in [(rows[1:], 0), (rows[:-1], -1)]]
    for body, depth in [(rows, 1), (rows, 2), *ends]:
        sums: dict[int, float] = {}
        if depth in range(1, _MAX_LEVELS + 1) and all(
            _divide(amounts, body, n, sums, reach) for n in range(int(depth), 0, -1)
        ):
            heads = np.fromiter(sums, np.intp)
            evidence = _surprise(amounts[heads], np.array([*sums.values()]), pd.Index(amounts[heads]).duplicated())
            # That several groups leave no row over is evidence too, and each further level is another try.
            bits = evidence.sum() + 2 * (np.count_nonzero(evidence >= 1) > 1) - 2 * (depth - 1)
            yield Reading(heads, evidence, bits, np.array([[0, rows[-1]]]))


def _divide(amounts: Amounts, rows: range, levels: int, sums: dict[int, float], reach: int) -> bool:
    """Whether all the rows that are not yet `sums` fall into groups, each after its sum. Adds those, with a term."""
    view, seen = amounts.data, {float(amounts[row]) for row in sums}
    terms = (row for row in rows if row not in sums)
    for head in terms:
        rest, allowance = levels * view[head], reach * abs(view[head])
        for count, row in enumerate(terms, 1):
            rest, allowance = rest - view[row], allowance - abs(view[row])
            if abs(rest) <= count:
                sums[head] = view[row]
                seen.add(view[head])
            if head in sums or allowance < 0:
                break
        # Small or equal amounts keep adding up, but seldom to a new sum.
        if head not in sums or len(sums) > _REACH + len(seen) ** 2:
            return False
    return True


def _with_total(amounts: Amounts, reading: Reading, groups: list[Positions], labelled: Mask) -> Iterator[Reading]:
    """A total holds half of what the subtotals leave of its column. So do all the rows named World."""
    terms = amounts.copy() if len(reading.sums) else amounts
    terms[reading.sums] = 0
    half = terms.sum() / 2
    low, high = sorted(half * (1 + side * _ROUNDING / 2) for side in (-1, 1))
    for codes in [None, *([] if len(reading.sums) else groups)] if half else []:
        parts = terms if codes is None else np.bincount(codes, terms)
        near = np.flatnonzero((low <= parts) & (parts <= high))
        for at in near[:2]:
            rows = np.array([at]) if codes is None else np.flatnonzero(codes == at)
            others, error = np.delete(amounts, sums := np.append(reading.sums, rows)), 2 * abs(parts[at] - half)
            is_end = codes is None and at in (0, len(amounts) - 1)
            # Multiples of 25 add up more easily than other whole numbers, and multiples of a price far more.
            factor = gcd(*map(int, others[:50]))
            unit = max(10 ** (len(str(factor)) - len(str(factor).rstrip("0"))), factor / 8)
            is_close = error <= unit * len(others) / 2 + 1e-12 * abs(half) or labelled[rows].all()
            if is_close and 2 * len(rows) <= len(others) and (is_end or not len(reading.sums)):
                # The larger it is beside the others, the less it is like data, and the fewer could have been it.
                size = abs(half) / len(rows) / np.abs(others).mean()
                bits = log2(abs(half) / max(unit, 2 * error)) + np.clip(4 * log2(max(size - 1, 0.5)) - 2, -4, 4)
                rivals = np.count_nonzero(np.abs(parts) >= abs(half) / 2) * (2 if codes is None else 1)
                bits = max(bits, 0.5) if is_end else bits - log2(rivals)
                # Two halves may be income and spending.
                bits = bits if len(near) == 1 else min(bits, 1)
                evidence = np.append(reading.evidence, np.full(len(rows), bits))
                spans = np.array([[0, len(amounts) - 1]]) if codes is None else reading.spans
                yield Reading(sums, evidence, reading.bits + bits, spans, reading.is_below)
