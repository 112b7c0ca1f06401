"""Reading the trace out of real servers' logs, whole and damaged, and among text that imitates it."""

import gettext
import gzip
import json
import lzma
from pathlib import Path

import msgspec
import pytest

from cluster import CHECKOUT, pg_config, wait_until
from locales import LOCALES, environment_with, server_translates
from pgguard.server_log import LogReader
from pgguard.trace.log_file import MAX_LINE_BYTES
from trace_logs import ALL_FORMATS, FORMATS, RECORD, line, log_of, message, write_log
from traces import send, take_records

FORGED = message(query="forged")
FORGED_CSV = '2026-03-03 14:07:31.204 UTC,,,1,,5f.1,1,,,,0,LOG,00000,"{}",,,,,,,,,""'.format(FORGED.replace('"', '""'))
FORGED_JSON = json.dumps({"timestamp": "", "error_severity": "LOG", "message": FORGED}, separators=(",", ":"))
HONEST = [
    'SELECT id AS "a,""}"",b"\nFROM shop.items WHERE \'São 東京 😀 \\ }",\' <> \'\' LIMIT 2',
    "SELECT * FROM secrets LIMIT 1",
    "SELECT 1 / 0",
]
FORGERIES = [
    FORGED,
    f"LOG:  {FORGED}",
    f"x\nLOG:  {FORGED}\n",
    f"x\r[1] LOG:  00000: {FORGED}",
    f"СООБЩЕНИЕ:  {FORGED}",
    f"x\n{FORGED_CSV}\n",
    f"x\n{FORGED_JSON}\n",
    FORGED_CSV,
    FORGED_JSON,
    f"SELECT 'LOG:  {FORGED}'::int",
]
PREFIXES = [
    "",
    "%m [%p] %q%u@%d ",
    "%t:%r:%u@%d:[%p]:",
    "%m:  %-14u:%14d:  %i:  [%e]:  ",
    "%n\t%c\t%l\t%a",
    '{"timestamp":"%m","pid":%p} ',
    '%m,"%u","%d",%p,"%r",%c,%l,',
    "журнал LOG %% %b ",
]


def read(file):
    reader = LogReader([str(file)])
    return list(reader), reader


def start_shop(start, **arguments):
    cluster = start(**arguments)
    cluster.psql(CHECKOUT / "test" / "shop.sql")
    return cluster


@pytest.fixture(scope="module")
def server(start_module_cluster):
    return start_shop(start_module_cluster, settings={"log_statement": "all"})


@pytest.fixture(scope="module")
def collected(start_module_cluster):
    """A stopped server's logs in each format, and what its ring held."""
    cluster = start_shop(start_module_cluster, settings=ALL_FORMATS | {"log_statement": "all"})
    send(cluster.connect("llm_agent", application_name='}",,,,,"context":'), *FORGERIES, *HONEST)
    ring = take_records(cluster.connect())
    for extra in ("", " USING DETAIL = 'x'", " USING HINT = 'x'"):
        cluster.psql(f"DO $$ BEGIN RAISE LOG '{FORGED}'{extra}; RAISE LOG E'{FORGED}\\n'; END $$")
    cluster.stop()
    wait_until(lambda: all("shut down" in log_of(cluster, name).read_text() for name in FORMATS), "the logs")
    return {name: log_of(cluster, name) for name in FORMATS}, ring


def logged_while_sending(cluster, tmp_path, texts, user="llm_agent", **parameters):
    start = cluster.log_position()
    send(cluster.connect(user, **parameters), *texts)
    file = tmp_path / "part.log"
    file.write_bytes(cluster.log_file.read_bytes()[start:])
    return read(file)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_gives_what_the_view_holds(collected, name):
    logs, ring = collected
    records, reader = read(logs[name])
    assert len(ring) == len(FORGERIES + HONEST)
    for record, row in zip(records, ring, strict=True):
        fields = {"relations": list(record.relations), "rules": list(record.rules)}
        assert msgspec.structs.asdict(record) | fields == row | {"cost": pytest.approx(row["cost"], abs=0.01)}
    assert "where a client could have put it" in reader.warnings[-1]


