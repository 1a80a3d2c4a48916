# Example rules for Prometheus. docs/monitoring.md explains the metrics, and docs/runbook.md what to do.
# Every API process gives the same gauges, so `max` makes one alert of them.
groups:
  - name: liuzhuan
    rules:
      - alert: LiuzhuanApiDown
        expr: up{job="liuzhuan"} == 0 or absent(up{job="liuzhuan"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: >-
            {{ with $labels.instance }}The API at {{ . }} does not answer, or refuses the metrics token.
            {{- else }}Prometheus has no target in the job liuzhuan.{{ end }}

      - alert: LiuzhuanServerDown
        expr: max by (source) (liuzhuan_source_up) == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "No API process can read from {{ $labels.source }}."

      - alert: LiuzhuanRequestsFailing
        expr: >
          sum(rate(liuzhuan_request_seconds_count{status=~"5.."}[5m]))
          / sum(rate(liuzhuan_request_seconds_count[5m])) > 0.02
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests end in a fault."

      - alert: LiuzhuanNoWorker
        expr: max(liuzhuan_workers) == 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: "No worker runs, so no deadline fires and no message goes out."

      - alert: LiuzhuanOutboxOld
        expr: max(liuzhuan_outbox_oldest_seconds) > 120
        for: 2m
        labels: {severity: page}
        annotations:
          summary: "A change has waited {{ $value | humanizeDuration }} to reach its workflow."

      - alert: LiuzhuanWorkersBehind
        expr: >
          max by (queue) (liuzhuan_queue_oldest_seconds{queue!="ocr"}) > 120
          or max by (queue) (liuzhuan_queue_oldest_seconds{queue="ocr"}) > 3600
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: "The {{ $labels.queue }} queue is {{ $value | humanizeDuration }} behind."

      - alert: LiuzhuanWorkflowsStuck
        expr: max by (cause) (liuzhuan_workflows_stuck) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $value }} workflows cannot get past a failing {{ $labels.cause }}."

      - alert: LiuzhuanTasksNotChased
        expr: max by (tenant) (liuzhuan_tasks_unchased_seconds) > 600
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "In {{ $labels.tenant }}, a reminder is {{ $value | humanizeDuration }} late. Its workflow may be gone."

      - alert: LiuzhuanTasksOld
        # Escalation counts working hours, so a holiday alone does not set this off.
        expr: >
          max by (tenant, role) (liuzhuan_tasks_oldest_seconds) > 86400
          and max by (tenant, role) (liuzhuan_tasks_escalated) > 0
        labels: {severity: ticket}
        annotations:
          summary: "In {{ $labels.tenant }}, a task has waited {{ $value | humanizeDuration }} for {{ $labels.role }}."

      - alert: LiuzhuanBotSilent
        # As long as a bot may go without a heartbeat, by default.
        expr: max by (tenant, bot) (liuzhuan_bot_silent_seconds) > 900
        for: 2m
        labels: {severity: ticket}
        annotations:
          summary: "In {{ $labels.tenant }}, bot {{ $labels.bot }} has been silent for {{ $value | humanizeDuration }}."

      - alert: LiuzhuanBotWorkWaiting
        expr: max by (tenant) (liuzhuan_bot_work_oldest_seconds) > 1800
        labels: {severity: ticket}
        annotations:
          summary: "In {{ $labels.tenant }}, a node has waited {{ $value | humanizeDuration }} for a bot."

      - alert: LiuzhuanDeliveriesFailed
        expr: max by (tenant, channel, state) (liuzhuan_deliveries_failed) > 0
        labels: {severity: ticket}
        annotations:
          summary: "In {{ $labels.tenant }}, {{ $value }} {{ $labels.channel }} messages ended as {{ $labels.state }}."

      - alert: LiuzhuanDeliveriesSlow
        expr: max by (tenant, channel) (liuzhuan_deliveries_oldest_seconds) > 3600
        labels: {severity: ticket}
        annotations:
          summary: "In {{ $labels.tenant }}, {{ $labels.channel }} is {{ $value | humanizeDuration }} behind."
