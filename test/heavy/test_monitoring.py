"""The steps of docs/trace.md, with Debian's exporter and Prometheus watching a standby."""

import json
import re
import shlex
import socket
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest

from cluster import CHECKOUT, free_port, wait_until
from recipes import code_blocks
from verdicts import refusal, value

ALERTS = CHECKOUT / "monitoring" / "alerts.yml"
QUERIES = CHECKOUT / "monitoring" / "queries.yml"
CASES = Path(__file__).with_name("alert_cases.yml")
PAGE = (CHECKOUT / "docs" / "trace.md").read_text()
(_, CREATE_ROLE), (_, EXPORTER_DEFAULTS) = code_blocks("trace.md", "The exporter")
[(_, PROMETHEUS_CONFIGURATION)] = code_blocks("trace.md", "The alerts")


def replaced(text, replacements):
    """Fails if the page has changed, rather than leave one of its addresses in place."""
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def get(port, path):
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(f"http://127.0.0.1:{port}{path}") as response:
        return response.read().decode()


@contextmanager
def serving(port, command, environment=None):
    def listens():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, env=environment) as process:
        try:
            wait_until(listens, command[0])
            yield port
        finally:
            process.kill()


def exporting(server):
    port = free_port()
    addresses = {
        "host=/run/postgresql port=5432": f"host={server.home} port={server.port}",
        "/etc/prometheus/guard-queries.yml": QUERIES,
        "127.0.0.1:9187": f"127.0.0.1:{port}",
    }
    variables = dict(line.split("=", 1) for line in shlex.split(replaced(EXPORTER_DEFAULTS, addresses)))
    return serving(port, ["/usr/bin/prometheus-postgres-exporter", *variables["ARGS"].split()], variables)


@contextmanager
def watching(exporter, folder):
    """Yields a function that asks a Prometheus, which scrapes the exporter, for the result of an expression."""

    def query(expression):
        return json.loads(get(port, "/api/v1/query?query=" + urllib.parse.quote(expression)))["data"]["result"]

    port = free_port()
    addresses = {"/etc/prometheus/guard-alerts.yml": ALERTS, "127.0.0.1:9187": f"127.0.0.1:{exporter}"}
    configuration = folder / "prometheus.yml"
    configuration.write_text(
        "global: {scrape_interval: 5s, evaluation_interval: 1s}\n" + replaced(PROMETHEUS_CONFIGURATION, addresses)
    )
    options = [f"--config.file={configuration}", f"--storage.tsdb.path={folder}/data"]
    with serving(port, ["prometheus", *options, f"--web.listen-address=127.0.0.1:{port}"]):
        wait_until(lambda: "prometheus_ready 1" in get(port, "/metrics"), "readiness")
        yield query


def sample(metrics, name, **labels):
    """The value of the one series that has these labels, or None."""
    series = re.findall(rf"^{name}(\{{.*\}})? (\S+)$", metrics, re.MULTILINE)
    values = [number for has, number in series if all(f'{key}="{text}"' in has for key, text in labels.items())]
    assert len(values) <= 1
    return float(values[0]) if values else None


@pytest.fixture
def standby(start_cluster):
    primary = start_cluster(preload=[])
    primary.psql(CHECKOUT / "test" / "shop.sql")
    primary.psql(CREATE_ROLE)
    primary.psql(
        "ALTER ROLE llm_agent SET guard.quota_rows = 100; ALTER ROLE llm_agent SET guard.quota_actor_share = 50"
    )
    return start_cluster(standby_of=primary, settings={"log_statement": "all"})


def use(server):
    """Nine actors read ten rows each, and one statement is refused."""
    agent = server.connect("llm_agent")
    for number in range(9):
        agent.execute(f"SET guard.actor = 'invented{number}'")
        assert value(agent, "SELECT id FROM shop.orders LIMIT 10")
    assert refusal(agent, "TABLE secrets").rules == {"relation_not_allowed"}


