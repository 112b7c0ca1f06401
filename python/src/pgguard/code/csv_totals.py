"""Tells total, subtotal and balance rows from data, by their arithmetic, their shape and their label.

Each sign earns a row points. At SURE it is left out, at DOUBTFUL the user must decide, and at NOTABLE it gets a note.
Sums alone make a row SURE only with a total of the whole table, since a payment adds up its invoices too.
"""

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_labels import STATISTIC, SUMMARY
from pgguard.code.csv_ledger import Found, find_sums
from pgguard.code.csv_signs import DOUBTFUL, NOTABLE, SURE, Amounts, Signs, has_digits
from pgguard.code.csv_sums import halves, outlines, runs
from pgguard.code.csv_survey import Survey
from pgguard.code.csv_table import CsvTable

_MAX_SUMMARY_ROWS = 8
_MAX_NAME = 40
_Points = NDArray[np.int8]


def skip_totals(table: CsvTable, surveys: list[Survey], values: dict[int, Amounts]) -> None:
    """`values` are the columns of numbers, by position."""
    rows = table.rows
    signs = Signs(rows, surveys, values)
    points = _points_by_looks(signs)
    found, are_below = find_sums(signs)
    verdict, heads = max(outlines(signs), key=lambda each: (each[0], len(each[1])), default=(0, rows[:0]))
    if not found or (verdict > NOTABLE and len(heads) > len(found)):
        points[heads], found = np.maximum(points[heads], verdict), {}
    _add_for_sums(points, signs, found)
    # The opening balance is a term of the closing one.
    if any(signs.balance[row] and points[row] == SURE for row in found):
        is_opening = rows == rows[0 if are_below else -1]
        points[(signs.bare | is_opening) & signs.balance] = SURE
    for search, below in (runs, SURE), (halves, DOUBTFUL):
        verdict, sums = next(search(signs, points < below), (0, rows[:0]))
        points[sums] = np.maximum(points[sums], verdict)
    _add_for_pairs(points, signs)
    _add_for_summary(points, signs, table, max(found) if found and are_below else len(rows) - 1)

    table.skip(rows[points == SURE], "totals and balances")
    table.doubt(rows[points == DOUBTFUL], "a total")
    table.note(rows[points == NOTABLE], "kept as data what could be a total (--skip-row leaves a row out)")


def _points_by_looks(signs: Signs) -> _Points:
    """A label always gets a note. It is never sure without a sum, unless the row cannot be data."""
    labelled, bare, detailed = signs.labelled, signs.bare, signs.detailed
    are_labels_odd = 2 * signs.odd[labelled].sum() > labelled.sum()
    points: _Points = labelled.astype(np.int8) + bare - detailed + (signs.odd & are_labels_odd)
    points[-1] += not detailed[-1]
    points[:] = np.clip(points, NOTABLE, DOUBTFUL) * labelled
    if signs.nameless[-1] and signs.nameless.sum() == 1 and len(points) > 2:
        points[-1] = DOUBTFUL
    points[labelled & signs.is_foreign] = SURE
    points[bare & ((signs.blank & ~detailed) | (signs.balance & signs.lacks_amount))] = SURE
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
        # The round sums of a budget meet by chance.
        if not (labelled[row] or odd[row] or any(each % 10 or has_digits(each, 4) for each in signs.amounts[row])):
            earned = min(earned, DOUBTFUL)
        points[row] = max(points[row], min(earned, SURE), NOTABLE * (match.terms > 1 or len(found) > 1))


def _add_for_pairs(points: _Points, signs: Signs) -> None:
    """Groups of one row look like the two sides of a booking."""
    is_paired = len(points) > 3 and all(np.array_equal(column[::2], column[1::2]) for column in signs.amounts.T)
    if is_paired and (signs.amounts != signs.amounts[0]).any() and not points.any():
        points[1::2] = NOTABLE


def _add_for_summary(points: _Points, signs: Signs, table: CsvTable, last_total: int) -> None:
    count = len(points)
    # A row such as "Entradas" adds up only some of the rows, but it lacks the date that they all have.
    sparse = np.flatnonzero(signs.odd & ~signs.lacks_amount & ~signs.blank)
    if len(sparse) and count - sparse[0] <= _MAX_SUMMARY_ROWS:
        points[sparse] = np.maximum(points[sparse], NOTABLE * (sparse[0] > len(sparse)))
    # What follows the last total is seldom data: a tax, a net sum, an average.
    if count - last_total <= _MAX_SUMMARY_ROWS and points[last_total] == SURE and not signs.balance[last_total]:
        points[last_total:] = np.maximum(points[last_total:], DOUBTFUL)
    # "Average" is also a rating, so it is left out only right after a total, or where it cannot be data.
    for row in sorted({0, *range(count)[-_MAX_SUMMARY_ROWS:]}):
        names = [text for text in table.records[table.rows[row]].filled[:2] if len(text) <= _MAX_NAME]
        is_placed = signs.is_foreign[row] or (row > last_total and points[row - 1] == SURE)
        if is_placed and any(map(STATISTIC.fullmatch, names)):
            points[row] = SURE
        elif any(map(SUMMARY.search, names)):
            points[row] = max(points[row], NOTABLE)
