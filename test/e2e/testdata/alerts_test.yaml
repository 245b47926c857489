# Unit tests of the chart's alerts, for promtool. Each looks just before an alert is due, and just after.
rule_files: [../../../charts/ballast/alerts.yaml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'ballast_addon_available{addon="dns"}', values: '1 0 1 0+0x5'}
      - {series: 'ballast_addon_available{addon="other"}', values: '1+0x8'}
    alert_rule_test:
      - {alertname: BallastAddonDown, eval_time: 3m, exp_alerts: []}
      - alertname: BallastAddonDown
        eval_time: 4m
        exp_alerts:
          - exp_labels: {severity: critical, addon: dns}
            exp_annotations:
              summary: Addon dns is not available.
              description: addonctl status dns gives the cause, and addonctl history dns what changed.
              runbook: docs/guides/runbook.md#an-addon-is-down
  - interval: 1m
    input_series:
      - {series: 'ballast_checks{addon="dns",verdict="Failed"}', values: '0 2+0x5'}
      - {series: 'ballast_checks{addon="other",verdict="Unverified"}', values: '1+0x6'}
    alert_rule_test:
      - {alertname: BallastCheckFailing, eval_time: 2m, exp_alerts: []}
      - alertname: BallastCheckFailing
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, addon: dns}
            exp_annotations:
              summary: A check of addon dns fails.
              description: addonctl status dns names the check, and what it was answered.
              runbook: docs/guides/runbook.md#a-check-is-failing
  - interval: 1m
    input_series:
      - {series: 'ballast_leader{pod="a"}', values: '1 1 stale'}
      - {series: 'ballast_leader{pod="b"}', values: '0+0x10'}
    alert_rule_test:
      - {alertname: BallastNoLeader, eval_time: 6m, exp_alerts: []}
      - alertname: BallastNoLeader
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No Ballast operator leads, so nothing is repaired or recorded.
              description: Addons keep running. Look at the pods with the label app.kubernetes.io/name=ballast.
              runbook: docs/guides/runbook.md#no-operator-is-running
  - interval: 1m
    input_series:
      - {series: 'ballast_addon_suspended{addon="dns"}', values: '1+0x730'}
    alert_rule_test:
      - {alertname: BallastAddonSuspended, eval_time: 11h59m, exp_alerts: []}
      - alertname: BallastAddonSuspended
        eval_time: 12h
        exp_alerts:
          - exp_labels: {severity: warning, addon: dns}
            exp_annotations:
              summary: Addon dns has been suspended for 12 hours.
              description: addonctl history dns --type Suspended says who did that, and why.
              runbook: docs/guides/runbook.md#an-addon-has-been-left-suspended
  - interval: 1m
    input_series:
      - {series: 'ballast_contested_fields{addon="dns"}', values: '2+0x10'}
    alert_rule_test:
      - {alertname: BallastFieldContested, eval_time: 4m, exp_alerts: []}
      - alertname: BallastFieldContested
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, addon: dns}
            exp_annotations:
              summary: Something keeps undoing a field of addon dns.
              description: addonctl status dns names the field and who writes it.
              runbook: docs/guides/runbook.md#a-field-is-contested
  - interval: 1m
    input_series:
      - {series: 'ballast_addon_stalled{addon="dns"}', values: '1+0x20'}
    alert_rule_test:
      - {alertname: BallastAddonStalled, eval_time: 14m, exp_alerts: []}
      - alertname: BallastAddonStalled
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, addon: dns}
            exp_annotations:
              summary: Addon dns cannot reach its declared state.
              description: addonctl status dns gives the cause.
              runbook: docs/guides/runbook.md#an-addon-is-stalled
  - interval: 1m
    input_series:
      - {series: 'ballast_addon_ready{addon="dns"}', values: '0+0x20'}
      - {series: 'ballast_addon_ready{addon="other"}', values: '0+0x20'}
      - {series: 'ballast_addon_stalled{addon="other"}', values: '1+0x20'}
      - {series: 'ballast_addon_suspended{addon="other"}', values: '0+0x20'}
    alert_rule_test:
      - {alertname: BallastAddonNotReady, eval_time: 14m, exp_alerts: []}
      - alertname: BallastAddonNotReady
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, addon: dns}
            exp_annotations:
              summary: Addon dns has not been ready for 15 minutes.
              description: addonctl status dns says what it waits for.
              runbook: docs/guides/runbook.md#an-addon-is-not-ready
  - interval: 1m
    input_series:
      - {series: 'ballast_log_degraded', values: '1+0x10'}
    alert_rule_test:
      - {alertname: BallastLogDegraded, eval_time: 4m, exp_alerts: []}
      - alertname: BallastLogDegraded
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Ballast cannot write its history to disk.
              description: Addons are still managed. The operator's output names the cause.
              runbook: docs/guides/runbook.md#the-event-log-cannot-be-written
  - interval: 1m
    input_series:
      - {series: 'ballast_history_copy_failing{pod="a"}', values: '1+0x30'}
      - {series: 'ballast_leader{pod="a"}', values: '0+0x4 1+0x25'}
    alert_rule_test:
      - {alertname: BallastHistoryNotCopied, eval_time: 19m, exp_alerts: []}
      - alertname: BallastHistoryNotCopied
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Ballast cannot copy its history to the API server.
              description: History would be lost with the operator's node. The operator's output names the cause.
              runbook: docs/guides/runbook.md#history-is-not-being-copied
  - interval: 1m
    input_series:
      - {series: 'ballast_notifier_failing{notifier="chat"}', values: '1+0x20'}
    alert_rule_test:
      - {alertname: BallastNotifierFailing, eval_time: 14m, exp_alerts: []}
      - alertname: BallastNotifierFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, notifier: chat}
            exp_annotations:
              summary: Notifier chat delivers nothing.
              description: addonctl notify test chat gives the cause.
              runbook: docs/guides/runbook.md#notifications-are-not-arriving
  - interval: 1m
    input_series:
      - {series: 'ballast_addon_ready{addon="dns"}', values: '0+0x730'}
      - {series: 'ballast_addon_deferred{addon="dns"}', values: '1+0x730'}
      - {series: 'ballast_addon_suspended{addon="dns"}', values: '0+0x730'}
      - {series: 'ballast_suspended_objects{addon="dns"}', values: '2+0x730'}
    alert_rule_test:
      - {alertname: BallastAddonNotReady, eval_time: 1h, exp_alerts: []}
      - alertname: BallastAddonSuspended
        eval_time: 12h
        exp_alerts:
          - exp_labels: {severity: warning, addon: dns}
            exp_annotations:
              summary: Addon dns has been suspended for 12 hours.
              description: addonctl history dns --type Suspended says who did that, and why.
              runbook: docs/guides/runbook.md#an-addon-has-been-left-suspended
  - interval: 1m
    input_series:
      - {series: 'ballast_notifications_dropped_total{notifier="chat"}', values: '0 0 1+0x70'}
    alert_rule_test:
      - {alertname: BallastNotificationDropped, eval_time: 1m, exp_alerts: []}
      - alertname: BallastNotificationDropped
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, notifier: chat}
            exp_annotations:
              summary: The receiver of notifier chat has refused a notification.
              description: It is not sent again. The operator's output names the event, and the receiver's answer.
              runbook: docs/guides/runbook.md#notifications-are-not-arriving
      - {alertname: BallastNotificationDropped, eval_time: 65m, exp_alerts: []}
