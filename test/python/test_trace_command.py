"""pgguard trace: its filters, its table and JSON, and its memory."""

import fcntl
import gzip
import os
import pty
import struct
import subprocess
import termios
from contextlib import suppress
from datetime import datetime

import pytest

from command import COMMAND, environment, measured, pgguard, reason
from pgguard import Database
from pgguard.trace.times import parse_span
from trace_logs import RECORD, line, traced, write_log

# Three hours behind UTC. 3 March 2026 is a Tuesday.
BRAZIL = "<-03>3"
RECORDS = [
    {"at": "2026-03-03T02:59:59.999Z", "actor": "ana", "relations": ["shop.orders"]},
    {"at": "2026-03-03T03:00:00Z", "actor": "anabel", "relations": ["shop.orders_old", "old.orders"]},
    {"at": "2026-03-03T17:00:00Z", "actor": "ana", "role": "other", "relations": ['"My Shop"."Order.Lines"']},
    {"at": "2026-03-04T02:59:59.999Z", "verdict": "refused", "relations": ['shop."user"']},
    {"at": "2026-03-04T03:00:00Z", "verdict": "failed"},
]


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path, *(line(pid=number, **fields) for number, fields in enumerate(RECORDS)))


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        (["--actor", "ana"], [0, 2]),
        (["--actor", "anabel", "--actor", ""], [1, 3, 4]),
        (["--actor", "ana", "--role", "other"], [2]),
        (["--verdict", "refused", "--verdict", "failed"], [3, 4]),
        (["--relation", "orders"], [0, 1]),
        (["--relation", "SHOP.Orders"], [0]),
        (["--relation", "shop.*"], [0, 1, 3]),
        (["--relation", "user", "--relation", 'My Shop."Order.Lines"'], [2, 3]),
        (["--relation", '"Orders"', "--relation", "Lines"], []),
        (["--since", "2026-03-03", "--until", "2026-03-03"], [1, 2, 3]),
        (["--since", "2026-03-03 14:00"], [2, 3, 4]),
        (["--until", "2026-03-03T17:00Z"], [0, 1]),
    ],
)
def test_filters(log, options, chosen):
    assert [record["pid"] for record in traced(log, *options, TZ=BRAZIL)] == chosen


@pytest.mark.parametrize(
    ("text", "start", "hours"),
    [
        ("today", "2026-03-10", 24),
        ("Yesterday", "2026-03-09", 24),
        ("tuesday", "2026-03-10", 24),
        ("last tuesday", "2026-03-03", 24),
        ("wednesday", "2026-03-04", 24),
        ("last tuesday 9:30", "2026-03-03 09:30", 0),
        ("9:30", "2026-03-10 09:30", 0),
        ("90m", "2026-03-10 10:30", 0),
        ("2 hours ago", "2026-03-10 10:00", 0),
        ("30s", "2026-03-10 11:59:30", 0),
        ("2026-03-02 14:07:31.204 UTC", "2026-03-02 14:07:31.204Z", 0),
        ("2026-03-02 14:07:31-03", "2026-03-02 17:07:31Z", 0),
    ],
)
def test_times(text, start, hours):
    span = parse_span(text, datetime(2026, 3, 10, 12).astimezone())
    assert span.start == datetime.fromisoformat(start).astimezone()
    assert (span.end - span.start).total_seconds() == hours * 3600


@pytest.mark.parametrize("text", ["", "03/02/2026", "2026-02-30", "25:00", "5", "5ms", "2 months", "9" * 30 + "d"])
def test_what_is_not_a_time(text):
    with pytest.raises(ValueError, match="expected a time such as"):
        parse_span(text, datetime.now().astimezone())


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--since", "soon"], "--since: expected a time such as"),
        (["--since", "2026-03-04", "--until", "2026-03-03"], "is not before --until"),
        (["--verdict", "ok"], "would_refuse"),
        (["--relation", "a.b.c"], "expected a name such as"),
        (["--json", "--html", "page.html"], "not allowed with"),
        (["--max-cost", "5"], "goes with --html"),
        (["--html", "nowhere/page.html"], "no such folder"),
        (["missing.log"], "cannot read missing.log: No such file"),
        (["."], "is a folder"),
    ],
)
def test_wrong_usage(log, options, complaint):
    assert complaint in reason(pgguard("trace", log, *options))


