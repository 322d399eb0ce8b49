# promtool test rules alerts_test.yml
# Beside the series that should fire, most cases hold a near miss that should not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: GatewaydDown
    interval: 1m
    input_series:
      - {series: 'up{job="gatewayd",instance="a"}', values: 1 1 0x10}
      - {series: 'up{job="gatewayd",instance="b"}', values: 1 0 1x10}
    alert_rule_test:
      - {eval_time: 3m, alertname: GatewaydDown, exp_alerts: []}
      - eval_time: 5m
        alertname: GatewaydDown
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: critical}
            exp_annotations:
              summary: gatewayd is not answering scrapes.
              runbook: docs/alerts.md#gatewayddown

  - name: GatewaydDown when discovery finds nothing
    interval: 1m
    input_series:
      - {series: 'up{job="gatewayd",instance="a"}', values: 1 1 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: GatewaydDown, exp_alerts: []}
      - eval_time: 5m
        alertname: GatewaydDown
        exp_alerts:
          - exp_labels: {job: gatewayd, severity: critical}
            exp_annotations:
              summary: gatewayd is not answering scrapes.
              runbook: docs/alerts.md#gatewayddown

  - name: GatewaydRestarting
    interval: 1m
    input_series:
      - {series: 'process_start_time_seconds{job="gatewayd",instance="a"}', values: 1 2 3 4x5}
      - {series: 'process_start_time_seconds{job="gatewayd",instance="b"}', values: 1 2x8}
    alert_rule_test:
      - {eval_time: 2m, alertname: GatewaydRestarting, exp_alerts: []}
      - eval_time: 4m
        alertname: GatewaydRestarting
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: warning}
            exp_annotations:
              summary: a has restarted three times in 15 minutes.
              runbook: docs/alerts.md#gatewaydrestarting

  - name: GatewaydBotDeaf
    interval: 1m
    input_series:
      - {series: 'gatewayd_bot_connected{job="gatewayd",instance="a",bot="main"}', values: 1 0x10}
      - {series: 'gatewayd_bot_connected{job="gatewayd",instance="a",bot="shared"}', values: 0x11}
      - {series: 'gatewayd_bot_connected{job="gatewayd",instance="b",bot="shared"}', values: 1x11}
    alert_rule_test:
      - {eval_time: 3m, alertname: GatewaydBotDeaf, exp_alerts: []}
      - eval_time: 5m
        alertname: GatewaydBotDeaf
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: critical}
            exp_annotations:
              summary: No event can reach the bot main.
              runbook: docs/alerts.md#gatewaydbotdeaf

  - name: GatewaydStoreFailing
    interval: 1m
    input_series:
      - {series: 'gatewayd_events_total{job="gatewayd",instance="a",bot="main",outcome="not_stored"}', values: 0 0 1+1x8}
      - {series: 'gatewayd_events_total{job="gatewayd",instance="b",bot="main",outcome="accepted"}', values: 0+5x10}
      - {series: 'gatewayd_bot_connected{job="gatewayd",instance="b",bot="main"}', values: 1x10}
      - {series: 'gatewayd_inbox_waiting{job="gatewayd",instance="b",bot="main"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 3m, alertname: GatewaydStoreFailing, exp_alerts: []}
      - eval_time: 5m
        alertname: GatewaydStoreFailing
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: critical}
            exp_annotations:
              summary: a cannot use its database.
              runbook: docs/alerts.md#gatewaydstorefailing

  - name: GatewaydStoreFailing when the queues cannot be read
    interval: 1m
    input_series:
      - {series: 'gatewayd_bot_connected{job="gatewayd",instance="a",bot="main"}', values: 1x10}
      - {series: 'gatewayd_inbox_waiting{job="gatewayd",instance="a",bot="main"}', values: 0 0 stale}
    alert_rule_test:
      - {eval_time: 3m, alertname: GatewaydStoreFailing, exp_alerts: []}
      - eval_time: 5m
        alertname: GatewaydStoreFailing
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: critical}
            exp_annotations:
              summary: a cannot use its database.
              runbook: docs/alerts.md#gatewaydstorefailing

  - name: GatewaydInboxAgeing
    interval: 1m
    input_series:
      - {series: 'gatewayd_inbox_oldest_age_seconds{job="gatewayd",instance="a",bot="main"}', values: 0+60x20}
      - {series: 'gatewayd_inbox_oldest_age_seconds{job="gatewayd",instance="a",bot="busy"}', values: 30x20}
    alert_rule_test:
      - {eval_time: 15m, alertname: GatewaydInboxAgeing, exp_alerts: []}
      - eval_time: 17m
        alertname: GatewaydInboxAgeing
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: warning}
            exp_annotations:
              summary: A message to main has waited over 15 minutes for a turn.
              runbook: docs/alerts.md#gatewaydinboxageing

  - name: GatewaydOutboxAgeing
    interval: 1m
    input_series:
      - {series: 'gatewayd_outbox_oldest_age_seconds{job="gatewayd",instance="a",bot="main"}', values: 0+60x10}
      - {series: 'gatewayd_outbox_oldest_age_seconds{job="gatewayd",instance="a",bot="busy"}', values: 5x10}
    alert_rule_test:
      - {eval_time: 5m, alertname: GatewaydOutboxAgeing, exp_alerts: []}
      - eval_time: 7m
        alertname: GatewaydOutboxAgeing
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: critical}
            exp_annotations:
              summary: A reply from main has been unsent for over 5 minutes.
              runbook: docs/alerts.md#gatewaydoutboxageing

  - name: GatewaydRepliesGivenUp
    interval: 1m
    input_series:
      - {series: 'gatewayd_sends_total{job="gatewayd",instance="a",bot="main",outcome="undeliverable"}', values: 0 0 0 1x5}
      - {series: 'gatewayd_sends_total{job="gatewayd",instance="a",bot="other",outcome="postponed"}', values: 0+1x8}
    alert_rule_test:
      - {eval_time: 2m, alertname: GatewaydRepliesGivenUp, exp_alerts: []}
      - eval_time: 4m
        alertname: GatewaydRepliesGivenUp
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: warning}
            exp_annotations:
              summary: A reply from main could not be delivered.
              runbook: docs/alerts.md#gatewaydrepliesgivenup

  - name: GatewaydPlatformQuotaSpent
    interval: 1m
    input_series:
      - {series: 'gatewayd_platform_quota_spent{job="gatewayd",instance="a",bot="main"}', values: 0 0 1x3}
      - {series: 'gatewayd_platform_quota_spent{job="gatewayd",instance="a",bot="other"}', values: 0x5}
    alert_rule_test:
      - {eval_time: 1m, alertname: GatewaydPlatformQuotaSpent, exp_alerts: []}
      - eval_time: 2m
        alertname: GatewaydPlatformQuotaSpent
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: critical}
            exp_annotations:
              summary: The platform refuses main until its allowance is renewed.
              runbook: docs/alerts.md#gatewaydplatformquotaspent

  - name: GatewaydPoolSaturated
    interval: 1m
    input_series:
      - {series: 'gatewayd_pool_workers_busy{job="gatewayd",instance="a",pool="turns"}', values: 100x10}
      - {series: 'gatewayd_pool_workers_max{job="gatewayd",instance="a",pool="turns"}', values: 100x10}
      - {series: 'gatewayd_pool_workers_busy{job="gatewayd",instance="a",pool="bot:main"}', values: 0 64 64 0x7}
      - {series: 'gatewayd_pool_workers_max{job="gatewayd",instance="a",pool="bot:main"}', values: 64x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: GatewaydPoolSaturated, exp_alerts: []}
      - eval_time: 6m
        alertname: GatewaydPoolSaturated
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, pool: turns, severity: warning}
            exp_annotations:
              summary: The pool turns of a is full.
              runbook: docs/alerts.md#gatewaydpoolsaturated

  - name: GatewaydWaitingForMemory
    interval: 1m
    input_series:
      - {series: 'gatewayd_memory_waiting{job="gatewayd",instance="a",use="turns"}', values: 0 40x10}
      - {series: 'gatewayd_memory_waiting{job="gatewayd",instance="b",use="turns"}', values: 0 40 40 0x8}
    alert_rule_test:
      - {eval_time: 5m, alertname: GatewaydWaitingForMemory, exp_alerts: []}
      - eval_time: 7m
        alertname: GatewaydWaitingForMemory
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: warning}
            exp_annotations:
              summary: Work on a has been waiting for memory for 5 minutes.
              runbook: docs/alerts.md#gatewaydwaitingformemory

  - name: GatewaydPanics
    interval: 1m
    input_series:
      - {series: 'gatewayd_pool_panics_total{job="gatewayd",instance="a",pool="turns"}', values: 0 0 0 1x3}
    alert_rule_test:
      - {eval_time: 2m, alertname: GatewaydPanics, exp_alerts: []}
      - eval_time: 4m
        alertname: GatewaydPanics
        exp_alerts:
          - exp_labels: {job: gatewayd, pool: turns, severity: warning}
            exp_annotations:
              summary: A task in the pool turns panicked.
              runbook: docs/alerts.md#gatewaydpanics

  - name: GatewaydTurnsFailing
    interval: 1m
    input_series:
      - {series: 'gatewayd_turns_total{job="gatewayd",instance="a",bot="main",outcome="failed"}', values: 0+2x15}
      - {series: 'gatewayd_turns_total{job="gatewayd",instance="a",bot="main",outcome="answered"}', values: 0+2x15}
      - {series: 'gatewayd_turns_total{job="gatewayd",instance="a",bot="busy",outcome="failed"}', values: 0+2x15}
      - {series: 'gatewayd_turns_total{job="gatewayd",instance="a",bot="busy",outcome="answered"}', values: 0+50x15}
      - {series: 'gatewayd_turns_total{job="gatewayd",instance="a",bot="quiet",outcome="failed"}', values: 0 1x14}
    alert_rule_test:
      - {eval_time: 5m, alertname: GatewaydTurnsFailing, exp_alerts: []}
      - eval_time: 10m
        alertname: GatewaydTurnsFailing
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: critical}
            exp_annotations:
              summary: Over a fifth of the turns of main fail.
              runbook: docs/alerts.md#gatewaydturnsfailing

  - name: GatewaydTurnsWaitForModel
    interval: 1m
    input_series:
      - {series: 'gatewayd_turns_waiting_for_model{job="gatewayd",instance="a",bot="main"}', values: 3x10}
      - {series: 'gatewayd_turns_waiting_for_model{job="gatewayd",instance="b",bot="main"}', values: 3x10}
      - {series: 'gatewayd_turns_waiting_for_model{job="gatewayd",instance="a",bot="brief"}', values: 2 0x9}
    alert_rule_test:
      - {eval_time: 1m, alertname: GatewaydTurnsWaitForModel, exp_alerts: []}
      - eval_time: 3m
        alertname: GatewaydTurnsWaitForModel
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: main, severity: critical}
            exp_annotations:
              summary: Questions to the bot main wait for a model that is down.
              runbook: docs/alerts.md#gatewaydturnswaitformodel

  - name: GatewaydModelFailing
    interval: 1m
    input_series:
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="main",outcome="overloaded"}', values: 0+6x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="main",outcome="ok"}', values: 0+2x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="spare",outcome="timeout"}', values: 0+1x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="spare",outcome="ok"}', values: 0+9x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="idle",outcome="timeout"}', values: 0x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: GatewaydModelFailing, exp_alerts: []}
      - eval_time: 7m
        alertname: GatewaydModelFailing
        exp_alerts:
          - exp_labels: {job: gatewayd, model: main, severity: warning}
            exp_annotations:
              summary: Most requests to the model main fail.
              runbook: docs/alerts.md#gatewaydmodelfailing

  - name: GatewaydNoUsableKey
    interval: 1m
    input_series:
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="main",outcome="auth"}', values: 0+1x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="main",outcome="ok"}', values: 7x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="two-keys",outcome="quota"}', values: 0+1x10}
      - {series: 'gatewayd_model_requests_total{job="gatewayd",instance="a",model="two-keys",outcome="ok"}', values: 0+3x10}
    alert_rule_test:
      - {eval_time: 2m, alertname: GatewaydNoUsableKey, exp_alerts: []}
      - eval_time: 4m
        alertname: GatewaydNoUsableKey
        exp_alerts:
          - exp_labels: {job: gatewayd, model: main, severity: critical}
            exp_annotations:
              summary: The model main accepts none of its keys.
              runbook: docs/alerts.md#gatewaydnousablekey

  - name: GatewaydLoopsRising
    interval: 1m
    input_series:
      - {series: 'gatewayd_guardrail_verdicts_total{job="gatewayd",instance="a",action="halt"}', values: 0x10 4+4x12}
      - {series: 'gatewayd_guardrail_verdicts_total{job="gatewayd",instance="a",action="warn"}', values: 0+20x22}
    alert_rule_test:
      - {eval_time: 10m, alertname: GatewaydLoopsRising, exp_alerts: []}
      - eval_time: 20m
        alertname: GatewaydLoopsRising
        exp_alerts:
          - exp_labels: {job: gatewayd, severity: warning}
            exp_annotations:
              summary: The guardrail keeps stopping loops.
              runbook: docs/alerts.md#gatewaydloopsrising

  - name: GatewaydMCPServerDown
    interval: 1m
    input_series:
      - {series: 'gatewayd_mcp_connected{job="gatewayd",instance="a",server="wiki"}', values: 0x12}
      - {series: 'gatewayd_mcp_connected{job="gatewayd",instance="a",server="flaky"}', values: 0x4 1 0x6}
    alert_rule_test:
      - {eval_time: 9m, alertname: GatewaydMCPServerDown, exp_alerts: []}
      - eval_time: 11m
        alertname: GatewaydMCPServerDown
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, server: wiki, severity: warning}
            exp_annotations:
              summary: a cannot reach the MCP server wiki.
              runbook: docs/alerts.md#gatewaydmcpserverdown

  - name: GatewaydRowsDamaged
    interval: 1m
    input_series:
      - {series: 'gatewayd_damaged_rows{job="gatewayd",instance="a",kind="reply"}', values: 0x4 1x80}
      - {series: 'gatewayd_damaged_rows{job="gatewayd",instance="a",kind="entry"}', values: 2x85}
    alert_rule_test:
      - {eval_time: 4m, alertname: GatewaydRowsDamaged, exp_alerts: []}
      - eval_time: 10m
        alertname: GatewaydRowsDamaged
        exp_alerts:
          - exp_labels: {job: gatewayd, kind: reply, severity: warning}
            exp_annotations:
              summary: A damaged reply row was set aside.
              runbook: docs/alerts.md#gatewaydrowsdamaged
      - {eval_time: 80m, alertname: GatewaydRowsDamaged, exp_alerts: []}

  - name: GatewaydTasksUnfinished
    interval: 1m
    input_series:
      - {series: 'gatewayd_tasks_total{job="gatewayd",bot="a",outcome="answered"}', values: 0+1x20}
      - {series: 'gatewayd_tasks_total{job="gatewayd",bot="a",outcome="out_of_time"}', values: 0+1x20}
      - {series: 'gatewayd_tasks_total{job="gatewayd",bot="b",outcome="answered"}', values: 0+9x20}
      - {series: 'gatewayd_tasks_total{job="gatewayd",bot="b",outcome="failed"}', values: 0+1x20}
      - {series: 'gatewayd_tasks_total{job="gatewayd",bot="b",outcome="stopped"}', values: 0+9x20}
    alert_rule_test:
      - {eval_time: 5m, alertname: GatewaydTasksUnfinished, exp_alerts: []}
      - eval_time: 15m
        alertname: GatewaydTasksUnfinished
        exp_alerts:
          - exp_labels: {job: gatewayd, bot: a, severity: warning}
            exp_annotations:
              summary: Over a fifth of the tasks of a fail or reach a limit.
              runbook: docs/alerts.md#gatewaydtasksunfinished

  - name: GatewaydReloadFailed
    interval: 1m
    input_series:
      - {series: 'gatewayd_config_last_reload_successful{job="gatewayd",instance="a"}', values: 1 0x10}
      - {series: 'gatewayd_config_last_reload_successful{job="gatewayd",instance="b"}', values: 1 0 0 1x8}
    alert_rule_test:
      - {eval_time: 5m, alertname: GatewaydReloadFailed, exp_alerts: []}
      - eval_time: 7m
        alertname: GatewaydReloadFailed
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: warning}
            exp_annotations:
              summary: a refused its configuration, and would not start with it.
              runbook: docs/alerts.md#gatewaydreloadfailed

  - name: GatewaydRetentionFailing
    interval: 1m
    input_series:
      - {series: 'gatewayd_retention_last_sweep_successful{job="gatewayd",instance="a"}', values: 0x200}
      - {series: 'gatewayd_retention_last_sweep_successful{job="gatewayd",instance="b"}', values: 0x60 1x140}
    alert_rule_test:
      - {eval_time: 2h, alertname: GatewaydRetentionFailing, exp_alerts: []}
      - eval_time: 190m
        alertname: GatewaydRetentionFailing
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: warning}
            exp_annotations:
              summary: a cannot remove old data.
              runbook: docs/alerts.md#gatewaydretentionfailing

  - name: GatewaydDiskReserveReached
    interval: 1m
    input_series:
      - {series: 'gatewayd_disk_room_bytes{job="gatewayd",instance="a"}', values: 4096x10}
      - {series: 'gatewayd_disk_room_bytes{job="gatewayd",instance="b"}', values: 1000000000x10}
    alert_rule_test:
      - {eval_time: 4m, alertname: GatewaydDiskReserveReached, exp_alerts: []}
      - eval_time: 6m
        alertname: GatewaydDiskReserveReached
        exp_alerts:
          - exp_labels: {job: gatewayd, instance: a, severity: warning}
            exp_annotations:
              summary: a has no disk space left for people's files.
              runbook: docs/alerts.md#gatewayddiskreservereached
