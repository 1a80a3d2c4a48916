# promtool test rules deploy/alerts-test.yml
# Each rule is silent for twenty minutes at the edge of its threshold, and has fired twenty minutes later.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="liuzhuan", instance="a:8600"}', values: 1x20 0x20}
      - {series: 'up{job="liuzhuan", instance="b:8600"}', values: 1x41}
    alert_rule_test:
      - {alertname: LiuzhuanApiDown, eval_time: 20m}
      - alertname: LiuzhuanApiDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page, job: liuzhuan, instance: "a:8600"}
            exp_annotations: {summary: "The API at a:8600 does not answer, or refuses the metrics token."}

  # No API is scraped at all.
  - interval: 1m
    input_series:
      - {series: 'up{job="other"}', values: 1x41}
    alert_rule_test:
      - alertname: LiuzhuanApiDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page, job: liuzhuan}
            exp_annotations: {summary: "Prometheus has no target in the job liuzhuan."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_source_up{source="temporal", instance="a"}', values: 0x41}
      - {series: 'liuzhuan_source_up{source="temporal", instance="b"}', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: LiuzhuanServerDown, eval_time: 20m}
      - alertname: LiuzhuanServerDown
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page, source: temporal}
            exp_annotations: {summary: "No API process can read from temporal."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_request_seconds_count{status="200"}', values: 0+90x41}
      - {series: 'liuzhuan_request_seconds_count{status="503"}', values: 0+1x20 30+10x20}
    alert_rule_test:
      - {alertname: LiuzhuanRequestsFailing, eval_time: 20m}
      - alertname: LiuzhuanRequestsFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "10% of requests end in a fault."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_workers', values: 1x20 0x20}
    alert_rule_test:
      - {alertname: LiuzhuanNoWorker, eval_time: 20m}
      - alertname: LiuzhuanNoWorker
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "No worker runs, so no deadline fires and no message goes out."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_outbox_oldest_seconds{instance="a"}', values: 120x20 180x20}
      - {series: 'liuzhuan_outbox_oldest_seconds{instance="b"}', values: 120x20 180x20}
    alert_rule_test:
      - {alertname: LiuzhuanOutboxOld, eval_time: 20m}
      - alertname: LiuzhuanOutboxOld
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: "A change has waited 3m 0s to reach its workflow."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_queue_oldest_seconds{queue="activities"}', values: 120x20 180x20}
      - {series: 'liuzhuan_queue_oldest_seconds{queue="ocr"}', values: 3600x41}
    alert_rule_test:
      - {alertname: LiuzhuanWorkersBehind, eval_time: 20m}
      - alertname: LiuzhuanWorkersBehind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, queue: activities}
            exp_annotations: {summary: "The activities queue is 3m 0s behind."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_queue_oldest_seconds{queue="ocr"}', values: 3600x20 3660x20}
    alert_rule_test:
      - {alertname: LiuzhuanWorkersBehind, eval_time: 20m}
      - alertname: LiuzhuanWorkersBehind
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, queue: ocr}
            exp_annotations: {summary: "The ocr queue is 1h 1m 0s behind."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_workflows_stuck{cause="step"}', values: 0x20 2x20}
    alert_rule_test:
      - {alertname: LiuzhuanWorkflowsStuck, eval_time: 20m}
      - alertname: LiuzhuanWorkflowsStuck
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page, cause: step}
            exp_annotations: {summary: "2 workflows cannot get past a failing step."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_tasks_unchased_seconds{tenant="demo", role="OPS"}', values: 600x20 660x20}
    alert_rule_test:
      - {alertname: LiuzhuanTasksNotChased, eval_time: 20m}
      - alertname: LiuzhuanTasksNotChased
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: page, tenant: demo}
            exp_annotations: {summary: "In demo, a reminder is 11m 0s late. Its workflow may be gone."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_tasks_oldest_seconds{tenant="demo", role="OPS"}', values: 90000x41}
      - {series: 'liuzhuan_tasks_escalated{tenant="demo", role="OPS"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: LiuzhuanTasksOld, eval_time: 20m}
      - alertname: LiuzhuanTasksOld
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, tenant: demo, role: OPS}
            exp_annotations: {summary: "In demo, a task has waited 1d 1h 0m 0s for OPS."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_bot_silent_seconds{tenant="demo", bot="b1"}', values: 900x20 960x20}
    alert_rule_test:
      - {alertname: LiuzhuanBotSilent, eval_time: 20m}
      - alertname: LiuzhuanBotSilent
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, tenant: demo, bot: b1}
            exp_annotations: {summary: "In demo, bot b1 has been silent for 16m 0s."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_bot_work_oldest_seconds{tenant="demo"}', values: 1800x20 1860x20}
    alert_rule_test:
      - {alertname: LiuzhuanBotWorkWaiting, eval_time: 20m}
      - alertname: LiuzhuanBotWorkWaiting
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, tenant: demo}
            exp_annotations: {summary: "In demo, a node has waited 31m 0s for a bot."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_deliveries_failed{tenant="demo", channel="SMS", state="FAILED"}', values: _x21 3x20}
    alert_rule_test:
      - {alertname: LiuzhuanDeliveriesFailed, eval_time: 20m}
      - alertname: LiuzhuanDeliveriesFailed
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, tenant: demo, channel: SMS, state: FAILED}
            exp_annotations: {summary: "In demo, 3 SMS messages ended as FAILED."}

  - interval: 1m
    input_series:
      - {series: 'liuzhuan_deliveries_oldest_seconds{tenant="demo", channel="SMS"}', values: 3600x20 3660x20}
    alert_rule_test:
      - {alertname: LiuzhuanDeliveriesSlow, eval_time: 20m}
      - alertname: LiuzhuanDeliveriesSlow
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: ticket, tenant: demo, channel: SMS}
            exp_annotations: {summary: "In demo, SMS is 1h 1m 0s behind."}
