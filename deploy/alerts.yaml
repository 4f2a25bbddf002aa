# Prometheus rules. docs/operating.md has the runbooks. Add a rule on `up` for the job that scrapes the workers.
groups:
  - name: millrace-trends
    rules:
      - alert: MillraceArrivalsOutrunCompletions
        expr: |
          sum by (application) (rate(millrace_source_arrived_records_total[10m]))
            > 1.1 * sum by (application) (rate(millrace_processing_records_total[10m]))
          and sum by (application) (millrace_source_lag_records) > 1000
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} gets records faster than it commits them"
      - alert: MillraceQueueUtilisationRising
        expr: |
          max by (application) (avg_over_time(millrace_queue_utilisation_ratio[10m])) > 0.6
          and max by (application) (avg_over_time(millrace_queue_utilisation_ratio[10m]))
            > 0.2 + max by (application) (avg_over_time(millrace_queue_utilisation_ratio[10m] offset 30m))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} has input queues that are filling"
      - alert: MillraceOldestAgeRising
        expr: |
          max by (application) (millrace_source_oldest_age_seconds) > 300
          and max by (application) (deriv(millrace_source_oldest_age_seconds[10m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} has an oldest uncommitted record that grows older"
      - alert: MillraceCommitLatencyRising
        expr: |
          histogram_quantile(0.95, sum by (application, le) (rate(millrace_sink_commit_seconds_bucket[10m]))) > 1
          and histogram_quantile(0.95, sum by (application, le) (rate(millrace_sink_commit_seconds_bucket[10m])))
            > 2 * histogram_quantile(0.95, sum by (application, le) (rate(millrace_sink_commit_seconds_bucket[10m] offset 30m)))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} commits more than twice as slowly as half an hour ago"
      - alert: MillraceRetriesRising
        expr: |
          sum by (application) (rate(millrace_processing_retries_total[10m])) > 0.1
          and sum by (application) (rate(millrace_processing_retries_total[10m]))
            > 2 * sum by (application) (rate(millrace_processing_retries_total[10m] offset 30m))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} retries tasks more than twice as often as half an hour ago"
      - alert: MillraceCallRetriesRising
        expr: |
          sum by (application) (rate(millrace_calls_retries_total[10m])) > 1
          and sum by (application) (rate(millrace_calls_retries_total[10m]))
            > 2 * sum by (application) (rate(millrace_calls_retries_total[10m] offset 30m))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} retries calls more than twice as often as half an hour ago"
      - alert: MillraceUnderPressure
        expr: max by (application) (millrace_pressure_state{state!="healthy"}) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.application }} has been under pressure for 30 minutes"
  - name: millrace-trouble
    rules:
      - alert: MillraceTaskHalted
        expr: sum by (application) (millrace_tasks{status="halted"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.application }} has a halted task"
      - alert: MillraceLagWithoutCommits
        expr: |
          sum by (application, topic) (millrace_source_lag_records) > 0
          and sum by (application, topic) (rate(millrace_processing_records_total[5m])) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.application }} has lag on {{ $labels.topic }} and commits nothing"
      - alert: MillraceDeadLetterRatio
        expr: |
          sum by (application) (rate(millrace_processing_dead_letters_total[10m]))
            > 0.01 * sum by (application) (rate(millrace_processing_records_total[10m]))
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.application }} makes dead letters of more than 1% of its records"
      - alert: MillraceSpoolFillingUp
        expr: |
          max by (application) (
            millrace_spool_utilisation_ratio > 0
            and predict_linear(millrace_spool_utilisation_ratio[10m], 3600) >= 0.8
          )
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.application }} has a spool that stops taking input within an hour"
      - alert: MillraceRetentionRunningOut
        expr: |
          min by (application, topic) (
            millrace_source_retention_left_seconds < 6 * 3600
            and millrace_source_retention_left_seconds < millrace_source_oldest_age_seconds
          )
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.application }} loses records of {{ $labels.topic }} to retention within 6 hours"
      - alert: MillraceWorkerSilent
        expr: millrace_worker_up == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.application }} has a worker that does not answer its supervisor"
