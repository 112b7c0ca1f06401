"""Tells total, subtotal and balance rows from data, by their arithmetic, their shape and their label.

Each sign earns a row points. One that adds up and has SURE points is left out. At DOUBTFUL the user must decide.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_labels import Label
from pgguard.code.csv_records import Mask

NOTABLE, DOUBTFUL, SURE = 1, 2, 3
MAX_AFTER_TOTAL = 5

# A search gives up once this many more rows fail to add up than do, and looks back over this many subtotals.
_MAX_MISSES = 200
_MAX_STARTS = 50
_MAX_DEPTH = 6
_MAX_NESTED_ROWS = 5000
# This share of the rows that look like subtotals must add up, or none counts.
_HABIT = 0.7


@dataclass(frozen=True)
class Signs:
    """An entry for each row."""

    amounts: NDArray[np.float64]  # A column for each column of numbers, with 0 for a gap.
    labels: NDArray[np.uint8]  # Of Label.
    words: NDArray[np.int16]  # How many cells it fills with other things than amounts.
    has_gap: Mask  # It leaves out what most rows have, or stands apart from them.
    lacks_amount: Mask  # That gap is among the amounts.
    is_foreign: Mask  # It has a word among numbers or dates.
    statistics: int  # How many of the last rows have a label such as "Average", which is also a rating.


class _Sum(NamedTuple):
    terms: int
    agreeing: int  # Columns
    differing: int
    is_precise: bool  # Too much agrees for chance: three digits, or two columns.


class _Ledger:
    """Finds the rows that add up the rows before them, back to the start or to an earlier such row."""

    def __init__(self, amounts: NDArray[np.float64], labelled: Mask) -> None:
        self._amounts, self._labelled = amounts, labelled
        self._sums, self._terms = np.cumsum(amounts, axis=0), np.cumsum(amounts != 0, axis=0, dtype=np.int32)
        self._noise = 1e-12 * np.maximum(self._sums.max(axis=0), -self._sums.min(axis=0))

    def search(self, odd: Mask) -> dict[int, _Sum]:
        """Among small numbers some rows add up by chance. Subtotals are a habit, and run on to the table's end."""
        last = len(odd) - 1
        by_label = self._habit(self._labelled)
        if last in by_label and self._labelled[last] and len(by_label) >= self._labelled.sum():
            return by_label
        if last in (found := self._habit(odd | self._labelled)) and len(found) > max(len(by_label), 1):
            return found
        return max(by_label or self._among(np.zeros_like(odd)), self._nested(), key=len)

    def _habit(self, candidates: Mask) -> dict[int, _Sum]:
        candidates = candidates & self._amounts.any(axis=1)
        found = self._among(candidates)
        return found if len(found.keys() - {len(candidates) - 1}) >= _HABIT * candidates[1:-1].sum() else {}

    def _among(self, candidates: Mask) -> dict[int, _Sum]:
        """Tries the last row too."""
        found: dict[int, _Sum] = {}
        left_out = np.zeros((2, self._amounts.shape[1]))
        # The sums and the counts of terms where each open group begins, without the rows that were found.
        starts = left_out[None]
        rows, row, last, misses = map(int, np.flatnonzero(candidates[:-1])), -1, len(candidates) - 1, 0
        while row != last:
            row = next(rows, last) if misses < _MAX_MISSES + len(found) else last
            own = np.array([self._amounts[row], self._amounts[row] != 0])
            before = np.array([self._sums[row], self._terms[row]]) - own - left_out
            start, match = self._match(row, before - starts, rounded=self._labelled[row] or row == last)
            if match and (match.terms > 1 or self._labelled[row] or (candidates[row] and not misses)):
                found[row], left_out = match, left_out + own
                starts = np.concatenate([starts[: start + 1], [before]])
            else:
                misses += 1
                starts = np.concatenate([starts, [before + own]]) if self._labelled[row] else starts
            starts = np.delete(starts, 1, axis=0) if len(starts) > _MAX_STARTS else starts
        return found

    def _nested(self) -> dict[int, _Sum]:
        """Rows that nothing else speaks for count only if their groups make up the whole table."""
        if len(self._amounts) > _MAX_NESTED_ROWS:
            return {}
        found: dict[int, _Sum] = {}
        is_loose: list[bool] = []  # For each group, or row in no group, so far.
        groups = np.zeros((0, 2, self._amounts.shape[1]))  # The sums and counts of terms from each on.
        for row in map(int, np.flatnonzero(self._amounts.any(axis=1))):
            start, match = self._match(row, groups, rounded=False)
            if match:
                found[row], groups, is_loose[start:] = match, groups[: start + 1], [False]
            else:
                own = np.array([self._amounts[row], self._amounts[row] != 0])
                groups, is_loose = np.concatenate([groups + own, [own]]), [*is_loose, True]
            if any(is_loose[:-_MAX_MISSES]):
                return {}
            groups, is_loose = groups[-_MAX_MISSES:], is_loose[-_MAX_MISSES:]
        # Equal sums count once, as a list of prices repeats them.
        sums = {self._amounts[row].sum(): match.is_precise for row, match in found.items() if match.terms > 1}
        is_precise = any(sums.values())
        if any(is_loose) or len(sums) < 2 or (not is_precise and (self._amounts < 0).any()):
            return {}
        return dict.fromkeys(found, _Sum(2, 1, 0, is_precise))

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
    labelled, bare = signs.labels != 0, signs.labels & Label.BARE != 0
    balance = signs.labels & Label.BALANCE != 0
    odd = signs.has_gap | signs.is_foreign
    detailed = (signs.words > 1) & ~(bare & balance)
    nameless = (signs.words == 0) & (2 * (signs.words == 0).sum() <= len(odd))

    found = below = _Ledger(signs.amounts, labelled).search(odd)
    if len(below) < max(labelled.sum(), 1):
        above = _Ledger(signs.amounts[::-1], labelled[::-1]).search(odd[::-1])
        found = max(below, {len(odd) - 1 - row: match for row, match in above.items()}, key=len)
    if len(outline := _outline(signs.amounts, labelled)) > sum(labelled[row] for row in found):
        found = outline
    # As a brand named Total is.
    is_label_common = labelled.sum() > 2 * len(found) + 2

    # What does not add up is never sure by its label, unless it cannot be data.
    are_labels_odd = 2 * odd[labelled].sum() > labelled.sum()
    points: NDArray[np.int8] = labelled.astype(np.int8) + bare - detailed + (odd & are_labels_odd)
    points[-1] += not detailed[-1]
    points[:] = np.minimum(points, DOUBTFUL) * labelled
    if nameless[-1] and nameless.sum() == 1 and len(odd) > 2:
        points[-1] = DOUBTFUL
    blank = ~signs.amounts.any(axis=1) & (signs.amounts.shape[1] > 0)
    points[(labelled & signs.is_foreign) | (bare & blank & ~detailed) | (bare & balance & signs.lacks_amount)] = SURE

    cancels = bool((signs.amounts < 0).any())
    has_groups = any(labelled[row] and match.terms > 1 for row, match in found.items())
    for row, match in found.items():
        earned = (match.terms > 1) + (match.terms > 2) + match.is_precise + (len(found) > 1)
        earned += int(odd[row]) + int(nameless[row])
        if labelled[row] and has_groups and (match.is_precise or not is_label_common):
            earned += 2
        else:
            earned += (int(labelled[row]) + int(bare[row])) * (not is_label_common) - int(detailed[row])
            # Where amounts cancel, a sum is no larger than its terms, and so more easily met.
            earned -= (match.differing >= match.agreeing) + cancels * ((not odd[row]) + (not match.is_precise))
        points[row] = max(points[row], min(earned, SURE))
    # The opening balance is a term of the closing one.
    if any(balance[row] and points[row] == SURE for row in found):
        is_opening = np.arange(len(odd)) == (0 if found is below else len(odd) - 1)
        points[(bare | is_opening) & balance] = SURE
    # A summary such as "Entradas" adds up only some of the rows, but it lacks the date that they all have.
    if len(sparse := np.flatnonzero(odd & ~signs.lacks_amount & ~blank)) and len(odd) - sparse[0] <= MAX_AFTER_TOTAL:
        points[sparse] = np.maximum(points[sparse], NOTABLE * (sparse[0] > len(sparse)))
    # What follows the last total is seldom data: a tax, a net sum, an average.
    last = max(below) if below and found is below else len(odd) - 1
    if len(odd) - last <= MAX_AFTER_TOTAL and points[last] == SURE and not balance[last]:
        points[last:] = np.maximum(points[last:], DOUBTFUL)
    for row in range(len(odd) - signs.statistics, len(odd)):
        points[row] = SURE if signs.is_foreign[row] else max(points[row - 1], NOTABLE)
    return points
