"""What each row's amounts, words and shape say for its being a total."""

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_labels import Label, labels_of
from pgguard.code.csv_records import Positions
from pgguard.code.csv_survey import Survey, in_threads

Amounts = NDArray[np.float64]
NOTABLE, DOUBTFUL, SURE = 1, 2, 3
_MAX_AMOUNT = 1e100  # Its sums and ratios do not overflow.
_MAX_CATEGORIES = 4


def has_digits(value: float, count: int = 3) -> bool:
    """Whether it takes so many to write it, without the zeros at its ends."""
    return float(f"{value:.{count - 1}g}") != float(f"{value:.12g}")


class Signs:
    """`amounts` has a column for each column of numbers, and `noise` too. The others are masks of the rows."""

    def __init__(self, rows: Positions, surveys: list[Survey], values: dict[int, Amounts]) -> None:
        count = len(rows)
        self.amounts = np.zeros((count, len(values)), order="F")
        self.noise = np.array(in_threads(_copy_amounts, zip(values.values(), self.amounts.T, strict=True)))
        self.is_term = self.amounts != 0
        self.blank = ~self.is_term.any(axis=1) & bool(values)
        self.lacks_amount = ~self.is_term[:, 2 * self.is_term.sum(axis=0) > count].all(axis=1)
        self.categories = [survey.forms.codes for survey in surveys if survey.word][:_MAX_CATEGORIES]

        labels, words = np.zeros(count, np.uint8), np.zeros(count, np.int16)
        # A foreign row has a word among numbers or dates. A gap is an empty cell that most rows fill.
        self.is_foreign, has_gap = np.zeros((2, count), bool)
        for at, survey in enumerate(surveys):
            is_word = survey.forms.among(survey.word_codes if survey.is_mostly_values else [])
            has_gap |= ~survey.filled & (2 * np.count_nonzero(survey.filled) > count)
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


def _copy_amounts(columns: tuple[Amounts, Amounts]) -> float:
    """From the first to the second, but for the gaps. Gives the error that a sum of them may have."""
    source, target = columns
    sizes = np.abs(source)
    np.copyto(target, source, where=(is_amount := (sizes < _MAX_AMOUNT) & (sizes > 1 / _MAX_AMOUNT)))
    return float(1e-12 * sizes.sum(where=is_amount))
