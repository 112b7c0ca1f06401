"""Tells total, subtotal and balance rows from data, by their arithmetic, their shape and their label.

Each sign earns a row points. One that adds up and has SURE points is left out. At DOUBTFUL the user must decide.
"""

from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_labels import STATISTIC
from pgguard.code.csv_signs import Amounts, Signs
from pgguard.code.csv_sums import Found, find_runs, find_strays, find_sums
from pgguard.code.csv_survey import Survey
from pgguard.code.csv_table import CsvTable

_NOTABLE, _DOUBTFUL, _SURE = 1, 2, 3
_MAX_AFTER_TOTAL = 5
_Points = NDArray[np.int8]


def skip_totals(table: CsvTable, surveys: list[Survey], values: dict[int, Amounts]) -> None:
    """`values` are the columns of numbers, by position."""
    rows = table.rows
    signs = Signs(rows, surveys, values)
    found, are_below = find_sums(signs)
    points = _points_by_looks(signs)
    _add_for_sums(points, signs, found)
    _add_for_near_sums(points, signs)
    # The opening balance is a term of the closing one.
    if any(signs.balance[row] and points[row] == _SURE for row in found):
        is_opening = rows == rows[0 if are_below else -1]
        points[(signs.bare | is_opening) & signs.balance] = _SURE
    _add_for_the_end(points, signs, max(found) if found and are_below else len(rows) - 1)
    # "Average" is also a rating, so it is only as sure as the row above it.
    tail = range(len(rows))[:0:-1][:_MAX_AFTER_TOTAL]
    statistics = takewhile(lambda row: any(map(STATISTIC.fullmatch, table.records[rows[row]].filled[:1])), tail)
    for row in sorted(statistics):
        points[row] = _SURE if signs.is_foreign[row] else max(points[row - 1], _NOTABLE)

    table.skip(rows[points == _SURE], "totals and balances")
    table.doubt(rows[points == _DOUBTFUL], "a total")
    table.note(rows[points == _NOTABLE], "kept as data what could be a total (--skip-row leaves a row out)")


def _points_by_looks(signs: Signs) -> _Points:
    """What does not add up is never sure by its label, unless it cannot be data."""
    labelled, bare, detailed = signs.labelled, signs.bare, signs.detailed
    are_labels_odd = 2 * signs.odd[labelled].sum() > labelled.sum()
    points: _Points = labelled.astype(np.int8) + bare - detailed + (signs.odd & are_labels_odd)
    points[-1] += not detailed[-1]
    points[:] = np.minimum(points, _DOUBTFUL) * labelled
    if signs.nameless[-1] and signs.nameless.sum() == 1 and len(points) > 2:
        points[-1] = _DOUBTFUL
    points[labelled & signs.is_foreign] = _SURE
    points[bare & ((signs.blank & ~detailed) | (signs.balance & signs.lacks_amount))] = _SURE
    return points


def _add_for_sums(points: _Points, signs: Signs, found: Found) -> None:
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
            earned -= match.is_partial + cancels * ((not odd[row]) + (not match.is_precise))
        points[row] = max(points[row], min(earned, _SURE), _NOTABLE * (match.terms > 1 or len(found) > 1))


def _add_for_near_sums(points: _Points, signs: Signs) -> None:
    """These are never sure, as their groups do not make up the table or have only one row."""
    for looks in signs.labelled, signs.odd:
        strays = find_strays(signs, looks & (points < _SURE))
        precise = sum(match.is_precise and not match.is_partial for match in strays.values())
        if precise or len(strays) > 1:
            points[[*strays]] = np.maximum(points[[*strays]], _DOUBTFUL if precise > 1 else _NOTABLE)
    # Groups of one row look like the two sides of a booking.
    amounts = signs.amounts
    is_paired = len(points) > 3 and all(np.array_equal(column[::2], column[1::2]) for column in amounts.T)
    if is_paired and (amounts != amounts[0]).any() and not points.any():
        points[1::2] = _NOTABLE
    if not points.any():
        points[find_runs(signs)] = _NOTABLE


def _add_for_the_end(points: _Points, signs: Signs, last_total: int) -> None:
    count = len(points)
    # A summary such as "Entradas" adds up only some of the rows, but it lacks the date that they all have.
    sparse = np.flatnonzero(signs.odd & ~signs.lacks_amount & ~signs.blank)
    if len(sparse) and count - sparse[0] <= _MAX_AFTER_TOTAL:
        points[sparse] = np.maximum(points[sparse], _NOTABLE * (sparse[0] > len(sparse)))
    # What follows the last total is seldom data: a tax, a net sum, an average.
    if count - last_total <= _MAX_AFTER_TOTAL and points[last_total] == _SURE and not signs.balance[last_total]:
        points[last_total:] = np.maximum(points[last_total:], _DOUBTFUL)