def test_what_it_read_for_one_user_today(shop):
    shop.psql("ALTER ROLE llm_agent SET guard.allowed_settings = 'app.tenant'")
    shop.psql("ALTER ROLE llm_agent SET guard.log_parameters = on")
    long_name = "é" * 300
    with Database(shop.dsn("llm_agent")) as database:
        database.query("SELECT id FROM shop.orders LIMIT 2", actor="bob")
        database.query("SELECT id\n  FROM shop.items LIMIT 3", actor=long_name, settings={"app.tenant": 42})
    agent = shop.connect("llm_agent", options=f"-c guard.actor={long_name}")
    agent.execute("SELECT id FROM shop.orders WHERE id = %s OR id = %s LIMIT 5", [7, None])

    done = pgguard("trace", shop.log_file, "--actor", long_name, "--since", "yesterday", "--until", "today")
    _, _, *rows, total = [[cell.strip() for cell in row.split(" | ")] for row in done.stdout.splitlines()]
    assert [(row[4], *row[6:]) for row in rows] == [
        ("3+", "shop.items", "app.tenant='42'", "SELECT id FROM shop.items LIMIT 3"),
        ("1", "shop.orders", "$1='7', $2=NULL", "SELECT id FROM shop.orders WHERE id = $1 OR id = $2 LIMIT 5"),
    ]
    assert (total, done.stderr) == (["(2 records: 2 allowed; 4 rows returned)"], "")


def test_the_table(tmp_path):
    refusal = {"verdict": "refused", "rules": ["limit_required"], "rows": None, "relations": ["a.b"]}
    log = write_log(tmp_path, line(actor="東京"), line(actor="\x1b[2J\n", query="\x9b0m\u202e\x07", **refusal))
    assert pgguard("trace", log, TZ=BRAZIL).stdout.splitlines() == [
        "time                   | role      | actor     | verdict                 | rows |  ms | relations | values"
        " | query",
        "-----------------------+-----------+-----------+-------------------------+------+-----+-----------+-------"
        "-+-----------------",
        "2026-03-03 11:07:31-03 | llm_agent | 東京      | allowed                 |    1 | 0.2 |           |       "
        " | SELECT 1",
        "2026-03-03 11:07:31-03 | llm_agent | \\x1b[2J\\n | refused: limit_required |      | 0.2 | a.b       |       "
        " | \\x9b0m\\u202e\\x07",
        "(2 records: 1 allowed, 1 refused; 1 row returned)",
    ]


def test_json_is_ascii_and_has_the_same_fields_for_each_version():
    newer = {"query": "😀\x1b\x7f", "bytes": 9, "settings": {"app.tenant": "4"}, "parameters": ["a", None]}
    packed = gzip.compress((line() + line(**newer)).encode())
    assert pgguard("trace", "-", "--json", stdin=packed).stdout.replace("\n", "").isprintable()
    older = RECORD | {"at": "2026-03-03T14:07:31.204000Z", "bytes": None, "settings": None, "parameters": None}
    assert traced("-", stdin=packed, PYTHONIOENCODING="ascii") == [older, older | newer]


def test_damage_and_a_wrong_file_are_reported(tmp_path):
    log = write_log(tmp_path, line(), line(rows="many"))
    done = pgguard("trace", log, "--json")
    assert (done.returncode, done.stdout.count("\n")) == (0, 1)
    assert done.stderr == f"pgguard: {log}: skipped line 2, with a damaged record\n"
    assert "found no record" in pgguard("trace", "-", stdin=bytes(range(256))).stderr
    assert "found no record" not in pgguard("trace", log, "--actor", "nobody").stderr


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe(tmp_path, form):
    command = [*COMMAND, "trace", write_log(tmp_path, line() * 20_000), *form]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_the_progress_bar_gives_way_to_the_table(log):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    with subprocess.Popen([*COMMAND, "trace", log], stdout=theirs, stderr=theirs, env=environment()):
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while more := os.read(ours, 4096):
                screen += more
    os.close(ours)
    assert b"0%|" in screen
    visible = [row.split("\r")[-1] for row in screen.decode().split("\r\n")]
    assert visible == pgguard("trace", log).stdout.split("\n")


@pytest.fixture(scope="module")
def growing_logs(tmp_path_factory):
    """Each record has names of its own, and the smaller log already has more than the command keeps."""
    failure = {"verdict": "refused", "sqlstate": "42Q01", "rules": ["limit_required"]}
    template = line(role="r<n>", actor="a<n>", request_id="<n>", relations=["s.t<n>"], **failure)
    return [
        write_log(tmp_path_factory.mktemp("logs"), *(template.replace("<n>", str(n)) for n in range(records)))
        for records in (90_000, 210_000)
    ]


@pytest.mark.parametrize("form", [[], ["--json"], ["--html", "-"]])
@pytest.mark.slow
def test_flat_memory(growing_logs, form):
    (_, small), (_, large) = (measured("trace", each, *form) for each in growing_logs)
    assert large - small < 8e6


def test_memory_does_not_follow_the_longest_line(tmp_path):
    (_, small), (_, large) = (measured("trace", write_log(tmp_path, line(query="x" * n))) for n in (2**25, 2**27))
    assert large - small < 8e6
