"""The time that each peer adds to real analytical queries."""

import json
from collections import defaultdict
from pathlib import Path

from speed import latency, report
from speed.options import Options
from speed.servers import Servers, running


def load_corpora(servers: Servers, corpora: Path) -> latency.Workload:
    workload = defaultdict(list)
    for queries in sorted(corpora.glob("*/queries.jsonl")):
        corpus = queries.parent
        for schema in sorted(corpus.glob("schema/*.sql")):
            dbname = f"{corpus.name}_{schema.stem}"
            for server in servers.values():
                server.create_database(dbname)
                server.psql(schema, dbname=dbname)
                server.allow_every_schema(dbname)
                server.psql("VACUUM ANALYZE", dbname=dbname)
        for row in map(json.loads, queries.read_text().splitlines()):
            workload[f"{corpus.name}_{row['db']}"].append(row["sql"])
    return workload


def run(options: Options) -> None:
    if not options.corpora:
        report.heading("Corpus queries: skipped, as CORPORA is not set")
        return
    with running("stock", "guard", "pgaudit") as servers:
        whole = load_corpora(servers, options.corpora)
        workload = latency.answered_by_all(servers, whole)
        kept, total = (sum(map(len, queries.values())) for queries in (workload, whole))
        report.heading(f"Corpus queries: time, on the {kept} of {total} that no peer refuses")
        latency.compare(servers, workload)
