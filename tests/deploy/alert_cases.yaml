# For `promtool test rules`. Each case lists every alert that fires after 20 minutes.
rule_files: [../../deploy/prometheus/alerts.yaml]
tests:
  - name: a farm at zero workers, with one failure in a few jobs, is well
    interval: 1m
    input_series:
      - &up {series: 'up{job="farm-server"}', values: 1x20}
      - {series: farm_redis_up, values: 1x20}
      - {series: farm_live_workers, values: 0x20}
      - {series: farm_queue_depth, values: 0x20}
      - {series: farm_running_jobs, values: 0x20}
      - {series: farm_oldest_job_age_seconds, values: 0x20}
      - {series: 'farm_jobs_total{outcome="failed",code="timeout"}', values: 0x8 1x11}
      - {series: farm_frames_total, values: 0+9000x20}
      - {series: farm_frames_lost_total, values: 0+90x20}
    promql_expr_test:
      - &firing {eval_time: 20m, expr: 'count by (alertname, namespace) (ALERTS{alertstate="firing"})'}

  - name: work waits in one farm, while another has workers
    interval: 1m
    input_series:
      - *up
      - {series: 'farm_live_workers{namespace="a"}', values: 0x20}
      - {series: 'farm_queue_depth{namespace="a"}', values: 5x20}
      - {series: 'farm_running_jobs{namespace="a"}', values: 0x20}
      - {series: 'farm_oldest_job_age_seconds{namespace="a"}', values: 1200+60x20}
      - {series: 'farm_live_workers{namespace="b"}', values: 3x20}
    promql_expr_test:
      - <<: *firing
        exp_samples:
          - {labels: '{alertname="FarmNoWorkers",namespace="a"}', value: 1}
          - {labels: '{alertname="FarmQueueOld",namespace="a"}', value: 1}

  - name: jobs fail and frames are lost
    interval: 1m
    input_series:
      - *up
      - {series: 'farm_jobs_total{outcome="succeeded",code="none"}', values: 0+2x20}
      - {series: 'farm_jobs_total{outcome="failed",code="upload_failed"}', values: 0+1x20}
      - {series: farm_frames_total, values: 0+900x20}
      - {series: farm_frames_lost_total, values: 0+90x20}
    promql_expr_test:
      - <<: *firing
        exp_samples:
          - {labels: '{alertname="FarmJobsFailing"}', value: 1}
          - {labels: '{alertname="FarmFaults"}', value: 1}
          - {labels: '{alertname="FarmFramesLost"}', value: 1}

  - name: Redis is down
    interval: 1m
    input_series: [*up, {series: farm_redis_up, values: 0x20}]
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="FarmRedisDown"}', value: 1}]

  - name: the server is gone
    interval: 1m
    input_series: [{series: 'up{job="farm-worker"}', values: 1x20}]
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="FarmServerDown"}', value: 1}]
