"""Tells total, subtotal and balance rows from data, by their arithmetic, their shape and their label.

Each sign earns a row points. One that adds up and has SURE points is left out. At DOUBTFUL the user must decide.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_records import Mask

NOTABLE, DOUBTFUL, SURE = 1, 2, 3
MAX_AFTER_TOTAL = 5

# A search gives up once this many more rows fail to add up than do, and looks back over this many subtotals.
_MAX_MISSES = 200
_MAX_STARTS = 50
_MAX_DEPTH = 6
# This share of the rows that look like subtotals must add up, or none counts.
_HABIT = 0.7


@dataclass(frozen=True)
class Signs:
    """An entry for each row."""

    amounts: NDArray[np.float64]  # A column for each column of numbers, with 0 for a gap.
    noise: NDArray[np.float64]  # For each column, what adding it up can lose.
    is_term: Mask  # For each amount, that it is not 0.
    blank: Mask  # It has none of the amounts.
    labelled: Mask  # These three are its Label.
    bare: Mask
    balance: Mask
    detailed: Mask  # It fills several cells with other things than amounts,
    nameless: Mask  # or none, unlike most rows.
    odd: Mask  # It is foreign, leaves out what most rows have, or stands apart from them.
    lacks_amount: Mask  # It has such a gap among the amounts.
    is_foreign: Mask  # It has a word among numbers or dates.
    statistics: int  # How many of the last rows have a label such as "Average", which is also a rating.


class _Sum(NamedTuple):
    terms: int
    agreeing: int  # Columns
    differing: int
    is_precise: bool  # Too much agrees for chance: three digits, or two columns.


class _Ledger:
    """Finds the rows that add up the rows before them, back to the start or to an earlier such row."""

    def __init__(self, signs: Signs, step: int) -> None:
        self._amounts, self._is_term, self._noise = signs.amounts[::step], signs.is_term[::step], signs.noise
        self._labelled, self._odd, self._blank = signs.labelled[::step], signs.odd[::step], signs.blank[::step]
        self._last_alone = self._among(np.zeros_like(self._odd))

    def search(self) -> dict[int, _Sum]:
        """Among small numbers some rows add up by chance. Subtotals are a habit, and run on to the table's end."""
        last = len(self._odd) - 1
        by_label = self._habit(self._labelled)
        if last in by_label and self._labelled[last] and len(by_label) >= self._labelled.sum():
            return by_label
        if last in (found := self._habit(self._odd | self._labelled)) and len(found) > max(len(by_label), 1):
            return found
        return max(by_label or self._last_alone, self._nested(), key=len)

    def _habit(self, candidates: Mask) -> dict[int, _Sum]:
        candidates = candidates & ~self._blank
        found = self._among(candidates) if candidates[:-1].any() else self._last_alone
        return found if len(found.keys() - {len(candidates) - 1}) >= _HABIT * candidates[1:-1].sum() else {}

    def _among(self, candidates: Mask) -> dict[int, _Sum]:
        """Tries the last row too."""
        found: dict[int, _Sum] = {}
        # The sums and the counts of terms before the row, and where each open group begins, without the rows found.
        before = np.zeros((2, self._amounts.shape[1]))
        starts = before[None]
        rows, row, last, misses = map(int, np.flatnonzero(candidates[:-1])), -1, len(candidates) - 1, 0
        while row != last:
            previous, row = row, next(rows, last) if misses < _MAX_MISSES + len(found) else last
            before = before + self._tally(previous + 1, row)
            start, match = self._match(row, before - starts, rounded=self._labelled[row] or row == last)
            if match and (match.terms > 1 or self._labelled[row] or (candidates[row] and not misses)):
                found[row] = match
                starts = np.concatenate([starts[: start + 1], [before]])
            else:
                misses, before = misses + 1, before + self._tally(row, row + 1)
                starts = np.concatenate([starts, [before]]) if self._labelled[row] else starts
            starts = np.delete(starts, 1, axis=0) if len(starts) > _MAX_STARTS else starts
        return found

    def _nested(self) -> dict[int, _Sum]:
        """Rows that nothing else speaks for count only if their groups make up the whole table."""
        found: dict[int, _Sum] = {}
        sums: dict[float, bool] = {}  # Equal sums count once, as a list of prices repeats them.
        is_loose: list[bool] = []  # For each group, or row in no group, so far.
        groups = np.zeros((0, 2, self._amounts.shape[1]))  # The sums and counts of terms from each on.
        for row in map(int, np.flatnonzero(~self._blank)):
            start, match = self._match(row, groups, rounded=False)
            if match:
                found[row], groups, is_loose[start:] = match, groups[: start + 1], [False]
                if match.terms > 1:
                    sums[self._amounts[row].sum()] = match.is_precise
            else:
                own = np.array([self._amounts[row], self._is_term[row]])
                groups, is_loose = np.concatenate([groups + own, [own]]), [*is_loose, True]
            if any(is_loose[:-_MAX_MISSES]) or _is_chance(len(found), len(sums)):
                return {}
            groups, is_loose = groups[-_MAX_MISSES:], is_loose[-_MAX_MISSES:]
        is_precise = any(sums.values())
        if any(is_loose) or len(sums) < 2 or (not is_precise and (self._amounts < 0).any()):
            return {}
        return dict.fromkeys(found, _Sum(2, 1, 0, is_precise))

    def _tally(self, start: int, stop: int) -> NDArray[np.float64]:
        """The sums of these rows, and the counts of their terms."""
        return np.array([self._amounts[start:stop].sum(axis=0), [*map(np.count_nonzero, self._is_term[start:stop].T)]])

    def _match(self, row: int, groups: NDArray[np.float64], *, rounded: bool) -> tuple[int, _Sum | None]:
        """The last of the groups that the row is the sum of. Its terms may have been `rounded` after the adding."""
        own, labelled = self._amounts[row], self._labelled[row]
        errors = np.abs(own - groups[:, 0]) - self._noise
        agreements = (own != 0) & (errors <= rounded * 1e-3 * np.abs(own))
        for start in np.flatnonzero(agreements.any(axis=1))[::-1]:
            agrees = agreements[start]
            terms = int(groups[start, 1, agrees].max())
            agreeing, differing = int(agrees.sum()), int((own[~agrees] != 0).sum())
            exact = own[agrees & (labelled | (errors[start] <= 0))]
            is_long = any(map(_has_three_digits, exact))
            # A code, a year or a rate does not add up.
            if not differing or (terms > 1 and (labelled or is_long or agreeing >= differing)):
                return int(start), _Sum(terms, agreeing, differing, is_long or len(exact) > 1)
        return 0, None


