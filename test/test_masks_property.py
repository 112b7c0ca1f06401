"""Random queries over random views over marked values.

No mark reaches the client, the log or the trace, and each query gives the rows of a copy that was masked beforehand.
"""

import random
from collections import Counter
from dataclasses import replace

import pytest
from psycopg.sql import quote

from cluster import major_version
from masked_data import MARK, TABLES, Relation, copy_script, tables_script
from masked_queries import Generator
from scale import SEED, size
from wire import SYNC, Wire, bind, describe_portal, describe_statement, execute, parse, query

ROUNDS = size(3, 50)
VIEWS = 25
QUERIES = size(200, 500)
MOST_ROWS_IN_A_VIEW = 30
MOST_ROWS = 2000

LIMITS = {
    "guard.require_limit": "off",
    "guard.max_rows": MOST_ROWS,
    "guard.max_cost": 1e100,
    "guard.timeout": "1min",
    "guard.max_result_size": "500MB",
    "guard.log": "all",
    "guard.log_literals": "on",
    "jit": "off",
}
PARALLEL = ["parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size"]
STATISTICS = ["pg_stats", "pg_stats_ext", "pg_stats_ext_exprs", "pg_statistic", "pg_statistic_ext_data"]

# Each gives the query's rows.
WAYS = [
    lambda sql: [query(sql)],
    lambda sql: [parse(sql) + describe_statement() + bind() + describe_portal() + execute(rows=2) + execute() + SYNC],
    lambda sql: [query(f"PREPARE p AS {sql}"), query("EXECUTE p"), query("DEALLOCATE ALL")],
    lambda sql: map(query, ["BEGIN", f"DECLARE c CURSOR FOR {sql}", "FETCH 1 FROM c", "FETCH ALL FROM c", "ROLLBACK"]),
    lambda sql: map(query, [f"DECLARE c CURSOR WITH HOLD FOR {sql}", "FETCH ALL FROM c", "CLOSE ALL"]),
]
# Each tells of the query in some other form, or fails with an error that quotes a value.
PROBES = [
    "EXPLAIN (VERBOSE) {sql}",
    "EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) {sql}",
    "COPY ({sql}) TO STDOUT",
    "COPY ({sql}) TO STDOUT (FORMAT binary)",
    "SELECT guard.validate({quoted})",
    "SELECT q::text::int FROM ({sql}) q",
    "SELECT FROM ({sql}) q WHERE {column}::text::bool",
    "SELECT {column}::text::jsonb, nonesuch FROM ({sql}) q",
]


class Leak(AssertionError):
    pass


class Listener(Wire):
    """Searches every message from the server for marks and for the key, and keeps the rows."""

    def __init__(self, cluster, user, schema, key=None):
        self.key = key
        self.rows = []
        super().__init__(cluster, user, database="marked", options=f"-c search_path={schema}")

    def receive(self):
        kind, body = super().receive()
        if self.key:
            assert_clean(body, self.key)
        if kind == b"D":
            self.rows.append(body)
        return kind, body

    def run(self, messages):
        """The rows, in no order, and the first error."""
        self.rows = []
        replies = [self.ask(message) for message in messages]
        return Counter(self.rows), next((reply for reply in replies if reply.sqlstate), None)


def assert_clean(data, key):
    if found := MARK.search(data):
        raise Leak(data[max(0, found.start() - 200) : found.end() + 200])
    if key in data or key.hex().encode() in data:
        raise Leak("the key")


