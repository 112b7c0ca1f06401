"""The commands of docs/replicas.md, from a source that has no guard and lends no superuser."""

import re
import subprocess
from pathlib import Path

import pytest

from cluster import CHECKOUT, major_version, program, wait_until
from recipes import code_blocks
from verdicts import refusal, value

pytestmark = pytest.mark.slow

HAS_COLUMN_LISTS = major_version() >= 15
needs_column_lists = pytest.mark.skipif(not HAS_COLUMN_LISTS, reason="column lists are new in PostgreSQL 15")

# The page's first table has this for a server of one's own. The superuser stands in for the service.
GIVE_REPLICATION = "ALTER ROLE agent_replica REPLICATION"
RELATIONS = """SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_class
               WHERE relnamespace IN ('public'::regnamespace, 'analytics'::regnamespace)
                 AND relkind IN ('r', 'p', 'v', 'm', 'f')"""


def blocks(heading):
    return [code for _, code in code_blocks("replicas.md", heading)]


class Deployment:
    """Runs each block where its first line says, with the example's addresses replaced."""

    def __init__(self, start_cluster):
        self.source = start_cluster(preload=[], settings={"wal_level": "logical"})
        self.replica = start_cluster(settings={"wal_retrieve_retry_interval": "100ms"})
        self.source.psql("CREATE ROLE app LOGIN CREATEROLE; CREATE DATABASE pix OWNER app")
        self.replica.psql("CREATE DATABASE pix")
        self.on_source(Path(__file__).with_name("source.sql"))
        self.run(*blocks("1. Prepare the source"))
        self.source.psql(GIVE_REPLICATION)

    def on_source(self, sql, user="app"):
        return self.source.psql(sql, user=user, dbname="pix")

    def on_replica(self, sql):
        return self.replica.psql(sql, dbname="pix")

    def adapt(self, block):
        block = block.replace("host=source.example.com", f"host={self.source.home}")
        block = block.replace("REPLICA='", f"REPLICA='host={self.replica.home} ").replace("\\i ", f"\\i {CHECKOUT}/")
        return block if HAS_COLUMN_LISTS else re.sub(r" \(id, name.*?\)", "", block)

    def run(self, block):
        server, user = re.match(r"-- On the (source|replica)(?:, as (\w+))?\n", block).groups()
        sql = self.adapt(block)
        return self.on_source(sql, user or "app") if server == "source" else self.on_replica(sql)

    def shell(self, block):
        addresses = re.findall(r"^[A-Z]+=.*\n", *blocks("3. Copy the schema"), re.MULTILINE)
        script = f"PATH={program('')}:$PATH\n" + self.adapt("".join(addresses) + block)
        return subprocess.run(["bash", "-c", script], cwd=CHECKOUT, capture_output=True, text=True, check=False)

    def copy_schema(self):
        return self.shell(*blocks("3. Copy the schema"))

    def subscribe(self):
        """Steps 2 to 4. Returns the messages of the schema's copy."""
        self.run(*blocks("2. Publish"))
        copy = self.copy_schema()
        assert copy.returncode == 0, copy.stderr
        self.run(*blocks("4. Subscribe"))
        return copy.stderr

    def wait_for_copy(self):
        wait_until(lambda: not self.run(blocks("5. Apply the policy")[0]), "the copy")

    def apply_policy(self):
        self.wait_for_copy()
        self.run(blocks("5. Apply the policy")[1])

    def catch_up(self):
        written = self.on_source("SELECT pg_current_wal_lsn()")
        confirmed = f"SELECT confirmed_flush_lsn >= '{written}' FROM pg_replication_slots WHERE slot_name = 'agent'"
        self.replica.psql("CHECKPOINT")
        wait_until(lambda: self.on_source(confirmed) == "t", "the replica")

    def differences(self):
        done = self.shell(*blocks("When the source's schema changes"))
        assert not done.stderr
        return [line for line in done.stdout.splitlines() if line[0] in "<>"]

    def wait_for_same(self, query):
        expected = self.on_source(query)
        wait_until(lambda: self.on_replica(query) == expected, f"the source's answer to {query}")

    def stop_with(self, error, sql):
        start = self.replica.log_position()
        self.on_source(sql)
        wait_until(lambda: error in self.replica.log(start), error)

    def agent(self):
        return self.replica.connect("llm_agent", "pix")


