"""pgvector queries pass with no rule of their own."""

import pytest

from verdicts import value


@pytest.fixture(scope="module")
def vectors(start_module_cluster):
    cluster = start_module_cluster()
    cluster.psql("""
        CREATE EXTENSION vector;
        CREATE EXTENSION guard;
        CREATE ROLE llm_agent LOGIN;
        CREATE TABLE notes AS SELECT g AS id, ARRAY[g, 1, 0]::vector(3) AS embedding FROM generate_series(1, 2000) g;
        CREATE INDEX nearest ON notes USING hnsw (embedding vector_l2_ops);
        ANALYZE notes;
        SELECT guard.allow('llm_agent', 'public.notes');
    """)
    return cluster


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT id FROM notes ORDER BY embedding <=> '[1,1,0]' LIMIT 1", 1),
        ("SELECT id FROM notes ORDER BY embedding <#> '[1,0,0]' LIMIT 1", 2000),
        ("SELECT id FROM notes ORDER BY embedding::halfvec <+> '[7,1,0]' LIMIT 1", 7),
        ("SELECT avg(embedding)::text FROM notes", "[1000.5,1,0]"),
        ("SELECT vector_dims(l2_normalize(embedding)) FROM notes LIMIT 1", 3),
    ],
)
def test_operators_casts_and_aggregates(vectors, sql, expected):
    assert value(vectors.connect("llm_agent"), sql) == expected


def test_an_index_search_with_its_settings(vectors):
    agent = vectors.connect("llm_agent")
    agent.execute("SET hnsw.ef_search = 20")
    agent.execute("SET ivfflat.probes = 10")
    search = "SELECT id FROM notes ORDER BY embedding <-> '[42,1,0]' LIMIT 5"
    assert "Index Scan using nearest" in str(agent.execute(f"EXPLAIN {search}").fetchall())
    assert len(agent.execute(search).fetchall()) == 5