def test_the_rules_fire_in_their_cases_and_not_in_others():
    promtool("check", "rules", "--lint-fatal", ALERTS)
    promtool("test", "rules", CASES)
    alerts = set(re.findall(r"alert: (\w+)", ALERTS.read_text()))
    assert alerts == set(re.findall(r"alertname: (\w+)", CASES.read_text())) == set(re.findall(r"`(Guard\w+)`", PAGE))


def test_the_exporter_reports_what_the_agent_did(standby):
    use(standby)
    with exporting(standby) as exporter:
        metrics = get(exporter, "/metrics")
    promtool("check", "metrics", text=metrics)
    assert set(re.findall(r"^guard_\w+", metrics, re.MULTILINE)) == set(re.findall(r"`(guard_\w+)`", PAGE))

    assert sample(metrics, "pg_exporter_last_scrape_error") == 0
    assert sample(metrics, "guard_statements_total", role="llm_agent", verdict="refused") == 1
    assert sample(metrics, "guard_rule_statements_total", rule="relation_not_allowed") == 1
    assert sample(metrics, "guard_query_rows_total") == 90
    assert sample(metrics, "guard_quota_used_ratio", quota="rows") == 0.9
    assert sample(metrics, "guard_quota_busiest_actor_ratio", quota="rows") == 0.2
    assert sample(metrics, "guard_quota_used_ratio", quota="time") is None
    assert sample(metrics, "guard_doctor_findings", item="write_privileges", status="error") > 0
    assert sample(metrics, "guard_doctor_findings", item="masks", status="error") == 0
    assert "invented" not in metrics


def test_scrapes_share_a_run_of_the_doctor(standby):
    with exporting(standby) as exporter:
        scrapes = [get(exporter, "/metrics") for _ in range(3)]
    assert all("guard_doctor_findings{" in metrics for metrics in scrapes)
    assert standby.log().count("FROM guard.health") == 1
    assert standby.log().count("FROM guard.usage") >= 3


def test_lag_grows_while_replay_is_paused_and_is_absent_on_a_primary(standby):
    standby.psql("SELECT pg_wal_replay_pause()")
    standby.primary.psql("INSERT INTO shop.items VALUES (4)")
    with exporting(standby) as exporter:
        wait_until(lambda: sample(get(exporter, "/metrics"), "guard_lag_seconds") > 1, "lag")
        standby.run("pg_ctl", "-D", standby.data, "--wait", "promote")
        metrics = get(exporter, "/metrics")
    assert sample(metrics, "guard_lag_seconds") is None
    assert sample(metrics, "pg_exporter_last_scrape_error") == 0


def test_the_rules_and_their_cases_name_real_series(standby, tmp_path):
    use(standby)
    with exporting(standby) as exporter, watching(exporter, tmp_path) as query:
        wait_until(lambda: query("ALERTS{alertname='GuardQuotaNearlyUsed'}"), "the quota's alert")
        wait_until(lambda: query("ALERTS{alertname='GuardDoctorErrors'}"), "the doctor's alert")
        wait_until(lambda: not query("ALERTS{alertname='GuardMetricsMissing'}"), "the metrics")

        rules = re.sub(r"#.*|summary:.*", "", ALERTS.read_text())
        selectors = re.findall(r"\b(?:up|guard_\w+|pg_\w+)\b(?:\{.*?\})?", rules)
        assert [selector for selector in selectors if not query(selector)] == []

        inputs = re.findall(r"series: '(\w+)(.*?)'", CASES.read_text())
        assert {name for name, _ in inputs} == {selector.partition("{")[0] for selector in selectors}
        for name, labels in inputs:
            assert {"__name__", *re.findall(r"(\w+)=", labels)} == set(query(name)[0]["metric"])


@pytest.mark.parametrize("view", ["counters", "usage", "health"])
def test_a_query_that_fails_is_alerted(standby, tmp_path, view):
    standby.primary.psql(f"REVOKE SELECT ON guard.{view} FROM pg_monitor")
    standby.wait_for_replay()
    with exporting(standby) as exporter:
        get(exporter, "/metrics")  # Later scrapes find the doctor's failure in the cache.
        with watching(exporter, tmp_path) as query:
            wait_until(
                lambda: query("ALERTS{alertname='GuardMetricsMissing', instance!=''} and on () up == 1"), "the alert"
            )