@pytest.fixture
def prepared(start_cluster):
    return Deployment(start_cluster)


@pytest.fixture
def running(prepared):
    prepared.subscribe()
    prepared.apply_policy()
    return prepared


def test_the_agent_reads_what_the_source_writes(running):
    running.on_source("""INSERT INTO customers (name) VALUES ('Caio');
                         UPDATE customers SET city = 'Manaus' WHERE id = 2;
                         DELETE FROM customers WHERE id = 1;
                         INSERT INTO analytics.pix_transactions VALUES (2, '2025-07-01')""")
    for relation in ("analytics.customers_v", "pix_charges", "analytics.pix_transactions"):
        running.wait_for_same(f"TABLE {relation} ORDER BY id")
    assert running.differences() == []

    agent = running.agent()
    assert value(agent, "SELECT string_agg(city, ' ' ORDER BY id) FROM analytics.customers_v") == "Manaus Natal"
    assert refusal(agent, "DELETE FROM analytics.pix_transactions").rules == {"statement_not_allowed"}
    assert running.on_replica("SELECT count(*) FROM pg_stats WHERE tablename = 'pix_transactions' AND inherited") == "2"
    wait_until(lambda: running.on_replica("SELECT guard.lag()") == "0", "the replica to be current")
    assert running.on_replica("SELECT item FROM guard.doctor() WHERE status = 'error'") == ""

    assert "has not been populated" in running.replica.run_psql("-c", "TABLE analytics.cities", dbname="pix").stderr
    running.on_replica("REFRESH MATERIALIZED VIEW analytics.cities")
    assert value(agent, "SELECT count(*) FROM analytics.cities") == 2


def test_the_replica_has_only_what_is_published(prepared):
    prepared.on_source(
        """CREATE FOREIGN DATA WRAPPER nothing; CREATE SERVER elsewhere FOREIGN DATA WRAPPER nothing;
           CREATE FOREIGN TABLE analytics.remote () SERVER elsewhere; GRANT SELECT ON analytics.remote TO app;
           CREATE FUNCTION log_ddl() RETURNS event_trigger LANGUAGE plpgsql
               AS 'BEGIN INSERT INTO analytics.audit VALUES (TG_TAG); END';
           CREATE EVENT TRIGGER log_ddl ON ddl_command_end EXECUTE FUNCTION log_ddl()""",
        user="postgres",
    )
    assert "view analytics.audit_v" in prepared.subscribe()
    prepared.apply_policy()
    kept = "cities customers customers_v pix_2025 pix_charges pix_transactions"
    assert prepared.on_replica(RELATIONS) == (kept if HAS_COLUMN_LISTS else f"{kept} taxpayers")
    assert (
        prepared.on_replica("SELECT conname FROM pg_constraint WHERE contype = 'f'") == "pix_charges_customer_id_fkey"
    )
    assert prepared.on_replica("SELECT 'customers_city'::regclass, col_description('customers'::regclass, 5)") == (
        "customers_city|Where the customer lives"
    )


def test_the_agent_never_reads_a_withheld_column(running):
    if not HAS_COLUMN_LISTS:
        running.run(blocks("5. Apply the policy")[2])
    running.on_replica("SELECT guard.allow('llm_agent', 'customers')")
    agent = running.agent()
    assert value(agent, "SELECT min(name) FROM customers") == "Ana"
    for column, relation in [("cpf", "customers"), ("cpf_start", "customers"), ("cpf", "analytics.taxpayers")]:
        result = agent.pgconn.exec_(f"SELECT {column} FROM {relation} LIMIT 1".encode())
        assert (b"does not exist" if HAS_COLUMN_LISTS else b"not allowed") in result.error_message


