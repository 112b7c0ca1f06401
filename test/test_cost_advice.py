"""What a refusal for cost blames, and the filter that it offers."""

import re

import pytest

from verdicts import refusal, value

EVENTS = """
CREATE TABLE shop.events AS
SELECT g % 3 AS item, timestamptz '2024-11-01' + g * interval '10 min' AS at FROM generate_series(1, 50000) g;
CREATE INDEX ON shop.events (at);
CREATE TABLE shop.daily (day date, n int) PARTITION BY LIST (day);
CREATE TABLE shop.today PARTITION OF shop.daily FOR VALUES IN (current_date);
CREATE TABLE shop.before PARTITION OF shop.daily DEFAULT;
INSERT INTO shop.daily SELECT current_date - (g > 9)::int, g FROM generate_series(1, 50000) g;
ANALYZE;
SELECT guard.allow('llm_agent', 'shop.*');
ALTER ROLE llm_agent SET guard.max_cost = 500;
"""


@pytest.fixture
def agent(shop):
    shop.psql(EVENTS)
    return shop.connect("llm_agent")


def offered_filter(agent, condition):
    message = refusal(agent, f"SELECT count(*) FROM shop.events WHERE {condition}").message
    return re.search(r"as in WHERE (.*)\.$", message)[1]


def test_an_offered_range_selects_the_same_rows(shop, agent):
    for condition in [
        "at::date = '2025-03-01'",
        "date(at) BETWEEN '2025-03-01' AND '2025-03-03'",
        "date_trunc('month', at) = '2025-02-01'",
        "extract(year FROM at) = 2024 AND extract(month FROM at) = 12",
        "extract(year FROM at) = 2025 AND extract(month FROM at) = 2 AND extract(day FROM at) = 28",
    ]:
        wanted = value(shop.connect(), f"SELECT count(*) FROM shop.events WHERE {condition}")
        assert value(agent, f"SELECT count(*) FROM shop.events WHERE {offered_filter(agent, condition)}") == wanted > 0


def test_no_range_is_offered_that_could_mean_something_else(agent):
    for condition in [
        "date_trunc('day', at + interval '3 days') = '2025-03-01'",
        "date_trunc('month', at) >= '2025-03-15'",
        "extract(year FROM at) = 2025 AND extract(dow FROM at) = 1",
    ]:
        assert offered_filter(agent, condition) == "at >= 'start' AND at < 'end'"


def test_a_correlated_subquery_is_blamed_for_its_own_table(agent):
    sql = "SELECT (SELECT count(*) FROM shop.events WHERE item = id) FROM shop.items"
    assert "correlated subquery reads shop.events" in refusal(agent, sql).message


def test_pruning_counts_for_each_run_of_a_subquery(agent):
    sql = "SELECT (SELECT count(*) FROM shop.daily WHERE day = current_date AND n = id) FROM shop.items"
    assert value(agent, sql) == 1