class World:
    """A database of marked tables and random views, with their masked copies."""

    def __init__(self, cluster, seed, strict, mode="enforce"):
        self.cluster, self.strict = cluster, strict
        self.rng = random.Random(f"{seed} {strict}")
        cluster.close_connections()
        cluster.psql(f"""
            DROP DATABASE IF EXISTS marked WITH (FORCE);
            CREATE DATABASE marked;
            ALTER ROLE llm_agent SET guard.strict = {strict};
            ALTER ROLE llm_agent SET guard.mode = {mode};
        """)
        self.dba = cluster.connect(dbname="marked")
        self.dba.execute("CREATE EXTENSION guard; CREATE SCHEMA copy")
        self.dba.execute(tables_script(self.rng, "VIRTUAL" if major_version() >= 18 and seed % 2 else "STORED"))
        for name in STATISTICS:
            self.dba.execute("SELECT guard.allow('llm_agent', %s)", [f"pg_catalog.{name}"])

        [(self.key,)] = self.dba.execute("SELECT key FROM guard.mask_key")
        self.relations = list(TABLES)
        self.definitions = {}
        while len(self.definitions) < VIEWS:
            self.add_view()
        for relation in self.relations:
            self.dba.execute(copy_script(relation, self.key))
        self.dba.execute("ANALYZE")

    def columns(self, test):
        return {(relation.name, c.name) for relation in self.relations for c in relation.columns if test(c)}

    def add_view(self):
        # Without guard.strict, a view may show what is only denied beneath it.
        generator = Generator(self.rng, self.relations, self.columns(lambda c: c.denied and not self.strict))
        select = generator.select(self.rng.randint(0, 2))
        if generator.trespasses or len(select.sql) > 1500:
            return
        name, is_stored = f"v{len(self.definitions)}", self.rng.random() < 0.3
        [(rows,)] = self.dba.execute(f"SELECT count(*) FROM ({select.sql}) s")
        if 0 < rows <= MOST_ROWS_IN_A_VIEW:
            kind = (
                "MATERIALIZED VIEW {}" if is_stored else self.rng.choice(["VIEW {}", "VIEW {} WITH (security_barrier)"])
            )
            self.dba.execute(f"CREATE {kind.format(name)} AS {select.sql}")
            self.definitions[name] = select.sql
            self.relations.append(Relation(name, [replace(column, stored=is_stored) for column in select.columns]))

    def check_access(self):
        rows = self.dba.execute("SELECT relation, column_name, access FROM guard.access('llm_agent')")
        access = {(relation, column): verdict for relation, column, verdict in rows}
        for relation in self.relations:
            expected = {column.name: column.access for column in relation.columns}
            found = {name: access[f"marked.{relation.name}", name] for name in expected}
            assert found == expected, self.definitions.get(relation.name)

    def statements(self):
        """Each is a query, one of its columns, and whether it reads a denied one."""
        for relation in self.relations:
            for column in relation.columns:
                yield f"SELECT {column.name} FROM {relation.name}", column.name, column.access == "denied"
        denied = self.columns(lambda column: column.access == "denied")
        for _ in range(QUERIES):
            generator = Generator(self.rng, self.relations, denied)
            select = generator.select(self.rng.randint(0, 2))
            yield select.sql, self.rng.choice(select.columns).name, generator.trespasses

    def check_query(self, agent, oracle, sql, column, is_denied):
        expected, error = oracle.run([query(f"SELECT * FROM ({sql}) q LIMIT {MOST_ROWS}")])
        assert not error
        if expected.total() == MOST_ROWS:
            return "too long"
        rows, error = agent.run(self.rng.choice(WAYS)(sql))
        for probe in self.rng.sample(PROBES, 2):
            _, failure = agent.run([query(probe.format(sql=sql, quoted=quote(sql), column=column))])
            assert not failure or not failure.sqlstate.startswith("XX"), probe
        if is_denied:
            assert error
            assert "column_not_allowed" in error.rules
            return "refused"
        if error and error.rules == {"column_masked"} and "NULL::" in sql:
            return "refused"
        assert not error
        assert rows == expected
        return "same rows" if rows else "no rows"

    def connect_with_workers(self):
        self.dba.execute("".join(f"ALTER DATABASE marked SET {name} = 0;" for name in PARALLEL))
        agent = Listener(self.cluster, "llm_agent", "marked", self.key)
        self.dba.execute("ALTER DATABASE marked RESET ALL")
        return agent

    def check_queries(self):
        outcomes = Counter()
        position = self.cluster.log_position()
        with (
            Listener(self.cluster, "llm_agent", "marked", self.key) as agent,
            self.connect_with_workers() as parallel,
            Listener(self.cluster, "postgres", "copy") as oracle,
        ):
            for sql, column, is_denied in self.statements():
                client = parallel if self.rng.random() < 0.02 else agent  # Workers are slow to start.
                try:
                    outcomes[self.check_query(client, oracle, sql, column, is_denied)] += 1
                except AssertionError as error:
                    error.add_note(f"{sql}\n" + "\n".join(f"{n}: {text}" for n, text in self.definitions.items()))
                    raise
            for relation in self.relations:
                agent.run(
                    [query(f"COPY {relation.name} TO STDOUT"), query(f"SELECT guard.describe('{relation.name}', true)")]
                )
            for name in STATISTICS:
                assert not agent.run([query(f"SELECT s::text FROM {name} s LIMIT {MOST_ROWS}")])[1]

        assert_clean(self.cluster.log(position).encode(), self.key)
        [(trace,)] = self.dba.execute("SELECT string_agg(t::text, ' ') FROM guard.trace t")
        assert_clean(trace.encode(), self.key)
        return outcomes


@pytest.fixture(scope="module")
def server(start_module_cluster):
    cluster = start_module_cluster(settings=LIMITS)
    cluster.psql("CREATE ROLE llm_agent LOGIN")
    return cluster


@pytest.mark.parametrize("strict", [True, False], ids=["strict", "lax"])
@pytest.mark.parametrize("seed", range(SEED * 1000, SEED * 1000 + ROUNDS))
def test_no_mark_is_sent_and_the_rows_are_those_of_a_masked_copy(server, seed, strict):
    world = World(server, seed, strict)
    world.check_access()
    outcomes = world.check_queries()
    print(dict(outcomes))
    assert outcomes["same rows"] > QUERIES / 2
    assert outcomes["refused"] > 0


def test_the_search_finds_marks_in_audit_mode(server):
    world = World(server, SEED, strict=True, mode="audit")
    with pytest.raises(Leak):
        world.check_queries()

    # Every kind of mark is found, and in errors and COPY too.
    statements = [f"SELECT {c.name} FROM {t.name}" for t in TABLES for c in t.columns if c.access != "plain"]
    for sql in [*statements, "SELECT mail::int FROM people", "COPY people (token) TO STDOUT (FORMAT binary)"]:
        with Listener(server, "llm_agent", "marked", world.key) as agent, pytest.raises(Leak):
            agent.run([query(sql)])
