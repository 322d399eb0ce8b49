# Each alert has an entry in docs/alerts.md and cases in alerts_test.yml.
# Replicas report the same queues, so those are taken by max and not summed.
groups:
  - name: gatewayd
    rules:
      - alert: GatewaydDown
        expr: up{job="gatewayd"} == 0 or absent(up{job="gatewayd"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "gatewayd is not answering scrapes."
          runbook: docs/alerts.md#gatewayddown

      - alert: GatewaydRestarting
        expr: changes(process_start_time_seconds{job="gatewayd"}[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted three times in 15 minutes."
          runbook: docs/alerts.md#gatewaydrestarting

      - alert: GatewaydBotDeaf
        expr: max by (job, bot) (gatewayd_bot_connected) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "No event can reach the bot {{ $labels.bot }}."
          runbook: docs/alerts.md#gatewaydbotdeaf

      - alert: GatewaydStoreFailing
        expr: |
          sum by (job, instance) (increase(gatewayd_events_total{outcome="not_stored"}[5m])) > 0
          or count by (job, instance) (gatewayd_bot_connected) unless on (job, instance) gatewayd_inbox_waiting
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use its database."
          runbook: docs/alerts.md#gatewaydstorefailing

      - alert: GatewaydRowsDamaged
        expr: max by (job, kind) (gatewayd_damaged_rows) > min by (job, kind) (min_over_time(gatewayd_damaged_rows[1h]))
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A damaged {{ $labels.kind }} row was set aside."
          runbook: docs/alerts.md#gatewaydrowsdamaged

      - alert: GatewaydInboxAgeing
        expr: max by (job, bot) (gatewayd_inbox_oldest_age_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A message to {{ $labels.bot }} has waited over 15 minutes for a turn."
          runbook: docs/alerts.md#gatewaydinboxageing

      - alert: GatewaydOutboxAgeing
        expr: max by (job, bot) (gatewayd_outbox_oldest_age_seconds) > 180
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A reply from {{ $labels.bot }} has been unsent for over 5 minutes."
          runbook: docs/alerts.md#gatewaydoutboxageing

      - alert: GatewaydRepliesGivenUp
        expr: sum by (job, bot) (increase(gatewayd_sends_total{outcome="undeliverable"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A reply from {{ $labels.bot }} could not be delivered."
          runbook: docs/alerts.md#gatewaydrepliesgivenup

      - alert: GatewaydPlatformQuotaSpent
        expr: max by (job, bot) (gatewayd_platform_quota_spent) == 1
        labels: {severity: critical}
        annotations:
          summary: "The platform refuses {{ $labels.bot }} until its allowance is renewed."
          runbook: docs/alerts.md#gatewaydplatformquotaspent

      - alert: GatewaydPoolSaturated
        expr: avg_over_time(gatewayd_pool_workers_busy[5m]) > 0.9 * gatewayd_pool_workers_max
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The pool {{ $labels.pool }} of {{ $labels.instance }} is full."
          runbook: docs/alerts.md#gatewaydpoolsaturated

      - alert: GatewaydWaitingForMemory
        expr: sum by (job, instance) (gatewayd_memory_waiting) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Work on {{ $labels.instance }} has been waiting for memory for 5 minutes."
          runbook: docs/alerts.md#gatewaydwaitingformemory

      - alert: GatewaydPanics
        expr: sum by (job, pool) (increase(gatewayd_pool_panics_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A task in the pool {{ $labels.pool }} panicked."
          runbook: docs/alerts.md#gatewaydpanics

      - alert: GatewaydTurnsFailing
        expr: |
          sum by (job, bot) (increase(gatewayd_turns_total{outcome=~"failed|crashed|set_aside"}[15m])) >= 3
          and sum by (job, bot) (increase(gatewayd_turns_total{outcome=~"failed|crashed|set_aside"}[15m]))
            > 0.2 * sum by (job, bot) (increase(gatewayd_turns_total[15m]))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over a fifth of the turns of {{ $labels.bot }} fail."
          runbook: docs/alerts.md#gatewaydturnsfailing

      - alert: GatewaydTasksUnfinished
        expr: |
          sum by (job, bot) (increase(gatewayd_tasks_total{outcome!~"answered|stopped"}[1h])) >= 3
          and sum by (job, bot) (increase(gatewayd_tasks_total{outcome!~"answered|stopped"}[1h]))
            > 0.2 * sum by (job, bot) (increase(gatewayd_tasks_total[1h]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the tasks of {{ $labels.bot }} fail or reach a limit."
          runbook: docs/alerts.md#gatewaydtasksunfinished

      - alert: GatewaydTurnsWaitForModel
        expr: max by (job, bot) (gatewayd_turns_waiting_for_model) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Questions to the bot {{ $labels.bot }} wait for a model that is down."
          runbook: docs/alerts.md#gatewaydturnswaitformodel

      - alert: GatewaydModelFailing
        expr: |
          sum by (job, model) (rate(gatewayd_model_requests_total{outcome=~"rate_limit|overloaded|timeout|no_response|model_missing|bad_request"}[5m]))
            > 0.5 * sum by (job, model) (rate(gatewayd_model_requests_total{outcome!="cancelled"}[5m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Most requests to the model {{ $labels.model }} fail."
          runbook: docs/alerts.md#gatewaydmodelfailing

      - alert: GatewaydNoUsableKey
        expr: |
          sum by (job, model) (increase(gatewayd_model_requests_total{outcome=~"auth|quota"}[10m])) > 0
          unless sum by (job, model) (increase(gatewayd_model_requests_total{outcome="ok"}[10m])) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The model {{ $labels.model }} accepts none of its keys."
          runbook: docs/alerts.md#gatewaydnousablekey

      - alert: GatewaydLoopsRising
        expr: sum by (job) (increase(gatewayd_guardrail_verdicts_total{action=~"block|halt"}[30m])) > 10
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The guardrail keeps stopping loops."
          runbook: docs/alerts.md#gatewaydloopsrising

      - alert: GatewaydMCPServerDown
        expr: gatewayd_mcp_connected == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot reach the MCP server {{ $labels.server }}."
          runbook: docs/alerts.md#gatewaydmcpserverdown

      - alert: GatewaydReloadFailed
        expr: gatewayd_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its configuration, and would not start with it."
          runbook: docs/alerts.md#gatewaydreloadfailed

      - alert: GatewaydRetentionFailing
        expr: gatewayd_retention_last_sweep_successful == 0
        for: 3h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot remove old data."
          runbook: docs/alerts.md#gatewaydretentionfailing

      - alert: GatewaydDiskReserveReached
        expr: gatewayd_disk_room_bytes < 32 * 1024 * 1024
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has no disk space left for people's files."
          runbook: docs/alerts.md#gatewayddiskreservereached