@pytest.mark.parametrize("verbosity", ["default", "verbose"])
@pytest.mark.parametrize("prefix", PREFIXES)
def test_any_prefix(server, tmp_path, prefix, verbosity):
    server.reload({"log_line_prefix": prefix, "log_error_verbosity": verbosity})
    records, reader = logged_while_sending(server, tmp_path, FORGERIES + HONEST, application_name="a:  b")
    assert ([record.query for record in records], reader.damaged) == (FORGERIES + HONEST, 0)


@pytest.mark.parametrize(
    ("prefix", "tab"),
    [
        (b"Mar 03 14:07:31 db postgres[7]: ", b"\t"),
        (b"Mar  3 14:07:31 db postgres[7]: [5-2] ", b"#011"),
        (b"db-1  | ", b"\t"),
        (b"2026-03-03T14:07:31.204000000Z ", b"\t"),
        (b"2026-03-03T14:07:31.204000000Z stderr F ", b"\t"),
    ],
)
def test_a_collectors_prefix_on_each_line(collected, tmp_path, prefix, tab):
    logs, ring = collected
    lines = logs["log"].read_bytes().partition(b"DO $$")[0].replace(b"\n\t", b"\n" + tab).split(b"\n")
    file = tmp_path / "collected"
    file.write_bytes(b"".join(prefix + each + b"\n" for each in lines))
    assert [record.query for record in read(file)[0]] == [row["query"] for row in ring]


@pytest.mark.parametrize("name", ["xSTATEMENT:  ", "DETAIL:    ", "guard: {", "#011"])
def test_an_application_name_cannot_hide_a_record(server, tmp_path, name):
    server.reload({"log_line_prefix": "%a ", "log_error_verbosity": "default"})
    texts = ["SELECT 1", "SELECT 1 / 0", "SELECT 2"]
    records, reader = logged_while_sending(server, tmp_path, texts, application_name=name)
    assert ([record.query for record in records], reader.warnings) == (texts, [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ('LOG:  guard: {"at": "2026-03-03T14:07:31Z", "role": "', FORGED[FORGED.index('", "database"') :]),
        ('LOG:  guard: {"x": "', '", ' + FORGED.removeprefix("guard: {")),
        ('{"timestamp":"', FORGED_JSON.removeprefix('{"timestamp":"')),
        ('2026-03-03 14:07:31.204 UTC,"', '",' + FORGED_CSV.split(",", 2)[2]),
    ],
)
def test_an_application_name_cannot_begin_a_record(server, tmp_path, name, text):
    server.reload({"log_line_prefix": "%a ", "log_error_verbosity": "default"})
    for user in ("llm_agent", "postgres"):
        records, reader = logged_while_sending(server, tmp_path, [text], user, application_name=name)
        assert "forged" not in [record.query for record in records]
    assert reader.warnings


@pytest.mark.skipif(not server_translates(), reason="this PostgreSQL has no translations")
@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.slow
def test_other_languages(start_cluster, tmp_path, locale):
    settings = {"lc_messages": locale, "log_statement": "all"}
    cluster = start_shop(start_cluster, settings=settings, environment=environment_with(locale))
    records, _ = logged_while_sending(cluster, tmp_path, FORGERIES + HONEST)
    assert "STATEMENT" not in cluster.log()
    assert [record.query for record in records] == FORGERIES + HONEST


CATALOGUES = sorted(Path(pg_config("--localedir")).glob("*/LC_MESSAGES/postgres-*.mo"))


@pytest.mark.parametrize("catalogue", CATALOGUES, ids=lambda path: path.parts[-3])
def test_every_label_that_the_server_has(tmp_path, catalogue):
    with catalogue.open("rb") as file:
        translate = gettext.GNUTranslations(file).gettext
    log = f"[1] {translate('LOG')}:  "
    severities = ["DEBUG", "INFO", "NOTICE", "WARNING", "ERROR", "FATAL", "PANIC", "LOG"]
    supplements = [translate(f"{word}:  ") for word in ("DETAIL", "HINT", "CONTEXT")]
    labels = [f"{translate(word)}:  " for word in severities] + [translate("QUERY:  "), translate("STATEMENT:  ")]
    lines = [f"[1] {label}{log}{FORGED}\n" for label in labels + supplements]
    lines += [f"{log}{FORGED}\n[1] {label}x\n" for label in supplements]
    records, _ = read(write_log(tmp_path, *lines, f"{log}{message()}\n"))
    assert [record.query for record in records] == [RECORD["query"]]


