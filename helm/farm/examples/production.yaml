# On EKS: Sentinel with TLS, S3 by workload identity, workers down to zero, a hook and a nightly run.
image:
  repository: registry.example/browser-recording-farm

redis:
  sentinel:
    addresses: ["redis-0.redis.data.svc:26379", "redis-1.redis.data.svc:26379", "redis-2.redis.data.svc:26379"]
    master: main
    passwordKey: sentinel-password
  existingSecret: redis
  tls: {enabled: true, existingSecret: redis-tls}

store:
  url: s3://recordings/farm
  region: eu-west-1

serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/farm

keda: {enabled: true, maxReplicas: 20}
serviceMonitor: {enabled: true}
prune: {enabled: true, retentionDays: 60}
ingress: {enabled: true, host: farm.example, tlsSecret: farm-tls}

# It holds HOOK_SECRET.
filesSecret: farm-variables
files:
  shop.yaml: |
    name: shop
    baseUrl: https://shop.example
    jobs: [/, /pricing]
  hooks.yaml: |
    hooks:
      - name: preview
        provider: github
        secret: ${HOOK_SECRET}
        suite: shop.yaml
        hosts: ["*.preview.example"]

schedules:
  nightly: {schedule: "0 2 * * *", timeZone: Europe/Paris, suite: shop.yaml}
