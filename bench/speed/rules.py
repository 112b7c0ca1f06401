"""A policy of 10,000 rules against one of 10, in two databases with the same objects."""

import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from speed import report
from speed.instructions import Counter
from speed.options import Options
from speed.servers import AGENT, GUARD, Server, running
from speed.statements import POINT_SELECT, select_simple, send
from verdicts import Connection, value

FEW, MANY = 10, 10_000
STATEMENTS = 100
ROUNDS = 5
CONNECTIONS = 15

# Ten rules of every kind, about the objects of one group.
GROUP_OBJECTS = [
    *(f"CREATE TABLE {table}_{{n}} (id int, day date, secret int)" for table in "abcde"),
    "CREATE FUNCTION f_{n}() RETURNS int RETURN 1",
]
GROUP_RULES = [
    *(f"allow('{{role}}', 'public.{table}_{{n}}')" for table in "abcd"),
    "deny('{role}', 'public.e_{n}', 'public.a_{n}')",
    "deny('{role}', 'public.scratch_{n}_*')",
    "deny_column('{role}', 'public.a_{n}', 'secret')",
    "deny_column('{role}', 'public.b_{n}', 'secret')",
    "require_filter('{role}', 'public.c_{n}', 'day')",
    "allow_function('{role}', 'public.f_{n}')",
]
GROUPS = range(MANY // len(GROUP_RULES))


def database(rules: int) -> str:
    return f"rules_{rules}"


def load_policies(server: Server) -> None:
    server.run("pgbench", "--initialize", "--quiet", server.dsn())
    server.psql("".join(f"{create.format(n=n)};\n" for n in GROUPS for create in GROUP_OBJECTS))
    server.psql("CREATE EXTENSION guard; VACUUM ANALYZE")
    calls = [f"allow('{AGENT}', 'public.pgbench_accounts')"]
    calls += [rule.format(role=AGENT, n=n) for n in GROUPS for rule in GROUP_RULES]
    server.create_database(database(FEW), template="postgres")
    server.create_database(database(MANY), template="postgres")
    for rules in (FEW, MANY):
        server.psql("".join(f"SELECT guard.{call};\n" for call in calls[:rules]), dbname=database(rules))
        with server.connect(dbname=database(rules)) as dba:
            dba.execute("VACUUM ANALYZE")
            if (stored := value(dba, "SELECT count(*) FROM guard.policy")) != rules:
                raise RuntimeError(f"the policy has {stored} rules, not {rules}")


def private_megabytes(connection: Connection) -> float:
    status = Path(f"/proc/{connection.info.backend_pid}/status").read_text()
    return int(re.findall(r"RssAnon:\s*(\d+) kB", status)[0]) / 1024


def compare_new_connections(server: Server) -> None:
    milliseconds, megabytes = defaultdict(list), defaultdict(list)
    for _ in range(ROUNDS):
        times, sizes = defaultdict(list), defaultdict(list)
        for rules in (FEW, MANY) * CONNECTIONS:
            started = time.perf_counter()
            with server.connect(AGENT, database(rules)) as agent:
                send(agent, POINT_SELECT.format(1))
                times[rules].append((time.perf_counter() - started) * 1000)
                sizes[rules].append(private_megabytes(agent))
        for rules in (FEW, MANY):
            milliseconds[rules].append(median(times[rules]))
            megabytes[rules].append(median(sizes[rules]))
    report.heading("Size of the policy: ms to connect and run the first statement, and the backend's private MB")
    for rules in (FEW, MANY):
        report.line(f"{rules:,} rules", *(report.spread(of[rules], ".2f") for of in (milliseconds, megabytes)))
    report.target("ms more", report.differences(milliseconds[MANY], milliseconds[FEW]), ".2f", at_most=20)
    report.target("MB more", report.differences(megabytes[MANY], megabytes[FEW]), ".2f", at_most=4)


def compare_statements(server: Server, options: Options) -> None:
    def work(connection: Connection) -> None:
        select_simple(connection, STATEMENTS)

    counters = {
        rules: Counter(server, GUARD.connect({"guard": server}, database(rules)), options.profiles)
        for rules in (FEW, MANY)
    }
    for counter in counters.values():
        counter.warm_up(work)
    counts = defaultdict(list)
    for rules in (FEW, MANY) * ROUNDS:
        counts[rules].append(counters[rules].count(database(rules), work) / STATEMENTS)
    report.heading("Size of the policy: instructions of a point select")
    for rules in (FEW, MANY):
        report.line(f"{rules:,} rules", report.spread(counts[rules]))
    report.target("ratio", report.ratios(counts[MANY], counts[FEW]), ".4f", at_most=1.02)


def run(options: Options) -> None:
    with running("guard") as servers:
        server = servers["guard"]
        load_policies(server)
        compare_new_connections(server)
        server.restart_under_callgrind()
        compare_statements(server, options)
