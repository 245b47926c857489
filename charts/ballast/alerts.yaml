groups:
  - name: ballast
    rules:
      - alert: BallastFieldContested
        expr: max by (addon) (ballast_contested_fields) > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Something keeps undoing a field of addon {{ $labels.addon }}.
          description: addonctl status {{ $labels.addon }} names the field and who writes it.
      - alert: BallastAddonStalled
        expr: max by (addon) (ballast_addon_stalled) == 1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Addon {{ $labels.addon }} cannot reach its declared state.
          description: addonctl status {{ $labels.addon }} gives the cause.
      - alert: BallastAddonNotReady
        expr: >-
          max by (addon) (ballast_addon_ready) == 0
          unless max by (addon) (ballast_addon_stalled + ballast_addon_suspended) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Addon {{ $labels.addon }} has not been ready for 15 minutes.
          description: addonctl status {{ $labels.addon }} says what it waits for.
      - alert: BallastLogDegraded
        expr: max(ballast_log_degraded) == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Ballast cannot write its history to disk.
          description: Addons are still managed. The operator's output names the cause.
