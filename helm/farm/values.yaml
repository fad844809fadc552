# docs/kubernetes.md explains these, and examples/ has whole sets of them.

image:
  # Required. No image is published: build deploy/Dockerfile and push it.
  repository: ""
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The most real time for one recording. The workers' grace period follows from it and from the next.
maxJobSeconds: 600
# How long a slot waits for an unreachable store.
storePatienceSeconds: 120
# Private hosts, host:port or CIDRs that pages and callbacks may reach.
allowHosts: []
# Any other FARM_* or AWS_* variable, for every pod.
settings: {}

# Suites and what they name, by file name, mounted in /etc/farm. One called hooks.yaml is the file of hooks.
files: {}
# A Secret whose keys are the ${VARIABLES} of those files. Workers never get it.
filesSecret: ""

redis:
  # host:port, unless there are sentinels or Redis is bundled.
  address: ""
  sentinel:
    addresses: []
    master: ""
    # The port of the master and its replicas, for the NetworkPolicy.
    masterPort: 6379
    # The key in existingSecret of the sentinels' own password, if they have one.
    passwordKey: ""
  database: 0
  # The prefix of every key. Default: the release's namespace and name.
  keyPrefix: ""
  username: ""
  existingSecret: ""
  passwordKey: password
  tls:
    enabled: false
    # A Secret with ca.crt. Default: the system's authorities.
    existingSecret: ""
    # Whether to present that Secret's tls.crt and tls.key.
    clientCertificate: false
  # One pod, for trials. Its password is generated, unless existingSecret has one.
  bundled:
    enabled: false
    image: redis:7.4-alpine
    maxMemory: 512mb
    size: 4Gi
    storageClass: ""
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 1Gi}

store:
  # s3://bucket/prefix, unless the store is bundled.
  url: ""
  # For a store other than AWS's.
  endpoint: ""
  # The endpoint as people outside reach it, for links that the CLI signs without the server.
  publicUrl: ""
  region: us-east-1
  # A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. With none, pods use their workload identity.
  existingSecret: ""
  # One SeaweedFS pod, for trials. Its keys are generated, unless existingSecret has them.
  bundled:
    enabled: false
    image: chrislusf/seaweedfs:4.18
    size: 20Gi
    storageClass: ""
    resources:
      requests: {cpu: 100m, memory: 256Mi}
      limits: {memory: 2Gi}

serviceAccount:
  # An existing one. Default: the chart makes one.
  name: ""
  annotations: {}

server:
  replicas: 2
  # Where people reach the server, for links in callbacks. Default: the Ingress's host.
  publicUrl: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

worker:
  # Ignored with KEDA.
  replicas: 2
  # Three for every two cores.
  slots: 3
  resources:
    requests: {cpu: "2", memory: 4Gi}
    limits: {memory: 4Gi}
  # Disk for each slot's frames, clips and browser profiles.
  scratchGiPerSlot: 3
  # Counts towards the memory limit as it is used. With under 1Gi free, Chromium uses the disk.
  sharedMemory: 2Gi
  # Chromium's sandbox needs deploy/seccomp.json here: see examples/sandbox.yaml.
  seccompProfile: {type: RuntimeDefault}
  runtimeClassName: ""
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

# Needs KEDA in the cluster. Asks for one slot for each queued or running job.
keda:
  enabled: false
  minReplicas: 0
  maxReplicas: 10
  pollingSeconds: 5
  # How long the farm is idle before workers go.
  cooldownSeconds: 300
  # Where KEDA runs, so that it may reach the bundled Redis.
  namespace: keda

ingress:
  enabled: false
  host: ""
  className: ""
  annotations: {}
  # The Secret with the host's certificate.
  tlsSecret: ""
  # Whose X-Forwarded-For is believed, so that each caller has a rate limit of their own.
  trustedProxies: [10.0.0.0/8, 100.64.0.0/10, 172.16.0.0/12, 192.168.0.0/16]

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may reach the server's API. Empty: anybody, with a token.
  serverFrom: []
  # Peers that may read metrics.
  metricsFrom: [{namespaceSelector: {}}]
  # More egress rules, for private addresses that the chart cannot work out.
  extraEgress: []

# Needs the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

# Deletes batches that ended more than retentionDays ago. Baselines stay.
prune:
  enabled: false
  schedule: "17 3 * * *"
  retentionDays: 30

# Suites to run by the clock, by name:
#   nightly: {schedule: "0 2 * * *", timeZone: Europe/Paris, suite: shop.yaml, args: [--baseline, main]}
schedules: {}

# For the pods of prune and schedules.
cronJobs:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  podLabels: {}
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}
