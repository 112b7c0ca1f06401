"""Control totals and bounds that come from pandas, which gives numpy's numbers."""

from decimal import Decimal

import numpy as np
import pytest

from pgguard import Column, Result
from pgguard.checks import InRange, Total, failed_checks

AMOUNTS = Result([Column("amount", "numeric")], [(Decimal("0.1"),), (Decimal("2.9"),)])


def broken_rules(check):
    return [problem.rule for problem in failed_checks(AMOUNTS, [check])]


@pytest.mark.parametrize("number", [np.float64, np.float32, np.int64])
def test_a_control_total_may_be_a_numpy_number(number):
    assert broken_rules(Total("amount", number(3))) == []
    assert broken_rules(Total("amount", lambda: number(4))) == ["result_total"]
    assert broken_rules(Total("amount", 4, tolerance=number(1))) == []


def test_a_bound_may_be_a_numpy_number():
    assert broken_rules(InRange("amount", np.float64(0.1), np.float64(2.9))) == []
    assert broken_rules(InRange("amount", np.float64(0.2))) == ["result_range"]
    assert broken_rules(InRange("amount", np.int64(0), np.int64(3))) == []
    assert broken_rules(InRange("amount", high=np.int64(2))) == ["result_range"]
