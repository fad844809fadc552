{{- define "farm.workerContainer" -}}
args: [worker, --slots, "{{ int .Values.worker.slots }}"]
ports:
  - {name: metrics, containerPort: 9100}
{{ include "farm.probes" "{path: /healthz, port: metrics}" }}
{{- end }}

{{- define "farm.workerPod" -}}
# The longest job is three recordings and a wait for the store: see workers/limits.py. An idle worker stops at once.
terminationGracePeriodSeconds: {{ add (mul 3 .Values.maxJobSeconds) .Values.storePatienceSeconds 225 }}
{{- end }}

{{- $worker := list . "worker" }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "farm.metadata" $worker | nindent 2 }}
spec:
  {{- if not .Values.keda.enabled }}
  replicas: {{ int .Values.worker.replicas }}
  {{- end }}
  # Replace workers together, so that old and new browsers share the queue for as short a time as can be.
  strategy:
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 50%}
  selector:
    matchLabels: {{- include "farm.selector" $worker | nindent 6 }}
  template:
    {{- include "farm.pod" (dict "root" . "component" "worker" "values" .Values.worker
      "scratch" (printf "%dGi" (mul .Values.worker.slots .Values.worker.scratchGiPerSlot))
      "pod" (include "farm.workerPod" .) "container" (include "farm.workerContainer" .)) | nindent 4 }}
---
# Only so that Prometheus finds the workers, those that are finishing their last jobs too.
apiVersion: v1
kind: Service
metadata: {{- include "farm.metadata" $worker | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "farm.selector" $worker | nindent 4 }}
  ports:
    - {name: metrics, port: 9100, targetPort: metrics}