@pytest.mark.skipif(major_version() < 18, reason="generated columns can be published from PostgreSQL 18")
def test_a_generated_column_is_published_without_its_input(prepared):
    prepared.run(blocks("2. Publish")[0].replace("erased)", "erased, cpf_start)"))
    assert prepared.copy_schema().returncode == 0
    prepared.run(*blocks("4. Subscribe"))
    prepared.wait_for_same("SELECT cpf_start FROM customers ORDER BY id")
    assert prepared.differences() == []


def test_a_publication_that_would_break_writes_is_not_committed(prepared):
    prepared.on_source("""
        CREATE TABLE keyless (id int NOT NULL);
        CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
        CREATE TABLE whole (id int, secret text); ALTER TABLE whole REPLICA IDENTITY FULL;
        CREATE TABLE whole_parent (id int) PARTITION BY LIST (id); ALTER TABLE whole_parent REPLICA IDENTITY FULL;
        CREATE TABLE keyless_part PARTITION OF whole_parent DEFAULT;
        CREATE TABLE ruled (id int PRIMARY KEY, note text); CREATE RULE keep AS ON DELETE TO ruled DO INSTEAD NOTHING;
        CREATE TABLE keyless_parent (id int) PARTITION BY LIST (id);
        CREATE TABLE keyed_part PARTITION OF keyless_parent (PRIMARY KEY (id)) DEFAULT""")

    def is_committed(table):
        """As at a prompt, where psql goes on after an error, and may undo only the statement that failed."""
        script = re.sub("FOR TABLE .*", f"FOR TABLE {table}", prepared.adapt(*blocks("2. Publish")))
        done = prepared.source.run_psql("-v", "ON_ERROR_ROLLBACK=on", script=script, user="app", dbname="pix")
        committed = prepared.on_source("SELECT count(*) FROM pg_publication; DROP PUBLICATION IF EXISTS agent") == "1"
        assert committed or "replica identity" in done.stderr
        return committed

    unsafe = ["keyless", "deferred", "whole_parent", "keyless_parent"]
    if HAS_COLUMN_LISTS:
        unsafe += ["customers (name)", "whole (id)", "analytics.pix_transactions (id)", "ruled (note)"]
    assert [table for table in unsafe if is_committed(table)] == []

    prepared.on_source("""CREATE UNIQUE INDEX unique_id ON keyless (id);
                          ALTER TABLE keyless REPLICA IDENTITY USING INDEX unique_id;
                          ALTER TABLE keyless_part REPLICA IDENTITY FULL""")
    assert is_committed("keyless, whole, whole_parent, ruled")


def test_trim_changes_nothing_where_it_should_not_run(prepared):
    assert "no published column was read" in prepared.copy_schema().stderr
    restored = prepared.on_replica(RELATIONS)
    assert "branches" in restored

    prepared.run(*blocks("2. Publish"))
    trim = blocks("3. Copy the schema")[0].splitlines()[-1]
    prepared.on_replica("INSERT INTO branches VALUES (1)")
    assert "is not a new replica" in prepared.shell(trim).stderr
    assert prepared.on_replica(RELATIONS) == restored

    on_the_source = prepared.shell(trim.replace('"$REPLICA"', '"$SOURCE user=postgres"'))
    assert "is not a new replica" in on_the_source.stderr
    assert prepared.on_source(RELATIONS) == restored


def test_trim_fails_if_the_restore_lost_a_published_table(prepared):
    prepared.run(*blocks("2. Publish"))
    prepared.on_replica("CREATE TYPE pix_charges AS ENUM ()")
    copy = prepared.copy_schema()
    assert copy.returncode != 0
    assert "these published columns are missing: public.pix_charges." in copy.stderr