def _has_three_digits(value: float) -> bool:
    return float(f"{value:.2g}") != value


def _is_chance(matches: int, distinct_sums: int) -> bool:
    """Small or equal amounts keep adding up, but to the same few sums."""
    return matches > _MAX_MISSES + 20 * distinct_sums


def _runs(column: NDArray[np.float64], noise: float) -> NDArray[np.int8]:
    """Points for the rows that close a run with its sum, if such runs of any length make up the whole column."""
    points, ends, size = np.zeros(len(column), np.int8), [-1], 64
    sums: set[float] = set()
    largest = max(column.max(), -column.min())
    while (start := ends[-1] + 1) < len(column) and not _is_chance(len(ends), len(sums)):
        run = column[start : start + size]
        if len(hits := np.flatnonzero((np.abs(run.cumsum() - 2 * run) <= noise) & (run != 0))):
            ends.append(start + hits[0])
            size = 64
            sums.update(run[hits[:1]] if hits[0] > 1 else [])
        elif len(run) < size or np.abs(run).sum() >= 100 * largest:
            break
        else:
            size *= 4
    if len(ends) > 2 and not column[ends[-1] + 1 :].any():
        points[ends[1:]] = min(sum(map(_has_three_digits, sums)), DOUBTFUL)
    return points


def _outline(amounts: NDArray[np.float64], labelled: Mask) -> dict[int, _Sum]:
    """The totals of a pivot table. The grand total is at either end, and each level below it adds up to it again."""
    fullest_first = sorted(amounts.T, key=np.count_nonzero, reverse=True)
    for column, end in product(fullest_first, (len(amounts) - 1, 0)):
        depth = round(column.sum() / column[end], 6) - 2 if column[end] else 0
        if depth not in range(1, _MAX_DEPTH):
            continue
        rows = np.setdiff1d(np.flatnonzero(column), [end]).tolist()
        for order in rows, rows[::-1]:
            heads: list[int] = []
            owed: list[float] = []  # To each head whose group is open.
            for row in order:
                if len(owed) < depth:
                    heads.append(row)
                    owed.append(column[row])
                else:
                    owed = [rest - column[row] for rest in owed]
                    while owed and abs(owed[-1]) <= 1e-9 * abs(column[end]):
                        owed.pop()
            terms = len(rows) - len(heads)
            # Equal amounts pair up by chance, so without a label most rows must be terms.
            if not owed and min(terms, len(heads)) > 1 and (labelled[end] or terms > len(heads)):
                return dict.fromkeys([end, *heads], _Sum(terms, 1, 0, labelled[end] or _has_three_digits(column[end])))
    return {}


