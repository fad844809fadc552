# The fields of KEDA's and the Prometheus Operator's kinds that the chart uses, as their references
# describe them. The API server refuses any other.
- group: keda.sh
  version: v1alpha1
  kind: ScaledObject
  spec:
    scaleTargetRef: {name: string}
    minReplicaCount: integer
    maxReplicaCount: integer
    pollingInterval: integer
    cooldownPeriod: integer
    advanced:
      horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: integer}}}
    triggers:
      - type: string
        authenticationRef: {name: string}
        metadata:
          address: string
          addresses: string
          sentinelMaster: string
          username: string
          databaseIndex: string
          enableTLS: string
          listName: string
          listLength: string
- group: keda.sh
  version: v1alpha1
  kind: TriggerAuthentication
  spec:
    secretTargetRef: [{parameter: string, name: string, key: string}]
- group: monitoring.coreos.com
  version: v1
  kind: ServiceMonitor
  spec:
    selector:
      matchLabels: {app.kubernetes.io/name: string, app.kubernetes.io/instance: string}
    endpoints:
      - port: string
        path: string
        interval: string
        relabelings: [{action: string, sourceLabels: [string], targetLabel: string, replacement: string}]
