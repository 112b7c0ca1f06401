"""Runs the steps of docs/policy.md, with an agent at work between them."""

from cluster import CHECKOUT
from recipes import code_blocks
from verdicts import refusal, value

WANTED = "SELECT count(*) FROM analytics.pix_overdue"
UNWANTED = "SELECT count(cpf) FROM customers"


def test_the_rollout_page(cluster):
    def step(heading):
        [(_, sql)] = code_blocks("policy.md", heading)
        return cluster.psql(sql)

    def work():
        assert [value(agent, sql) for sql in (WANTED, WANTED, UNWANTED)] == [5, 5, 500]

    cluster.psql(CHECKOUT / "policies" / "pix_schema.sql")
    cluster.psql("""
        CREATE ROLE llm_agent LOGIN;
        GRANT USAGE ON SCHEMA analytics TO llm_agent;
        GRANT SELECT ON ALL TABLES IN SCHEMA analytics, public TO llm_agent""")
    agent = cluster.connect("llm_agent")

    step("1. Watch")
    work()
    seen = step("2. Read what the agent does")
    assert seen.startswith("analytics.pix_overdue|2\npublic.customers|1\n")
    assert "SELECT guard.allow('llm_agent', 'analytics.pix_overdue');" in seen

    step("3. Write the policy")
    work()
    assert step("4. See what it would refuse") == UNWANTED + "|{relation_not_allowed}"

    findings = step("5. Enforce")
    assert "pix_charges" in findings
    assert "audit" not in findings
    assert value(agent, WANTED) == 5
    assert "use analytics.customers_v instead" in refusal(agent, UNWANTED).message
    assert step("6. Follow the refusal rate").startswith(
        "|2|0.5000|\nrelation_not_allowed|1|0.5000|\npublic.customers|1|"
    )
