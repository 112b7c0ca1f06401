"""The pandas scripts that the check must pass are real ones: each runs isolated without error."""

import pytest

from ordinary_scripts import INPUTS, PYTHON
from pgguard.code.isolation import run_isolated
from pgguard.code.policy import Policy


@pytest.mark.parametrize("name", PYTHON)
def test_python(name):
    execution = run_isolated("python", PYTHON[name], INPUTS, Policy())
    assert execution.problems == []
    assert execution.has_result
