"""Finds the rows that are sums of other rows. A ledger adds up from the terms, and an outline divides from the top."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from pgguard.code.csv_records import Mask, Positions
from pgguard.code.csv_signs import Amounts, Signs

# A search gives up once this many more rows fail to add up than do, and looks back over as many groups.
_MAX_MISSES = 200
_MAX_STRAY_MISSES = 20
_MAX_RUN_ROWS = 5000
_DEPTHS = range(1, 6)
_MAX_TURNOVER = 1000  # How many times its sum a long group's terms may come to, without their signs.
# This share of the rows that look like subtotals must add up, or none counts.
_HABIT = 0.7


class Sum(NamedTuple):
    terms: int
    is_precise: bool  # Too much agrees for chance: three digits, or two columns.
    is_partial: bool = False  # As many of its amounts differ as agree.


Found = dict[int, Sum]  # By row.


def find_sums(signs: Signs) -> tuple[Found, bool]:
    """And whether they stand below their terms. Rows that look like totals go first, if they explain as many."""
    down, up = range(len(signs.odd)), range(len(signs.odd))[::-1]
    found = below = _by_looks(signs, down)
    if len(found) < max(signs.labelled.sum(), 1):
        found = max(found, _by_looks(signs, up), key=len)
    groups = max(_outlines(signs), key=_strength, default={})
    if not _is_strong(groups) and sum(signs.labelled[row] for row in found) < max(signs.labelled.sum(), 2):
        groups = max(groups, *(_as_groups(signs, _ledger(signs, rows, None)) for rows in (down, up)), key=_strength)
    if not found or (_is_strong(groups) and len(groups) > len(found)):
        return groups, False
    return found, found is below


def find_strays(signs: Signs, looks: Mask) -> Found:
    """Those of these rows that add up some rows next to them, if most do. Rows in no group hide them from a ledger."""
    found: Found = {}
    tried, precise = np.flatnonzero(looks & ~signs.blank), 0
    for count, row in enumerate(map(int, tried)):
        if count > 2 * precise + _MAX_STRAY_MISSES:
            return {}
        for near in range(row)[::-1][:_MAX_MISSES], range(row + 1, len(looks))[:_MAX_MISSES]:
            runs = np.stack([signs.amounts[near], signs.is_term[near]], axis=1).cumsum(axis=0)
            if match := _match(signs, row, runs[1:], rounded=False)[1]:
                found[row] = match
        precise += row in found and found[row].is_precise and not found[row].is_partial
    return found if 2 * len(found) >= len(tried) else {}


def find_runs(signs: Signs) -> Positions:
    """Rows that only add up their neighbours, if far more do than when the same amounts are shuffled."""

    def adding_up(column: Amounts) -> Positions:
        sums = column.cumsum()
        is_sum = np.isin((sums - 2 * column).round(4), np.append(sums.round(4), 0)) & (column != np.roll(column, 1))
        return np.flatnonzero(is_sum & (column > 0))

    for column, step in product(signs.amounts[:_MAX_RUN_ROWS].T, (1, -1)):
        rows = np.arange(len(column))[::step][adding_up(column[::step])]
        by_chance = len(adding_up(np.random.default_rng(0).permutation(column)))
        if sum(map(_has_three_digits, {*column[rows]})) > 1 + 5 * by_chance and len(rows) < len(column) / 2:
            return np.sort(rows)
    return np.zeros(0, np.intp)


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


def _ledger(signs: Signs, rows: range, candidates: Mask | None) -> Found:
    """The candidates, and the last row, that add up the rows before them, back to the start or to an earlier sum.

    Without candidates any row may be a sum and a group may begin anywhere, but the groups must make up the table.
    """
    amounts, is_term, is_free = signs.amounts[:: rows.step], signs.is_term[:: rows.step], candidates is None
    tried = ~signs.blank if candidates is None else candidates
    places = map(int, np.flatnonzero(tried[:: rows.step][:-1]))
    found: Found = {}
    sums: set[float] = set()
    # The sums and counts of terms before the row and before each open group, without the rows found.
    before = np.zeros((2, amounts.shape[1]))
    starts, loose = np.array([before]), [False]  # Whether a row in no group comes just before each start.
    place, misses = -1, 0
    while place < len(rows) - 1:
        is_hopeless = not is_free and misses >= _MAX_MISSES + len(found)
        previous, place = place, len(rows) - 1 if is_hopeless else next(places, len(rows) - 1)
        row, between = rows[place], slice(previous + 1, place)
        if place > previous + 1:
            before += amounts[between].sum(axis=0), [*map(np.count_nonzero, is_term[between].T)]
        labelled = signs.labelled[row]
        start, match = _match(signs, row, before - starts, rounded=not is_free and (labelled or row == rows[-1]))
        if match and (match.terms > 1 or labelled or is_free or (tried[row] and not misses)):
            found[row] = match
            sums.update([amounts[place].sum()] * (match.terms > 1))
            starts, loose = np.concatenate([starts[: start + 1], [before]]), [*loose[: start + 1], False]
        else:
            misses += 1
            before += amounts[place], is_term[place]
            if labelled or is_free:
                starts, loose = np.concatenate([starts, [before]]), [*loose, is_free and tried[row]]
        if len(starts) > _MAX_MISSES:
            if loose.pop(1):
                return {}
            starts = np.delete(starts, 1, axis=0)
        if is_free and _is_chance(len(found), sums):
            return {}
    return {} if any(loose) else found


def _match(signs: Signs, row: int, groups: Amounts, *, rounded: bool) -> tuple[int, Sum | None]:
    """The last of the groups that the row is the sum of. Its terms may have been `rounded` after the adding."""
    own, labelled = signs.amounts[row], signs.labelled[row]
    errors = np.abs(own - groups[:, 0]) - signs.noise
    agreements = (own != 0) & (errors <= rounded * 1e-3 * np.abs(own))
    for start in agreements.any(axis=1).nonzero()[0][::-1]:
        agrees = agreements[start]
        terms = int(groups[start, 1, agrees].max())
        agreeing, differing = int(agrees.sum()), int((own[~agrees] != 0).sum())
        exact = own[agrees & (labelled | (errors[start] <= 0))]
        is_long = any(map(_has_three_digits, exact))
        # A code, a year or a rate does not add up.
        if not differing or (terms > 1 and (labelled or is_long or agreeing >= differing)):
            return int(start), Sum(terms, is_long or len(exact) > 1, differing >= agreeing)
    return 0, None


def _outlines(signs: Signs) -> Iterator[Found]:
    """Each way to read a column as a pivot table, whose every level adds up to the same total."""
    totals = signs.amounts.sum(axis=0)
    for column, is_term, noise, total in zip(signs.amounts.T, signs.is_term.T, signs.noise, totals, strict=True):
        rows = np.flatnonzero(is_term)
        if len(rows) < 4 or (total == column[rows[0]] * len(rows) and not np.ptp(column[rows])):
            continue  # Equal amounts, such as a flag's, divide in any way.
        # A grand total at either end tells how many levels of subtotals there are.
        ends = [(rows[:1], rows[1:]), (rows[-1:], rows[:-1])]
        layouts = [(end, others, round(total / column[end[0]], 6) - 2) for end, others in ends]
        layouts += [(rows[:0], rows, 2), (rows[:0], rows, 1)]
        for (grand, others, depth), step in product(layouts, (-1, 1)):
            if depth not in _DEPTHS or len(heads := _heads(column, others[::step], int(depth), noise)) < 2:
                continue
            # Another column agrees if the heads hold the same share of it.
            share = depth / (depth + 1 + len(grand))
            agreeing = (np.abs(signs.amounts[[*heads]].sum(axis=0) - share * totals) < signs.noise).sum()
            precise = {row: bool(agreeing > 1) or _has_three_digits(column[row]) for row in [*heads, *grand]}
            if (is_partial := bool(2 * agreeing < len(totals))) and not any(precise.values()):
                continue
            # Equal amounts pair up by chance, so without a label most rows must be terms.
            if len(grand) and (signs.labelled[grand[0]] or len(others) > 2 * len(heads)):
                yield dict.fromkeys(precise, Sum(3, bool(signs.labelled[grand[0]]) or precise[grand[0]]))
            else:
                found = {row: Sum(heads.get(row, len(heads)), precise[row], is_partial) for row in precise}
                yield _as_groups(signs, found)


def _heads(column: Amounts, rows: Positions, depth: int, noise: float) -> dict[int, int]:
    """Divides all these rows into groups, each below its sum. Gives the sums' rows, with their counts of terms."""
    heads: dict[int, int] = {}
    sums: set[float] = set()
    for levels in range(depth, 0, -1):
        start, size = 0, 64
        while start < len(rows):
            if _is_chance(len(heads), sums):
                return {}
            head, run = column[rows[start]], column[rows[start + 1 : start + size]]
            # With its subtotals, a group holds its amounts once for each level.
            if len(ends := np.flatnonzero(np.abs(run.cumsum() - levels * head) <= noise)):
                length = int(ends[0]) + 1
                heads[rows[start]], start, size = length - levels + 1, start + length + 1, 64
                sums.update([head] * (length > levels))
            elif start + size < len(rows) and np.abs(run).sum() < _MAX_TURNOVER * abs(head):
                size *= 4
            else:
                return {}
        rows = rows[~np.isin(rows, [*heads])]
    return heads


def _as_groups(signs: Signs, found: Found) -> Found:
    """Rows that only arithmetic speaks for are judged together. Equal sums count once, as prices repeat."""
    sums = {signs.amounts[row].sum(): match.is_precise for row, match in found.items() if match.terms > 1}
    precise = sum(sums.values())
    if len(sums) > 1 and (precise or (signs.amounts >= 0).all()):
        is_partial = all(match.is_partial for match in found.values() if match.terms > 1)
        return dict.fromkeys(found, Sum(2 + (precise > 2), precise > 0, is_partial))
    return dict.fromkeys(found, Sum(1, is_precise=False)) if precise and len(found) > 1 else {}


def _is_strong(groups: Found) -> bool:
    return any(match.terms > 1 for match in groups.values())


def _strength(groups: Found) -> tuple[bool, int]:
    return _is_strong(groups), len(groups)


def _has_three_digits(value: float) -> bool:
    return float(f"{value:.2g}") != float(value)


def _is_chance(matches: int, sums: set[float]) -> bool:
    """Small or equal amounts keep adding up, but seldom several of them to a new sum."""
    return matches > _MAX_MISSES + 20 * len(sums)
