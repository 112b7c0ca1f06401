"""Every line of the table of habits has a query in sql/advice_habits.sql."""

import re

from cluster import CHECKOUT

C_STRING = r'"((?:[^"\\]|\\.)*)"'


def test_every_habit_is_triggered():
    source = "".join(table.read_text() for table in CHECKOUT.glob("src/diagnose/*_habits.c"))
    fixes = [
        re.sub(r"\\(.)", r"\1", fix) for _, fix in re.findall(rf"\{{HABIT_\w+, {C_STRING},\s+{C_STRING}\}}", source)
    ]
    expected = (CHECKOUT / "expected/advice_habits.out").read_text()

    assert len(fixes) == source.count("{HABIT_")
    assert [fix for fix in fixes if fix not in expected] == []
