# Queries for postgres_exporter's --extend.query-path. docs/trace.md says how to run it.
# A metric's name is its query's name and its column's. No label holds anything that an agent chooses.

guard_statements:
  query: |
    SELECT role, verdict, total
    FROM guard.counters,
         LATERAL (VALUES ('allowed', allowed), ('refused', refused), ('would_refuse', would_refuse),
                         ('failed', failed)) verdicts (verdict, total)
    WHERE rule IS NULL
  metrics:
    - role: {usage: LABEL}
    - verdict: {usage: LABEL}
    - total: {usage: COUNTER, description: Statements that guard has judged.}

guard_rule:
  query: SELECT role, rule, statements AS statements_total FROM guard.counters WHERE rule IS NOT NULL
  metrics:
    - role: {usage: LABEL}
    - rule: {usage: LABEL}
    - statements_total: {usage: COUNTER, description: Statements that broke the rule.}

guard_query:
  query: |
    SELECT role, rows AS rows_total, bytes AS bytes_total, duration_ms / 1000 AS seconds_total
    FROM guard.counters WHERE rule IS NULL
  metrics:
    - role: {usage: LABEL}
    - rows_total: {usage: COUNTER, description: Rows returned.}
    - bytes_total: {usage: COUNTER, description: Bytes returned.}
    - seconds_total: {usage: COUNTER, description: Time that statements took.}

guard_quota:
  query: |
    SELECT role, quota, coalesce(max(fraction) FILTER (WHERE actor IS NULL), 0) AS used_ratio,
           coalesce(max(fraction) FILTER (WHERE actor IS NOT NULL), 0) AS busiest_actor_ratio
    FROM guard.usage WHERE fraction IS NOT NULL GROUP BY role, quota
  metrics:
    - role: {usage: LABEL}
    - quota: {usage: LABEL}
    - used_ratio: {usage: GAUGE, description: The part of the quota that the role has used.}
    - busiest_actor_ratio: {usage: GAUGE, description: The largest part of its share that one actor has used.}

guard_lag:
  query: SELECT seconds FROM guard.lag() seconds WHERE seconds IS NOT NULL
  metrics:
    - seconds: {usage: GAUGE, description: How stale this replica is.}

# The doctor reads the catalogs and the whole policy, so scrapes share one run for five minutes.
guard_doctor:
  query: SELECT item, status, findings FROM guard.health
  cache_seconds: 300
  metrics:
    - item: {usage: LABEL}
    - status: {usage: LABEL}
    - findings: {usage: GAUGE, description: Findings of guard.doctor().}
