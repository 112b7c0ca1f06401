"""What each row's amounts, words and shape say for its being a total."""

import numpy as np
from numpy.typing import NDArray

from pgguard.code.csv_labels import BALANCE, BARE, labels_of
from pgguard.code.csv_records import Positions
from pgguard.code.csv_survey import Survey
from pgguard.code.csv_threads import in_threads

Amounts = NDArray[np.float64]
_MAX_AMOUNT = 1e100  # Its sums and ratios do not overflow.
_SPREAD = 1e7  # Smaller parts of the largest amount would not add up exactly.
_SAMPLE = 250
_MAX_CATEGORIES = 4


class Signs:
    """`amounts` are the columns of numbers in which to seek sums. The others are masks of rows."""

    def __init__(self, rows: Positions, surveys: list[Survey], values: list[Amounts]) -> None:
        count = len(rows)
        self.amounts = in_threads(_whole, values)
        terms = [survey.cells("amount") for survey in surveys if survey.is_mostly_amounts]
        is_term = np.array(terms, bool).reshape(-1, count)
        self.blank = ~is_term.any(axis=0) & bool(terms)
        self.lacks_amount = ~is_term[[2 * np.count_nonzero(each) > count for each in terms]].all(axis=0)
        self.dated = np.any(
            [survey.cells("date") for survey in surveys if survey.dates] or np.zeros((1, count), bool), axis=0
        )
        self.categories = [survey.codes for survey in surveys if survey.word][:_MAX_CATEGORIES]

        labels, words = np.zeros(count, np.uint8), np.zeros(count, np.int16)
        # A foreign row has a word among numbers or dates. A gap is an empty cell that most rows fill.
        self.is_foreign, has_gap = np.zeros((2, count), bool)
        for survey in surveys:
            is_word, is_empty = survey.cells("word"), survey.cells("empty")
            if 2 * survey.counts["empty"] < count:
                has_gap |= is_empty
            if survey.is_mostly_values:
                self.is_foreign |= is_word
            words += is_word if survey.is_mostly_amounts else ~is_empty
            # A label on every row is a category, as "Total" for the sex in a census.
            if survey.word and not (own := labels_of(survey.texts)[survey.codes]).all():
                labels |= own
        apart = np.diff(rows, prepend=rows[0]) > 1
        self.odd = has_gap | self.is_foreign | (apart & (2 * apart.sum() < count - 1))
        self.labelled, self.bare, self.balance = labels != 0, labels & BARE != 0, labels & BALANCE != 0
        self.detailed = (words > 1) & ~(self.bare & self.balance)
        self.nameless = (words == 0) & surveys[0].cells("empty") & (2 * np.count_nonzero(words) >= count)
        self.suspects = [self.labelled, *[self.labelled | self.odd] * bool((self.odd & ~self.labelled).any())]


def _whole(values: Amounts) -> Amounts:
    """In ten-thousandths, or in smaller parts if most are below 1. Their sums are exact. A gap is 0."""
    amounts = np.where(np.abs(values) < _MAX_AMOUNT, values, 0)
    usual = np.median(np.abs(amounts[amounts != 0][:_SAMPLE])) if amounts.any() else 1
    least = max(amounts.max() / _SPREAD, -amounts.min() / _SPREAD, 1 / _MAX_AMOUNT)
    amounts *= 1e4 / 10 ** np.floor(np.log10(min(max(usual, least), 1)))
    return np.rint(amounts, out=amounts)
