apiVersion: 1

contactPoints:
  - orgId: 1
    name: webhook
    receivers:
      - uid: tecast-webhook
        type: webhook
        settings:
          url: $ALERT_WEBHOOK_URL

policies:
  - orgId: 1
    receiver: webhook
    group_by: [alertname]

groups:
  - orgId: 1
    name: tecast
    folder: tecast
    interval: 1m
    rules:
      - uid: tecast-stale-forecast
        title: Stale forecast
        for: 10m
        condition: B
        noDataState: Alerting
        execErrState: Alerting
        annotations:
          summary: No run covers today, or the catalogue cannot be read. See /status.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT stale::int AS value FROM grafana_service
          - &above_zero
            refId: B
            datasourceUid: __expr__
            model:
              refId: B
              type: threshold
              expression: A
              conditions: [{ evaluator: { type: gt, params: [0] } }]

      - uid: tecast-failing-source
        title: Failing source
        for: 30m
        condition: B
        noDataState: OK
        execErrState: OK
        annotations:
          summary: An archive or index feed keeps failing. /status has its last error.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT name AS source, failures AS value FROM grafana_sources
          - *above_zero

      - uid: tecast-silent-worker
        title: Silent worker
        for: 5m
        condition: B
        noDataState: OK
        execErrState: OK
        annotations:
          summary: No worker has finished a tick for an hour. See its log.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT coalesce(minutes_since_tick > 60, false)::int AS value FROM grafana_service
          - *above_zero

      - uid: tecast-late-run
        title: Late run
        for: 5m
        condition: B
        noDataState: OK
        execErrState: OK
        annotations:
          summary: The daily run, expected at 06:20 UTC, is over two hours late. See waiting_for in /status.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT late_run::int AS value FROM grafana_service
          - *above_zero

      - uid: tecast-stale-indices
        title: Stale indices
        for: 30m
        condition: B
        noDataState: OK
        execErrState: OK
        annotations:
          summary: Kp or F10.7 is too old for the newest run. /status has the index feeds' errors.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT stale_indices::int AS value FROM grafana_service
          - *above_zero

      - uid: tecast-full-disk
        title: Full disk
        for: 1m
        condition: B
        noDataState: OK
        execErrState: OK
        annotations:
          summary: The catalogue's disk is full, or almost. Nothing new can be stored.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT full_disk::int AS value FROM grafana_service
          - *above_zero

      - uid: tecast-damaged-catalogue
        title: Damaged catalogue
        for: 30m
        condition: B
        noDataState: OK
        execErrState: OK
        annotations:
          summary: Stored maps cannot be read back, and are not repaired yet. See bad_files in /status.
        data:
          - refId: A
            datasourceUid: tecast
            relativeTimeRange: { from: 600, to: 0 }
            model:
              refId: A
              format: table
              rawSql: SELECT damage::int AS value FROM grafana_service
          - *above_zero
