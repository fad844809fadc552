# Grouped by namespace, so that each farm in a cluster has alerts of its own. Compose has no such label.
groups:
  - name: farm
    rules:
      - alert: FarmNoWorkers
        # No workers and no work is a farm that has scaled to zero.
        expr: >-
          max by (namespace) (farm_live_workers) == 0
          and max by (namespace) (farm_queue_depth + farm_running_jobs) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Jobs are waiting and no worker is alive.
          action: Read a worker's last log line, which names what it lacks. With no worker pods, look at KEDA and at pending pods.

      - alert: FarmQueueOld
        expr: max by (namespace) (farm_oldest_job_age_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The oldest unfinished job was queued {{ $value | humanizeDuration }} ago.
          action: If every slot is busy, add workers. If slots are idle, one host is at its cap, so raise the suite's perHost.

      - alert: FarmJobsFailing
        expr: >-
          sum by (namespace) (increase(farm_jobs_total{outcome="failed"}[15m]))
          / (sum by (namespace) (increase(farm_jobs_total{outcome!="cancelled"}[15m])) >= 10) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of recent jobs failed."
          action: Find the cause on the dashboard. For egress_refused, set FARM_ALLOW_HOSTS. For a page's error, open the batch.

      - alert: FarmFaults
        expr: >-
          sum by (namespace, code) (increase(
          farm_jobs_total{code=~"browser_lost|encode_failed|internal|upload_failed|worker_lost"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs failed with {{ $labels.code }}, which is the farm's fault and not the page's.
          action: Check the workers' memory and scratch space, and the store. Then run `farm retry` on the batches.

      - alert: FarmFramesLost
        expr: >-
          sum by (namespace) (increase(farm_frames_lost_total[15m]))
          / (sum by (namespace) (increase(farm_frames_total[15m])) >= 1000) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Recent clips lack {{ $value | humanizePercentage }} of their frames.
          action: Workers are short of CPU. Give them fewer slots or more cores, or record on the stepped clock.

      - alert: FarmRedisDown
        expr: max by (namespace) (farm_redis_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No server can use Redis, so submissions are refused.
          action: Bring Redis back, empty if need be. Unfinished batches resume from the store.

      - alert: FarmServerDown
        expr: max by (namespace) (up{job="farm-server"}) == 0 or absent(up{job="farm-server"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server answers, so hooks are being missed and the queue's alerts are blind.
          action: Read the server's log and restart it. Then have providers send the missed deliveries again.
