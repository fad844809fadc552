# A whole farm on one machine. Run ./init.sh first; docs/deploy.md has the rest.
name: farm

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  logging: &logging {driver: local}

x-farm: &farm
  <<: *confined
  image: browser-recording-farm:0.1.0
  depends_on:
    redis: {condition: service_healthy}
    s3: {condition: service_healthy}

x-patient: &patient {interval: 15s, timeout: 10s, start_period: 60s}

x-keys: &keys
  AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:?run deploy/init.sh first}
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run deploy/init.sh first}

x-settings: &settings
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  FARM_STORE: s3://farm
  FARM_REDIS_URL: redis://redis:6379
  FARM_REDIS_PASSWORD: ${REDIS_PASSWORD:?run deploy/init.sh first}
  FARM_METRICS_HOST: 0.0.0.0
  FARM_METRICS_PORT: "9100"

services:
  server:
    <<: *farm
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, --host, 0.0.0.0, --port, "8000", --metrics-port, "9100"]
    healthcheck:
      <<: *patient
      test: [CMD, python3, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
    stop_grace_period: 40s
    environment: *settings
    env_file:
      - {path: settings.env, required: false}
      # What hooks and their suites name as variables. Workers never get it.
      - {path: hooks.env, required: false}
    ports: ["${SERVER_ADDRESS:-127.0.0.1:8000}:8000"]
    volumes: [./config:/etc/farm:ro]
    tmpfs: ["/tmp:size=256m,mode=1777"]

  worker:
    <<: *farm
    # The server's build makes the image.
    pull_policy: never
    command: [worker]
    healthcheck:
      <<: *patient
      test: [CMD, python3, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9100/healthz')"]
    environment: *settings
    env_file:
      - {path: settings.env, required: false}
    # Docker's own profile forbids the namespaces that Chromium's sandbox needs.
    security_opt: [no-new-privileges:true, seccomp=./seccomp.json]
    # Longer than the longest job at the default FARM_MAX_JOB_SECONDS. An idle worker stops at once.
    stop_grace_period: ${WORKER_GRACE:-2145s}
    shm_size: 2gb
    volumes: [/tmp]
    deploy:
      replicas: ${WORKERS:-1}
      # A worker sizes its slots to these.
      resources:
        limits: {cpus: "${WORKER_CPUS:-2}", memory: "${WORKER_MEMORY:-4g}"}

  redis:
    <<: *confined
    image: redis:7.4-alpine
    user: redis
    command:
      - redis-server
      - --bind 0.0.0.0
      - --port 6379
      - --dir /data
      - --appendonly yes
      - --maxmemory ${REDIS_MEMORY:-1gb}
      - --maxmemory-policy noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?run deploy/init.sh first}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?run deploy/init.sh first}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD, redis-cli, -e, -p, "6379", ping]
      interval: 5s
      start_period: 60s

  s3:
    # Its entry point starts as root to take over the volume, and then drops to a user.
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    security_opt: [no-new-privileges:true]
    logging: *logging
    command:
      - server
      - -dir=/data
      # Only the S3 port checks keys, so the others stay on the container's loopback.
      - -ip=127.0.0.1
      - -master.port=9333
      - -volume.port=8080
      - -filer.port=8888
      - -s3
      - -s3.port=8333
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -volume.preStopSeconds=0
    environment: *keys
    volumes: [s3:/data]
    # Makes the bucket, and passes once it can be written to. For 15 s after a start, SeaweedFS grants at
    # most one write.
    healthcheck:
      test:
        - CMD-SHELL
        - |
          get() { wget -q -O /dev/null "http://127.0.0.1:$$1"; }
          get 8333/healthz || exit 1
          get 8888/buckets/farm/ || echo s3.bucket.create -name farm | weed shell -master=127.0.0.1:9333
          get 8888/buckets/farm/ && get '9333/dir/assign?collection=farm' && get '9333/dir/assign?collection=farm' || exit 1
      interval: 5s
      start_period: 60s

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yaml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --web.listen-address=0.0.0.0:9090
    volumes: [./prometheus:/etc/prometheus:ro, prometheus:/prometheus]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/init.sh first}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/farm/dashboard.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["${GRAFANA_ADDRESS:-127.0.0.1:3000}:3000"]
    volumes:
      - ./grafana/dashboard.json:/etc/farm/dashboard.json:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/farm.yaml:ro
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/farm.yaml:ro
      - grafana:/var/lib/grafana
    tmpfs: ["/tmp:mode=1777"]

volumes:
  redis:
  s3:
  prometheus:
  grafana:
