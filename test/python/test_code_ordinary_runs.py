"""The pipelines that the check must pass are real ones: each runs isolated without error."""

import pytest

from ordinary_scripts import INPUTS, SHELL
from pgguard.code.isolation import run_isolated
from pgguard.code.policy import Policy


@pytest.mark.parametrize("name", SHELL)
def test_shell(name):
    execution = run_isolated("shell", SHELL[name], INPUTS, Policy())
    assert (execution.problems, execution.stderr) == ([], "")
    assert execution.stdout.strip()