def test_trim_drops_more_tables_than_one_transaction_can_lock(prepared):
    prepared.run(*blocks("2. Publish"))
    prepared.replica.restart({"max_locks_per_transaction": 10, "max_connections": 5, "max_wal_senders": 0})
    prepared.on_replica("SELECT format('CREATE TABLE t%s (a text)', n) FROM generate_series(1, 1000) n \\gexec")
    assert prepared.copy_schema().returncode == 0
    assert prepared.on_replica("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "2"


@pytest.mark.parametrize(
    "unpublished",
    ["", "CREATE TABLE events (a int) PARTITION BY LIST (a); CREATE TABLE rest PARTITION OF events DEFAULT"],
    ids=["a name that the source's version does not quote", "the first table dropped has a partition"],
)
def test_trim_keeps_just_the_listed_table(prepared, unpublished):
    prepared.on_replica(f'CREATE TABLE "user" (id int PRIMARY KEY); {unpublished}')
    prepared.on_replica("CLUSTER pg_class USING pg_class_oid_index")  # Parents come first.
    trim = CHECKOUT / "replica" / "trim.sql"
    done = prepared.replica.run_psql("-f", trim, script="public.user\tid\tinteger\n", dbname="pix")
    assert done.returncode == 0, done.stderr
    assert prepared.on_replica("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == "user"


@needs_column_lists
def test_trim_fails_if_a_key_goes_with_a_withheld_column(prepared):
    prepared.on_source("CREATE TABLE notes (id int, secret text, PRIMARY KEY (id) INCLUDE (secret))")
    prepared.run(re.sub("FOR TABLE .*", "FOR TABLE notes (id)", *blocks("2. Publish")))
    assert "lost their replica identity: public.notes" in prepared.copy_schema().stderr
    prepared.on_replica("ALTER TABLE notes ADD PRIMARY KEY (id)")
    assert prepared.shell(blocks("3. Copy the schema")[0].splitlines()[-1]).returncode == 0


def test_a_child_or_partition_that_does_not_replicate_is_named(running):
    running.on_source("""
        CREATE TABLE old_charges () INHERITS (pix_charges);
        CREATE TABLE old_branches () INHERITS (branches);
        CREATE TABLE rest PARTITION OF analytics.pix_transactions DEFAULT PARTITION BY LIST (id);
        CREATE UNLOGGED TABLE scratch PARTITION OF rest DEFAULT""")
    done = running.shell(*blocks("When the source's schema changes"))
    assert done.stderr.endswith("will lack rows: public.old_charges, public.scratch\n")


@needs_column_lists
def test_a_child_loses_the_columns_that_its_parent_withholds(prepared):
    prepared.on_source("""CREATE TABLE notes (id int PRIMARY KEY, secret text);
                          CREATE TABLE old_notes (id int PRIMARY KEY, secret text) INHERITS (notes)""")
    prepared.run(re.sub("FOR TABLE .*", "FOR TABLE notes (id)", *blocks("2. Publish")))
    assert prepared.copy_schema().returncode == 0
    prepared.run(*blocks("4. Subscribe"))
    assert prepared.differences() == []


def test_row_security_neither_loses_rows_nor_shows_more(prepared):
    prepared.on_source("""ALTER TABLE customers ENABLE ROW LEVEL SECURITY;
                          CREATE POLICY everyone ON customers USING (true);
                          CREATE POLICY own_branch ON customers AS RESTRICTIVE USING (branch_id = 2);
                          CREATE POLICY of_app ON customers TO app USING (true)""")
    assert "no row until you create a policy: public.customers" in prepared.subscribe()
    wait_until(lambda: "would be affected by row-level security" in prepared.replica.log(), "the copy to fail")

    prepared.source.psql("ALTER ROLE agent_replica BYPASSRLS")
    prepared.apply_policy()
    prepared.on_replica("SELECT guard.allow('llm_agent', 'customers')")
    assert value(prepared.agent(), "SELECT count(*) FROM customers") == 0
    prepared.on_replica("CREATE POLICY agent ON customers TO llm_agent USING (true)")
    assert value(prepared.agent(), "SELECT count(*) FROM customers") == 2


def test_changes_that_go_to_the_replica_first(running):
    changes = """ALTER TABLE pix_charges ADD fee int DEFAULT 3, ALTER "Odd\tNote" TYPE text,
                     ALTER customer_id DROP NOT NULL;
                 ALTER TYPE state ADD VALUE 'void';
                 CREATE TABLE analytics.pix_2026 PARTITION OF analytics.pix_transactions
                     FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')"""
    running.on_replica(changes)
    assert "> public.pix_charges\tfee\tinteger" in running.differences()
    running.on_source(changes)
    running.on_replica("CREATE TABLE analytics.pix_rest PARTITION OF analytics.pix_transactions DEFAULT")
    running.on_source("""INSERT INTO pix_charges VALUES (3, NULL, 1, DEFAULT, 'void', 'a long note', 4);
                         CREATE TABLE analytics.pix_2027 PARTITION OF analytics.pix_transactions
                             FOR VALUES FROM ('2027-01-01') TO ('2028-01-01');
                         INSERT INTO analytics.pix_transactions VALUES (2, '2026-06-01'), (3, '2027-06-01')""")
    running.wait_for_same("TABLE pix_charges ORDER BY id; TABLE analytics.pix_transactions ORDER BY id")
    assert running.differences() == []
    assert "ERROR" not in running.replica.log()


def test_changes_that_go_to_the_source_first(running):
    running.on_replica(
        "SELECT guard.allow('llm_agent', 'pix_charges'), guard.deny_column('llm_agent', 'pix_charges', 'state')"
    )
    running.on_source("""ALTER TABLE pix_charges DROP state; INSERT INTO pix_charges VALUES (3, 1, 1);
                         TRUNCATE analytics.pix_2025""")
    running.catch_up()
    assert running.differences() == ["> public.pix_charges\tstate\tpublic.state"]
    assert refusal(running.agent(), "SELECT state FROM pix_charges LIMIT 3").rules == {"column_not_allowed"}
    assert running.on_replica("SELECT count(*) FROM analytics.pix_transactions") == "1"
    running.on_replica("ALTER TABLE pix_charges DROP state")
    assert running.differences() == []

    running.on_source("DROP TABLE pix_charges; INSERT INTO customers (name) VALUES ('Caio')")
    running.catch_up()
    running.on_replica("ALTER SUBSCRIPTION agent REFRESH PUBLICATION; DROP TABLE pix_charges")
    assert running.differences() == []


@needs_column_lists
def test_what_a_column_list_does_to_migrations(running):
    running.on_source(
        "ALTER TABLE customers ADD secret text, DROP branch_id; INSERT INTO customers (name) VALUES ('Caio')"
    )
    running.wait_for_same("TABLE analytics.customers_v ORDER BY id")
    assert running.differences() == []

    running.on_source("DROP VIEW analytics.customers_v")
    for change in ("ALTER name TYPE varchar(80)", "DROP name"):
        with pytest.raises(RuntimeError, match="publication"):
            running.on_source(f"ALTER TABLE customers {change}")
    running.on_source("ALTER TABLE customers DROP name CASCADE")
    assert "> public.customers\tid\tinteger" in running.differences()


def test_a_stopped_subscription_goes_on_once_the_replica_is_mended(running):
    partition = "CREATE TABLE analytics.pix_rest PARTITION OF analytics.pix_transactions DEFAULT"
    for error, change, write in [
        (
            "missing replicated column",
            "ALTER TABLE customers RENAME city TO town",
            "UPDATE customers SET town = 'Natal!'",
        ),
        (
            "missing replicated column",
            "ALTER TABLE pix_charges ADD fee int",
            "UPDATE pix_charges SET fee = 1 WHERE id = 2",
        ),
        (
            "out of range",
            "ALTER TABLE pix_charges ALTER fee TYPE bigint",
            "UPDATE pix_charges SET fee = 1e10 WHERE id = 2",
        ),
        ("target relation", "ALTER TABLE pix_charges RENAME TO charges", "DELETE FROM charges WHERE id = 1"),
        ("no partition of relation", partition, "INSERT INTO analytics.pix_transactions VALUES (2, '2030-01-01')"),
    ]:
        running.stop_with(error, f"{change}; {write}")
        running.on_replica(change)
        running.catch_up()
    running.wait_for_same(
        "TABLE analytics.customers_v ORDER BY id; TABLE charges; TABLE analytics.pix_transactions ORDER BY id"
    )
    assert running.differences() == []


@pytest.mark.parametrize("stopped", [False, True], ids=["running", "stopped"])
def test_copying_a_table_again(running, stopped):
    block, unpublish, empty, publish, copy, unblock = blocks("Copying a table again")
    if stopped:
        running.on_replica("INSERT INTO customers (id, name) OVERRIDING SYSTEM VALUE VALUES (3, 'Stray')")
        conflict = "conflict=insert_exists" if major_version() >= 18 else "duplicate key"
        running.stop_with(
            conflict, "INSERT INTO customers (name) VALUES ('Caio'); INSERT INTO pix_charges VALUES (3, 3, 1)"
        )
    agent = running.agent()

    running.run(block)
    running.run(unpublish)
    running.on_source("INSERT INTO customers (name) VALUES ('Duda')")
    if not stopped:
        running.catch_up()
    running.run(empty)
    assert refusal(agent, "SELECT count(*) FROM analytics.customers_v").rules == {"blocked"}
    running.run(publish)
    running.run(copy)
    running.wait_for_copy()
    assert running.differences() == []
    running.run(unblock)

    running.on_source("UPDATE customers SET segment = 'gold' WHERE id = 1")
    running.wait_for_same("SELECT id, name, segment FROM customers ORDER BY id; TABLE pix_charges ORDER BY id")
    assert value(agent, "SELECT count(*) FROM analytics.customers_v") == 3 + stopped


def test_adding_a_table(running):
    block, _, _, *steps = [re.sub(r"customers( \(.*\))?", "branches", code) for code in blocks("Copying a table again")]
    publish, copy, unblock = steps
    running.run(block)
    running.on_replica("CREATE TABLE branches (id int PRIMARY KEY)")
    running.run(publish)
    assert running.differences() == ["< public.branches\tid\tinteger"]
    running.run(copy)
    running.wait_for_copy()
    running.on_replica("SELECT guard.allow('llm_agent', 'branches')")
    running.run(unblock)
    assert value(running.agent(), "SELECT count(*) FROM branches") == 1


def assert_nothing_is_left(deployment):
    deployment.run(blocks("Taking it down")[-1])
    left = "SELECT slot_name FROM pg_replication_slots UNION SELECT pubname FROM pg_publication"
    assert deployment.on_source(f"{left} UNION SELECT rolname FROM pg_roles WHERE rolname = 'agent_replica'") == ""


def test_taking_it_down(running):
    running.run(blocks("Taking it down")[0])
    assert_nothing_is_left(running)


def test_a_bounded_slot_is_given_up_and_can_be_dropped_by_hand(running):
    [slot] = blocks("The source's disk")
    drop, detach, drop_slot, _ = blocks("Taking it down")
    assert running.run(slot).startswith("t|reserved|")

    running.source.stop()
    with pytest.raises(RuntimeError, match="could not connect"):
        running.run(drop)
    running.run(detach)
    running.source.configure({"max_slot_wal_keep_size": "1MB"})
    running.source.start()
    assert running.run(slot).startswith("f|")
    running.source.psql("CREATE TABLE filler (); DROP TABLE filler; SELECT pg_switch_wal(); CHECKPOINT;" * 3)
    assert running.run(slot).startswith("f|lost|")

    running.run(drop_slot)
    assert_nothing_is_left(running)
