# Prometheus alert rules for the metrics of queries.yml, scraped as the job "guard".
# docs/trace.md says what to do about each.

groups:
  - name: guard
    rules:
      # The second condition keeps a few refusals in a quiet hour from firing it.
      - alert: GuardRefusalRateHigh
        expr: |
          sum without (verdict) (increase(guard_statements_total{verdict="refused"}[15m]))
            / sum without (verdict) (increase(guard_statements_total[15m])) > 0.25
          and sum without (verdict) (increase(guard_statements_total{verdict="refused"}[15m])) >= 20
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "guard refuses {{ $value | humanizePercentage }} of the statements of {{ $labels.role }}"

      # Slots fill and empty from one moment to the next.
      - alert: GuardQuotaNearlyUsed
        expr: guard_quota_used_ratio{quota!="slots"} > 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.role }} has used {{ $value | humanizePercentage }} of its {{ $labels.quota }} quota"

      # 1e9 stands for a lag that is unknown.
      - alert: GuardReplicaLagging
        expr: guard_lag_seconds > 60
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: >-
            The agent's data is
            {{ if ge $value 1e9 }}not known to be current{{ else }}{{ $value | humanizeDuration }} old{{ end }}

      # Longer than the cache of queries.yml, so that two runs of the doctor must agree.
      - alert: GuardDoctorErrors
        expr: guard_doctor_findings{status="error"} > 0
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "guard.doctor() reports an error in {{ $labels.item }}"

      # The exporter caches a failed run of the doctor as no rows, and reports no error while it does.
      - alert: GuardMetricsMissing
        expr: |
          up{job="guard"}
            unless on (job, instance) (pg_exporter_last_scrape_error == 0 and on (job, instance) guard_doctor_findings)
          or absent(up{job="guard"})
        for: 6m
        labels: {severity: critical}
        annotations:
          summary: "guard's exporter is down or its queries fail, so the other alerts may not fire"
