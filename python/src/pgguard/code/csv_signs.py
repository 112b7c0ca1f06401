"""What each row's amounts, words and shape say for its being a total."""

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_labels import Label, labels_of
from pgguard.code.csv_records import Positions
from pgguard.code.csv_survey import Survey, in_threads

Amounts = NDArray[np.float64]
_MAX_AMOUNT = 1e100  # Its sums do not overflow.


class Signs:
    """`amounts` has a column for each column of numbers, and `noise` too. The others are masks of the rows."""

    def __init__(self, rows: Positions, surveys: list[Survey], values: dict[int, Amounts]) -> None:
        count = len(rows)
        self.amounts = np.array([*values.values()]).reshape(-1, count).T
        self.noise = np.array(in_threads(_clear_gaps, self.amounts.T))
        self.is_term = self.amounts != 0
        self.blank = ~self.is_term.any(axis=1) & bool(values)

        labels, words = np.zeros(count, np.uint8), np.zeros(count, np.int16)
        # A foreign row has a word among numbers or dates. A gap is an empty cell that most rows fill.
        self.is_foreign, self.lacks_amount, has_gap = np.zeros((3, count), bool)
        for at, survey in enumerate(surveys):
            gaps = ~survey.filled & (2 * np.count_nonzero(survey.filled) > count)
            is_word = survey.forms.among(survey.word_codes if survey.is_mostly_values else [])
            has_gap |= gaps
            self.lacks_amount |= gaps & (at in values)
            self.is_foreign |= is_word
            words += is_word if at in values else survey.filled
            # A label on every row is a category, as "Total" for the sex in a census.
            if survey.word and not (own := labels_of(survey.forms.texts)[survey.forms.codes]).all():
                labels |= own
        apart = np.diff(rows, prepend=rows[0]) > 1
        self.odd = has_gap | self.is_foreign | (apart & (2 * apart.sum() < count - 1))
        self.labelled, self.bare, self.balance = labels != 0, labels & Label.BARE != 0, labels & Label.BALANCE != 0
        self.detailed = (words > 1) & ~(self.bare & self.balance)
        self.nameless = (words == 0) & (2 * np.count_nonzero(words) >= count)


def _clear_gaps(amounts: Amounts) -> float:
    """Makes them 0, and gives the error that a sum of the amounts may have."""
    sizes = np.abs(amounts)
    is_gap = ~(sizes < _MAX_AMOUNT)
    amounts[is_gap] = sizes[is_gap] = 0
    return float(1e-12 * sizes.sum())
