"""Tells total, subtotal and balance rows from data, by their arithmetic, their shape and their label.

Each sign earns a row points. At SURE it is left out, at DOUBTFUL the user must decide, and at NOTABLE it gets a note.
"""

import re

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_signs import Amounts, Signs
from pgguard.code.csv_sums import REPEAT_BITS, SURE_BITS, Reading, best_reading
from pgguard.code.csv_survey import Survey
from pgguard.code.csv_table import CsvTable

NOTABLE, DOUBTFUL, SURE = 1, 2, 3
_BITS = (REPEAT_BITS, 4.5, SURE_BITS)  # Evidence past each of these earns a point.
_GAP_BITS = 3
_MAX_SUMMARY_ROWS = 8
_FIGURE = r"average|avg|mean|m[eé]dian?a?|m([ií]n|[aá]x)(imum|im[oa])?|count|contagem|desvio padr[aã]o|std\W*dev"
_STATISTIC = re.compile(rf"({_FIGURE})( geral)?\W*", re.I)
# A row that may stand for the others, though it need not be their sum.
_SUMMARY = re.compile(rf"(?=.{{,40}}$)((all|overall|tod[oa]s|geral|world)|.*\b({_FIGURE}|total|deviation))\b", re.I)
_Points = NDArray[np.int8]


def skip_totals(table: CsvTable, surveys: list[Survey], values: list[Amounts]) -> None:
    """`values` are the columns of numbers."""
    rows = table.rows
    signs = Signs(rows, surveys, values)
    points, reading = _points_by_looks(signs), _clearest_reading(signs)
    if reading.bits > _BITS[0]:
        _add_for_sums(points, signs, reading)
    _add_for_summary(points, signs, table, reading.sums.max() if reading.is_below else len(rows) - 1)
    table.skip(rows[points == SURE], "totals and balances")
    table.doubt(rows[points == DOUBTFUL], "a total")
    table.note(rows[points == NOTABLE], "kept as data what could be a total (--skip-row leaves a row out)")
    if len(reading.spans) and (is_found := points[reading.sums] > NOTABLE).any():
        # A subtotal that was rounded or edited does not add up, and it looks as the others do.
        is_alike = signs.odd if signs.suspects[-1][reading.sums[is_found]].all() else True
        strays = is_alike & (reading.depths(len(rows)) == 0) & ~signs.blank & (points == 0)
        table.note(rows[strays], "kept as data what is in no subtotal's group, and so could be a total")


def _points_by_looks(signs: Signs) -> _Points:
    """A label always gets a note. It is never sure without a sum, unless the row cannot be data."""
    labelled, bare, detailed = signs.labelled, signs.bare, signs.detailed
    are_labels_odd = 2 * signs.odd[labelled].sum() > labelled.sum()
    points: _Points = labelled.astype(np.int8) + bare - detailed + (signs.odd & are_labels_odd)
    points[-1] += not detailed[-1]
    points[:] = np.clip(points, NOTABLE, DOUBTFUL) * labelled
    if signs.nameless[-1] and signs.nameless.sum() == 1 and len(points) > 2:
        points[-1] = DOUBTFUL
    points[
        (labelled & signs.is_foreign) | (bare & ((signs.blank & ~detailed) | (signs.balance & signs.lacks_amount)))
    ] = SURE
    return points


def _clearest_reading(signs: Signs) -> Reading:
    """Other columns add their evidence if they agree. Those that do not were tries too."""
    readings = [(best_reading(amounts, signs), amounts) for amounts in signs.amounts] or [(Reading(), np.zeros(0))]
    (lead, amounts), *others = sorted(readings, key=lambda each: -each[0].bits)
    sums, evidence, bits, agreeing = lead.sums, lead.evidence, lead.bits, 1
    for other, _ in others:
        if other.bits > 0 and not amounts[other.sums[is_new := ~np.isin(other.sums, sums)]].any():
            sums, evidence = np.append(sums, other.sums[is_new]), np.append(evidence, other.evidence[is_new])
            bits, agreeing = bits + other.bits * np.isin(lead.sums, other.sums).all(), agreeing + 1
    tries = max(sum(bool(column[sums].any()) for column in signs.amounts), 1)
    return lead._replace(sums=sums, evidence=evidence, bits=bits - 2 * np.log2(tries / agreeing))


def _add_for_sums(points: _Points, signs: Signs, reading: Reading) -> None:
    sums, total, ends = reading.sums, reading.total, [0, len(points) - 1]
    # A gap or a label says little if many other rows have one too.
    looks = signs.odd & ~signs.blank, signs.labelled
    odd, labelled = (look & (total is not None or 2 * look[sums].sum() > look.sum()) for look in looks)
    earned = sum(reading.bits + _GAP_BITS * odd[sums].sum() > bits for bits in _BITS)
    if reading.evidence.max() <= REPEAT_BITS and not odd[sums].all():
        earned = NOTABLE  # Groups of one row look like the two sides of a booking.
    named = points * (labelled | signs.nameless)

    # A payment adds up its invoices too, so a sum needs a label, or to be unlike data, or a total that vouches for it.
    is_like_data = signs.dated | (signs.detailed & ~odd & (len(sums) == 1))
    may_go = signs.labelled | (odd & np.isin(ends, sums).any() & ~(is_like_data & (len(sums) == 1)))
    if total is not None:
        named = np.maximum(named, named[total])
        is_shown = reading.evidence[sums == total][0] > SURE_BITS or not signs.labelled[sums].any()
        may_go |= may_go[total] or (is_shown and not is_like_data[total])
    if earned > NOTABLE:
        # What looks like these sums, and is in none of their groups, may be one that was edited.
        alike = (reading.depths(len(points)) == 0) & (odd | (signs.labelled & signs.labelled[sums].any()))
        points[alike] = np.maximum(points[alike], DOUBTFUL)
    points[sums] = np.maximum(points, np.minimum(earned + named, DOUBTFUL + may_go))[sums]
    # The opening balance is a term of the closing one.
    if (signs.balance & (points == SURE))[sums].any():
        points[signs.balance & (signs.bare | np.isin(np.arange(len(points)), ends))] = SURE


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
        names = table.records[table.rows[row]].filled[:2]
        is_placed = signs.is_foreign[row] or (row > last_total and points[row - 1] == SURE)
        if is_placed and any(map(_STATISTIC.fullmatch, names)):
            points[row] = SURE
        elif any(map(_SUMMARY.match, names)):
            points[row] = max(points[row], NOTABLE)
