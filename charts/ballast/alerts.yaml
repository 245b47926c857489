groups:
  - name: ballast
    rules:
      - alert: BallastAddonDown
        expr: min by (addon) (ballast_addon_available) == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: Addon {{ $labels.addon }} is not available.
          description: addonctl status {{ $labels.addon }} gives the cause, and addonctl history {{ $labels.addon }} what changed.
          runbook: docs/guides/runbook.md#an-addon-is-down
      - alert: BallastCheckFailing
        expr: max by (addon) (ballast_checks{verdict="Failed"}) > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: A check of addon {{ $labels.addon }} fails.
          description: addonctl status {{ $labels.addon }} names the check, and what it was answered.
          runbook: docs/guides/runbook.md#a-check-is-failing
      - alert: BallastNoLeader
        expr: absent(ballast_leader == 1)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No Ballast operator leads, so nothing is repaired or recorded.
          description: Addons keep running. Look at the pods with the label app.kubernetes.io/name=ballast.
          runbook: docs/guides/runbook.md#no-operator-is-running
      - alert: BallastAddonSuspended
        expr: max by (addon) (ballast_addon_suspended) > 0 or max by (addon) (ballast_suspended_objects) > 0
        for: 12h
        labels:
          severity: warning
        annotations:
          summary: Addon {{ $labels.addon }} has been suspended for 12 hours.
          description: addonctl history {{ $labels.addon }} --type Suspended says who did that, and why.
          runbook: docs/guides/runbook.md#an-addon-has-been-left-suspended
      - alert: BallastFieldContested
        expr: max by (addon) (ballast_contested_fields) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Something keeps undoing a field of addon {{ $labels.addon }}.
          description: addonctl status {{ $labels.addon }} names the field and who writes it.
          runbook: docs/guides/runbook.md#a-field-is-contested
      - alert: BallastAddonStalled
        expr: max by (addon) (ballast_addon_stalled) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Addon {{ $labels.addon }} cannot reach its declared state.
          description: addonctl status {{ $labels.addon }} gives the cause.
          runbook: docs/guides/runbook.md#an-addon-is-stalled
      - alert: BallastAddonNotReady
        expr: >-
          max by (addon) (ballast_addon_ready) == 0
          unless max by (addon) (ballast_addon_stalled + ballast_addon_suspended) > 0
          unless max by (addon) (ballast_addon_deferred) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Addon {{ $labels.addon }} has not been ready for 15 minutes.
          description: addonctl status {{ $labels.addon }} says what it waits for.
          runbook: docs/guides/runbook.md#an-addon-is-not-ready
      - alert: BallastLogDegraded
        expr: max(ballast_log_degraded) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Ballast cannot write its history to disk.
          description: Addons are still managed. The operator's output names the cause.
          runbook: docs/guides/runbook.md#the-event-log-cannot-be-written
      - alert: BallastHistoryNotCopied
        expr: max(ballast_history_copy_failing and ballast_leader == 1) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Ballast cannot copy its history to the API server.
          description: History would be lost with the operator's node. The operator's output names the cause.
          runbook: docs/guides/runbook.md#history-is-not-being-copied
      - alert: BallastNotifierFailing
        expr: max by (notifier) (ballast_notifier_failing) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Notifier {{ $labels.notifier }} delivers nothing.
          description: addonctl notify test {{ $labels.notifier }} gives the cause.
          runbook: docs/guides/runbook.md#notifications-are-not-arriving
      - alert: BallastNotificationDropped
        expr: max by (notifier) (increase(ballast_notifications_dropped_total[1h])) > 0
        labels:
          severity: warning
        annotations:
          summary: The receiver of notifier {{ $labels.notifier }} has refused a notification.
          description: It is not sent again. The operator's output names the event, and the receiver's answer.
          runbook: docs/guides/runbook.md#notifications-are-not-arriving
