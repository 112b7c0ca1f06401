"""The figures and words of pgguard trace --html. test/heavy has the page in a browser."""

import re
import subprocess
import sys
from itertools import islice

import pytest

from command import COMMAND, pgguard, reason
from pgguard import Database
from pgguard.server_log import LogReader
from pgguard.trace.selection import Selection
from pgguard.trace.summary import Summary
from pgguard.trace.tally import MAX_NAMES
from pix_traffic import ask_questions
from recipes import load_pix
from trace_logs import line, write_log
from traces import rows

pytestmark = pytest.mark.slow

GOOD, BAD = "SELECT name FROM analytics.customers_v LIMIT 1", "SELECT name FROM customers"
DEAR = "SELECT sum(amount) FROM analytics.pix_transactions"
REQUESTS = [
    [BAD, "SELECT 1", "SELECT count(*) FROM pg_class", "SELECT count(*) FROM information_schema.tables", BAD, GOOD],
    [BAD, "SELECT guard.describe()"],
    [BAD, "SELECT 'sorry (not allowed)'", "SELECT GUARD.status()", "SELECT version()"],
    [BAD, "SELECT lower('guard.')"],
    [BAD, "SELECT count(*) FROM generate_series(1, 3)"],
    [BAD, "VALUES (1), (2) LIMIT 2"],
    [GOOD, "SELECT 1 / 0", GOOD, GOOD],
    [DEAR, f"EXPLAIN {GOOD}"],
]


@pytest.fixture(scope="module")
def pix(start_module_cluster):
    cluster = load_pix(start_module_cluster())
    cluster.psql("CREATE ROLE second LOGIN IN ROLE llm_agent; ALTER ROLE second SET guard.max_cost = 1500.5")
    list(islice(ask_questions(cluster, mistake_rate=0.5), 80))
    with Database(cluster.dsn("llm_agent")) as first, Database(cluster.dsn("second")) as second:
        for number, texts in enumerate(REQUESTS):
            for text in texts:
                first.query(text, request_id=str(number), actor="careful" if text == GOOD else None)
                second.query(text, request_id=str(number))
        first.query(BAD, request_id="interrupted")
        cluster.reload({"guard.mode": "block"})
        assert first.query(GOOD, request_id="interrupted").sqlstate == "42Q03"
        cluster.reload({"guard.mode": None})
        assert first.query(GOOD, request_id="interrupted").ok
    return cluster


def summary_of(log, **filters):
    return Summary(LogReader([str(log)]), Selection(**filters))


def words(*args):
    done = pgguard("trace", *args, "--html", "-")
    assert done.returncode == 0
    assert all(each.startswith("pgguard: ") for each in done.stderr.splitlines())
    return " ".join(re.sub(r"<[^>]*>", " ", done.stdout.partition("<body>")[2]).split())


@pytest.mark.parametrize("role", ["llm_agent", "second"])
def test_it_agrees_with_guard_stats(pix, role):
    summary = summary_of(pix.log_file, roles=[role])
    ours = {
        rule: {
            "statements": counts.statements,
            **counts.verdicts,
            "repairs": summary.repairs.tried[rule],
            "repairs_worked": summary.repairs.worked[rule],
        }
        for rule, counts in [(None, summary.total), *summary.rules.counts.items()]
    }
    stats = rows(pix.connect(), f"SELECT rule, {', '.join(ours[None])} FROM guard.stats WHERE role = '{role}'")
    assert ours == {row.pop("rule"): row for row in stats}
    worked, tried = ours[None]["repairs_worked"], ours[None]["repairs"]
    assert 0 < worked < tried
    assert f"{worked} of {tried} Verdicts over time" in words(pix.log_file, "--role", role)


def test_a_filter_does_not_hide_the_repair(pix):
    filtered = summary_of(pix.log_file, verdicts=["refused", "failed"]).repairs
    assert filtered.worked == summary_of(pix.log_file).repairs.worked


def test_a_log_of_refusals_alone_gives_no_repair_rate(tmp_path):
    refusal = line(verdict="refused", sqlstate="42Q01", rules=["limit_required"], request_id="a")
    assert "cannot show a repair that worked" in words(write_log(tmp_path, refusal, refusal))


def test_the_ceiling(pix, tmp_path):
    both = words(pix.log_file)
    assert "llm_agent name the ceiling 2,000" in both and "second name the ceiling 1,500.5" in both
    # This actor was never refused, so the ceiling comes from the role's other records.
    assert set(re.findall(r"ceiling [\d,]+", words(pix.log_file, "--actor", "careful"))) == {"ceiling 2,000"}
    assert set(re.findall(r"ceiling [\d,]+", words(pix.log_file, "--max-cost", "77"))) == {"ceiling 77"}
    default = pix.psql("SHOW guard.max_cost")
    assert f"default ceiling {int(default):,}" in words(write_log(tmp_path, line()))


def test_empty_pages(tmp_path):
    assert "holds 1 record, but none passes" in words(write_log(tmp_path, line()), "--actor", "nobody")
    assert "holds no record" in words(write_log(tmp_path))
    assert "No statement was planned" in words(write_log(tmp_path, line(cost=None)))


def test_extreme_values(tmp_path):
    early = line(at="1971-01-01T00:00:00Z", cost=0, duration_ms=0)
    late = line(at="2999-01-01T00:00:00Z", cost=1e308, duration_ms=1e308, rows=2**63 - 1)
    assert "Statements 2 9,223,372,036,854,775,808 rows" in words(write_log(tmp_path, early, late), "--max-cost", "0")


def test_periods_grow_and_keep_their_counts(tmp_path):
    times = [f"2026-03-{day:02}T{hour:02}:30:00Z" for day in (9, 3, 6) for hour in range(24)]
    timeline = summary_of(write_log(tmp_path, *(line(at=at) for at in times))).timeline
    assert (timeline.period_seconds, timeline.counts.total(), max(timeline.counts.values())) == (3 * 3600, 72, 3)
    assert {period for period, _ in timeline.counts} <= set(timeline.periods)


def test_a_flood_of_actors_does_not_hide_the_busy_one(tmp_path):
    log = write_log(tmp_path, *(line(actor=str(n) if n % 100 else "busy") for n in range(3 * MAX_NAMES)))
    page = words(log)
    assert f"Rows busy {3 * MAX_NAMES // 100} " in page and "may be short by up to 2." in page


def test_a_log_is_never_overwritten(tmp_path):
    log, link = write_log(tmp_path, line()), tmp_path / "page.html"
    link.symlink_to(log)
    assert "not an .html file" in reason(pgguard("trace", "--html", log, "-"))
    assert "one of the logs" in reason(pgguard("trace", "--html", link, log))
    assert log.read_text() == line()


def test_a_page_that_cannot_be_written(tmp_path):
    log = write_log(tmp_path, line())
    assert "cannot write /dev/full: No space" in reason(pgguard("trace", log, "--html", "/dev/full"))
    command = ["sh", "-c", '"$@" >&-', "sh", *COMMAND, "trace", log, "--html", "-"]
    assert "standard output is closed" in reason(subprocess.run(command, capture_output=True, text=True))


def test_without_the_extra(tmp_path):
    program = "import sys; sys.modules['jinja2'] = None; from pgguard.cli.main import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "trace", write_log(tmp_path, line()), "--html", tmp_path / "page.html"]
    assert "python[html]" in reason(subprocess.run(command, capture_output=True, text=True))
