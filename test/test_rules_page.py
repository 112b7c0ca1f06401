"""Each statement that docs/rules.md marks as passing or as refused gets that verdict."""

import re

import pytest

from cluster import CHECKOUT
from recipes import load_pix
from verdicts import refusal

SETUP = """
CREATE TABLE visits (id int, day date, page text);
CREATE TABLE calendar (day date, holiday bool);
CREATE TABLE people (id int, name text, salary int);
ANALYZE;
SELECT guard.allow('llm_agent', unnest('{visits, calendar, people}'::text[]));
ALTER ROLE llm_agent SET guard.require_limit = off;
"""
REQUIRE_LIMIT = "ALTER ROLE llm_agent SET guard.require_limit = on"
CIRCUMSTANCES = {
    "LIMIT": REQUIRE_LIMIT,
    "COPY": REQUIRE_LIMIT,
    "Cost": "ALTER ROLE llm_agent SET guard.max_cost = 2000",
    "Denied columns": "SELECT guard.deny_column('llm_agent', 'people', 'salary')",
    "Required filters": "SELECT guard.require_filter('llm_agent', 'visits', 'day')",
}
EXAMPLES = {
    section.partition("\n")[0]: "".join(blocks).splitlines()
    for section in (CHECKOUT / "docs" / "rules.md").read_text().split("\n## ")
    if (blocks := re.findall(r"```sql\n(-- Passes.*?)```", section, re.DOTALL))
}


def test_the_examples_are_found():
    assert {"LIMIT", "Denied columns", "Required filters"} <= EXAMPLES.keys()


@pytest.mark.parametrize("heading", EXAMPLES)
def test_examples(cluster, heading):
    load_pix(cluster).psql(SETUP + CIRCUMSTANCES.get(heading, ""))
    for line in filter(None, EXAMPLES[heading]):
        if line.startswith("--"):
            passes = line == "-- Passes"
        elif passes:
            cluster.psql(line, user="llm_agent")
        else:
            with cluster.connect("llm_agent") as agent:
                assert refusal(agent, line).sqlstate == "42Q01", line
