"""Finds the rows that look like totals and add up the rows next to them."""

from typing import NamedTuple

import numpy as np

from pgguard.code.csv_records import Mask
from pgguard.code.csv_signs import Amounts, Signs, has_digits

# A search gives up once this many more rows fail to add up than do, and looks back over as many groups.
_MAX_MISSES = 200
# This share of the rows that look like subtotals must add up, or none counts.
_HABIT = 0.7
# How far a total may be from its terms, if they were rounded after the adding.
_ROUNDING = 0.005


class Sum(NamedTuple):
    terms: int
    is_precise: bool  # Too much agrees for chance: three digits, or two columns.
    is_partial: bool  # As many of its amounts differ as agree.


Found = dict[int, Sum]  # By row.


def find_sums(signs: Signs) -> tuple[Found, bool]:
    """And whether they stand below their terms."""
    rows = range(len(signs.odd))
    below = _by_looks(signs, rows)
    above = _by_looks(signs, rows[::-1]) if len(below) < max(signs.labelled.sum(), 1) else {}
    return (above, False) if len(above) > len(below) else (below, True)


def _by_looks(signs: Signs, rows: range) -> Found:
    """Among small numbers some rows add up by chance. Subtotals are a habit, and run on to the table's end."""
    last, last_alone = rows[-1], _ledger(signs, rows, np.zeros_like(signs.odd))

    def habit(looks: Mask) -> Found:
        candidates = looks & ~signs.blank
        found = _ledger(signs, rows, candidates) if candidates.any() else last_alone
        return found if len(found.keys() - {last}) >= _HABIT * candidates[1:-1].sum() else {}

    by_label = habit(signs.labelled)
    if last in by_label and signs.labelled[last] and len(by_label) >= signs.labelled.sum():
        return by_label
    by_shape = habit(signs.odd | signs.labelled)
    return by_shape if last in by_shape and len(by_shape) > max(len(by_label), 1) else by_label or last_alone


def _ledger(signs: Signs, rows: range, candidates: Mask) -> Found:
    """The candidates, and the last row, that add up the rows before them, back to the start or to an earlier sum."""
    amounts, is_term = signs.amounts[:: rows.step], signs.is_term[:: rows.step]
    places = map(int, np.flatnonzero(candidates[:: rows.step][:-1]))
    found: Found = {}
    # The sums and counts of terms before the row and before each open group, without the rows found.
    before = np.zeros((2, amounts.shape[1]))
    starts, place, last, misses = np.array([before]), -1, len(rows) - 1, 0
    while place < last:
        previous, place = place, next(places, last) if misses < _MAX_MISSES + len(found) else last
        row, between = rows[place], slice(previous + 1, place)
        before += amounts[between].sum(axis=0), [*map(np.count_nonzero, is_term[between].T)]
        labelled = signs.labelled[row]
        start, match = _match(signs, row, before - starts, _ROUNDING * (labelled or place == last))
        if not match and candidates[row]:
            start, match = len(starts), _match_part(signs, row, rows[between][::-1][:_MAX_MISSES])
        if match and (match.terms > 1 or labelled or (candidates[row] and not misses)):
            found[row] = match
            starts = np.concatenate([starts[: start + 1], [before]])
        else:
            misses += 1
            before += amounts[place], is_term[place]
            starts = np.concatenate([starts, [before]]) if labelled else starts
        if len(starts) > _MAX_MISSES:
            starts = np.delete(starts, _MAX_MISSES // 2, axis=0)
    return found


def _match_part(signs: Signs, row: int, near: range) -> Sum | None:
    """For a group that begins among these rows. Many reports print no subtotal for a group of one row."""
    # A row with a gap may be a subtotal itself.
    near = near[: np.append(signs.odd[near], True).argmax()]
    runs = np.stack([signs.amounts[near], signs.is_term[near]], axis=1).cumsum(axis=0)
    _, match = _match(signs, row, runs[1:], tolerance=0)
    return match if match and (signs.odd[row] or signs.bare[row] or match.is_precise) else None


def _match(signs: Signs, row: int, groups: Amounts, tolerance: float) -> tuple[int, Sum | None]:
    """The last of the groups that the row is the sum of."""
    own, labelled = signs.amounts[row], signs.labelled[row]
    errors = np.abs(own - groups[:, 0]) - signs.noise
    agreements = (own != 0) & (errors <= tolerance * np.abs(own))
    for start in agreements.any(axis=1).nonzero()[0][::-1]:
        agrees = agreements[start]
        terms = int(groups[start, 1, agrees].max())
        agreeing, differing = int(agrees.sum()), int((own[~agrees] != 0).sum())
        exact = own[agrees & (labelled | (errors[start] <= 0))]
        is_long = any(map(has_digits, exact))
        # A code, a year or a rate does not add up.
        if not differing or (terms > 1 and (labelled or is_long or agreeing >= differing)):
            return int(start), Sum(terms, is_long or len(exact) > 1, differing >= agreeing)
    return 0, None