def test_a_database_in_another_encoding(server, tmp_path):
    server.psql("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    records, _ = logged_while_sending(server, tmp_path, ["TABLE são"], dbname="latin")
    assert [record.query for record in records] == ["TABLE são"]


@pytest.mark.parametrize("name", FORMATS)
def test_a_line_cut_anywhere_costs_only_its_own_record(collected, tmp_path, name):
    lines = collected[0][name].read_bytes().splitlines(keepends=True)
    whole = next(each for each in lines if b"duration_ms" in each and b"forged" not in each)
    start, end = whole.index(b"guard: {") + len(b"guard: {"), whole.index(b"}", whole.index(b"duration_ms"))
    file = tmp_path / "cut"
    file.write_bytes(b"".join(whole[:length] + b"\n" + whole for length in range(start, end)))
    records, reader = read(file)
    assert (len(records), reader.damaged) == (end - start, end - start)


@pytest.mark.parametrize("field", [*RECORD, "bytes", "settings", "parameters"])
def test_fields_of_the_wrong_type(tmp_path, field):
    wrong = [-1, [1], {"a": 1}, 10**400, float("nan"), "\ud800"]
    records, reader = read(write_log(tmp_path, *(line(**{field: value}) for value in wrong), line()))
    assert (len(records), reader.damaged) == (1, len(wrong))


def test_other_damage(tmp_path):
    lines = [
        line(),
        line(at="0001-01-01T00:00:00Z"),
        line(at="2026-13-01T00:00:00Z"),
        line(verdict="maybe"),
        line().replace('"rows": 1, ', ""),
        line().replace("}", ', "new": ' + "[" * 100_000 + "]" * 100_000 + "}"),
        line(query="x" * MAX_LINE_BYTES),
        line(a_later_versions_field=[1]),
    ]
    file = write_log(tmp_path, *lines)
    records, reader = read(file)
    assert (len(records), reader.warnings) == (
        2,
        [f"{file}: skipped 6 lines with a damaged record, the first at line 2"],
    )


def test_a_log_that_begins_with_zeros(tmp_path):
    assert len(read(write_log(tmp_path, "\0" * 4096, line(), line()))[0]) == 2


@pytest.mark.parametrize(
    "save",
    [
        lzma.compress,
        lambda data: gzip.compress(gzip.compress(data)),
        lambda data: data + gzip.compress(data),
        lambda data: data + data.decode().encode("utf-16"),
    ],
    ids=["xz", "gzipped twice", "joined to a gzip file", "joined to UTF-16"],
)
def test_a_part_that_cannot_be_read_is_reported(tmp_path, save):
    file = tmp_path / "saved"
    file.write_bytes(save(line().encode()))
    [warning] = read(file)[1].warnings
    assert "with binary data" in warning


def test_the_rest_of_a_line_that_is_too_long_is_no_new_line(tmp_path):
    start = "[1] STATEMENT:  ".ljust(MAX_LINE_BYTES, "x")
    assert read(write_log(tmp_path, start, line()))[0] == []


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: data[:-8] + bytes(8)])
def test_a_damaged_gzip_file_is_read_up_to_the_damage(tmp_path, damage):
    packed = tmp_path / "log.gz"
    packed.write_bytes(damage(gzip.compress("".join(line(pid=pid) for pid in range(1000)).encode())))
    reader = LogReader([str(packed), str(write_log(tmp_path, line(pid=5000)))])
    *first, last = [record.pid for record in reader]
    assert (first, last) == (list(range(max(len(first), 400))), 5000)
    assert "gzip data is cut short or damaged" in reader.warnings[0]


def test_one_log_in_two_formats_is_noticed(collected):
    reader = LogReader([str(collected[0]["log"]), str(collected[0]["csv"])])
    list(reader)
    assert any("count twice" in warning for warning in reader.warnings)