def points_of(signs: Signs) -> NDArray[np.int8]:
    amounts, labelled, odd = signs.amounts, signs.labelled, signs.odd
    found = below = _Ledger(signs, 1).search()
    if len(below) < max(labelled.sum(), 1):
        above = _Ledger(signs, -1).search()
        found = max(below, {len(odd) - 1 - row: match for row, match in above.items()}, key=len)
    if len(outline := _outline(amounts, labelled)) > sum(labelled[row] for row in found):
        found = outline

    points = _points_by_looks(signs)
    _add_for_sums(points, signs, found)
    if not found:
        for (column, error), step in product(zip(amounts.T, signs.noise, strict=True), (1, -1)):
            np.maximum(points, _runs(column[::step], error)[::step], out=points)
        # Groups of one row look like the two sides of a booking.
        is_paired = len(odd) > 3 and all(np.array_equal(column[::2], column[1::2]) for column in amounts.T)
        if is_paired and (amounts != amounts[0]).any():
            points[1::2] = np.maximum(points[1::2], NOTABLE)

    # The opening balance is a term of the closing one.
    if any(signs.balance[row] and points[row] == SURE for row in found):
        is_opening = np.arange(len(odd)) == (0 if found is below else len(odd) - 1)
        points[(signs.bare | is_opening) & signs.balance] = SURE
    _add_for_the_end(points, signs, max(below) if below and found is below else len(odd) - 1)
    return points


def _points_by_looks(signs: Signs) -> NDArray[np.int8]:
    """What does not add up is never sure by its label, unless it cannot be data."""
    labelled, bare, detailed = signs.labelled, signs.bare, signs.detailed
    are_labels_odd = 2 * signs.odd[labelled].sum() > labelled.sum()
    points: NDArray[np.int8] = labelled.astype(np.int8) + bare - detailed + (signs.odd & are_labels_odd)
    points[-1] += not detailed[-1]
    points[:] = np.minimum(points, DOUBTFUL) * labelled
    if signs.nameless[-1] and signs.nameless.sum() == 1 and len(points) > 2:
        points[-1] = DOUBTFUL
    points[labelled & signs.is_foreign] = SURE
    points[bare & ((signs.blank & ~detailed) | (signs.balance & signs.lacks_amount))] = SURE
    return points


def _add_for_sums(points: NDArray[np.int8], signs: Signs, found: dict[int, _Sum]) -> None:
    labelled, odd = signs.labelled, signs.odd
    is_label_common = labelled.sum() > 2 * len(found) + 2  # As a brand named Total is.
    cancels = bool(found and (signs.amounts < 0).any())
    has_groups = any(labelled[row] and match.terms > 1 for row, match in found.items())
    for row, match in found.items():
        earned = (match.terms > 1) + (match.terms > 2) + match.is_precise + (len(found) > 1)
        earned += int(odd[row]) + int(signs.nameless[row])
        if labelled[row] and has_groups and (match.is_precise or not is_label_common):
            earned += 2
        else:
            earned += (int(labelled[row]) + int(signs.bare[row])) * (not is_label_common) - int(signs.detailed[row])
            # Where amounts cancel, a sum is no larger than its terms, and so more easily met.
            earned -= (match.differing >= match.agreeing) + cancels * ((not odd[row]) + (not match.is_precise))
        points[row] = max(points[row], min(earned, SURE))


def _add_for_the_end(points: NDArray[np.int8], signs: Signs, last_total: int) -> None:
    count = len(points)
    # A summary such as "Entradas" adds up only some of the rows, but it lacks the date that they all have.
    sparse = np.flatnonzero(signs.odd & ~signs.lacks_amount & ~signs.blank)
    if len(sparse) and count - sparse[0] <= MAX_AFTER_TOTAL:
        points[sparse] = np.maximum(points[sparse], NOTABLE * (sparse[0] > len(sparse)))
    # What follows the last total is seldom data: a tax, a net sum, an average.
    if count - last_total <= MAX_AFTER_TOTAL and points[last_total] == SURE and not signs.balance[last_total]:
        points[last_total:] = np.maximum(points[last_total:], DOUBTFUL)
    for row in range(count - signs.statistics, count):
        points[row] = SURE if signs.is_foreign[row] else max(points[row - 1], NOTABLE)
