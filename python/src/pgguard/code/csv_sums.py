"""Finds the rows that only their amounts show to be sums. Each search says how sure it is of its rows."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from pgguard.code.csv_records import Mask, Positions
from pgguard.code.csv_signs import DOUBTFUL, NOTABLE, SURE, Amounts, Signs, has_digits

_DEPTHS = range(1, 6)
_MAX_TURNOVER = 1000  # How many times its sum a long group's terms may come to, without their signs.
_SAMPLE_ROWS = 2000
_NOTABLE_CHANCE, _DOUBTFUL_CHANCE = 0.1, 0.001
_MAX_RIVALS = 20

Finding = tuple[int, Positions]


def outlines(signs: Signs) -> Iterator[Finding]:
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
            heads, sums = _heads(column, others[::step], int(depth), noise) if depth in _DEPTHS else ([], set())
            if len(heads) < 2:
                continue
            found = np.array([*heads, *grand], np.intp)
            # Another column agrees if the heads hold the same share of it.
            share = depth / (depth + 1 + len(grand))
            agreeing = (np.abs(signs.amounts[heads].sum(axis=0) - share * totals) < signs.noise).sum()
            is_precise = any(map(has_digits, column[found]))
            if not (is_precise or 2 * agreeing > len(totals)):
                continue
            # Equal amounts pair up by chance, so without a label most rows must be terms.
            if len(grand) and (signs.labelled[grand[0]] or len(others) > 2 * len(heads)):
                yield SURE if is_precise or signs.labelled[grand[0]] else DOUBTFUL, found
            elif len(sums) > 1 and (is_precise or (column >= 0).all()):
                yield DOUBTFUL, found
            elif is_precise:
                yield NOTABLE, found


def _heads(column: Amounts, rows: Positions, depth: int, noise: float) -> tuple[list[int], set[float]]:
    """Divides all these rows into groups, each below its sum. Gives the sums' rows, and the sums of several terms."""
    heads: list[int] = []
    sums: set[float] = set()
    for levels in range(depth, 0, -1):
        start, size = 0, 64
        while start < len(rows):
            head, run = column[rows[start]], column[rows[start + 1 : start + size]]
            # With its subtotals, a group holds its amounts once for each level.
            ends = np.flatnonzero(np.abs(run.cumsum() - levels * head) <= noise)
            # Small or equal amounts keep adding up, but seldom several of them to a new sum.
            if len(ends) and len(heads) < 200 + len(sums) ** 2 + 20 * len(sums):
                heads.append(rows[start])
                sums.update([head] * int(ends[0] >= levels))
                start, size = start + int(ends[0]) + 2, 64
            elif not len(ends) and start + size < len(rows) and np.abs(run).sum() < _MAX_TURNOVER * abs(head):
                size *= 4
            else:
                return [], sums
        rows = rows[~np.isin(rows, heads)]
    return heads, sums


def runs(signs: Signs, among: Mask) -> Iterator[Finding]:
    """Rows that add up some rows next to them, whatever else the table holds, if chance does not explain that."""
    samples = [column[:_SAMPLE_ROWS][among[:_SAMPLE_ROWS]] for column in signs.amounts.T]
    tries = [
        (*_chance_of_runs(sample[sample != 0][::step]), at, step)
        for (at, sample), step in product(enumerate(samples), (1, -1))
    ]
    chance, rate, at, step = min(tries, default=(1, 1, 0, 1))
    if chance * max(len(samples), 1) > _NOTABLE_CHANCE:
        return
    left = rows = np.flatnonzero(among & signs.is_term[:, at])[::step]
    for _ in _DEPTHS:
        left = left[_starts_of_runs(signs.amounts[left, at]) < 0]
    found, looks = np.sort(rows[~np.isin(rows, left, kind="table")]), signs.labelled | signs.odd
    # In a long table some of them are sums by chance, and only their looks tell which.
    if is_marked := 2 * looks[found].sum() > len(found):
        found = found[looks[found]]
    is_clear = is_marked or (chance < _DOUBTFUL_CHANCE and rate * len(rows) < 0.2)
    yield DOUBTFUL if is_clear and len(found) > 1 else NOTABLE, found


def _starts_of_runs(amounts: Amounts) -> Positions:
    """For each amount, where the two or more begin that stand before it and add up to it; or -1."""
    sums, noise = np.append(0, amounts.cumsum()), 1e-13 * np.abs(amounts).cumsum()
    order, wanted = np.argsort(sums, kind="stable"), sums[:-1] - amounts
    starts = order[np.minimum(np.searchsorted(sums[order], wanted - noise), len(amounts))]
    return np.where((np.abs(sums[starts] - wanted) <= noise) & (starts < np.arange(len(amounts)) - 1), starts, -1)


def _chance_of_runs(amounts: Amounts) -> tuple[float, float]:
    """How likely it is that so many amounts add up others by chance, and that any one amount does."""
    starts = _starts_of_runs(amounts)
    # Prices repeat, so a sum counts once, and only if no other row has that amount.
    rows = np.flatnonzero(starts >= 0)
    rows = rows[np.unique(amounts[rows], return_index=True)[1]]
    rows = rows[~np.isin(amounts[rows], amounts[starts < 0])]
    if not len(rows):
        return 1, 1
    # Round amounts add up easily, and so do those that add up when they are shuffled.
    units = np.gcd(*(np.clip(amounts[[rows, rows - 1]], -1e14, 1e14) * 1e4).round().astype(np.int64)) / 1e4
    mean_terms = np.abs(amounts[rows]) / (rows - starts[rows])
    shuffled = np.random.default_rng(0).permutation(amounts[starts < 0])
    by_chance = max(int(np.count_nonzero(_starts_of_runs(shuffled) >= 0)) - 1, 0)
    rates = np.maximum(units, 1e-4) / mean_terms + by_chance / len(shuffled)
    # A run that follows neither the table's start nor another sum could have been anywhere.
    loose = int(np.count_nonzero((starts[rows] > 0) & (starts[starts[rows] - 1] < 0)))
    surprise = np.log(np.minimum(rates, 1)).sum() + loose * np.log(np.e * len(amounts) / max(loose, 1))
    return np.exp(min(surprise, 0)), float(np.median(rates))


def halves(signs: Signs, among: Mask) -> Iterator[Finding]:
    """A total that is sorted in among its terms holds half of their column. So do all the rows named World."""
    for amounts, noise in zip(signs.amounts.T, signs.noise, strict=True):
        column = amounts if among.all() else amounts * among
        half = column.sum() / 2
        for codes in [None, *signs.categories] if abs(half) > noise else []:
            sums = column if codes is None else np.bincount(codes, column)
            found = np.flatnonzero((half - noise <= sums) & (sums <= half + noise))
            for at in found[:2]:
                rows = np.array([at]) if codes is None else np.flatnonzero(among & (codes == at))
                # Among many sums of its size, or with few digits, one is half by chance.
                rivals, is_precise = np.count_nonzero(np.abs(sums) >= abs(half) / 2), has_digits(half)
                if 3 * len(rows) <= among.sum() and rivals <= (_MAX_RIVALS if is_precise else len(sums) > 6):
                    # Two halves may be income and spending.
                    yield DOUBTFUL if is_precise and len(found) == 1 and rivals <= 3 < among.sum() else NOTABLE, rows
