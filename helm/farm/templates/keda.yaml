{{- if .Values.keda.enabled }}
{{- $redis := .Values.redis }}
{{- $name := printf "%s-worker" (include "farm.name" .) }}
{{- $secrets := list }}
{{- with $secret := include "farm.secret" (list . "redis") }}
{{- $secrets = append $secrets (dict "parameter" "password" "name" $secret "key" $redis.passwordKey) }}
{{- with $redis.sentinel.passwordKey }}
{{- $secrets = append $secrets (dict "parameter" "sentinelPassword" "name" $secret "key" .) }}
{{- end }}
{{- end }}
{{- with $redis.tls.existingSecret }}
{{- $secrets = append $secrets (dict "parameter" "ca" "name" . "key" "ca.crt") }}
{{- if $redis.tls.clientCertificate }}
{{- $secrets = append $secrets (dict "parameter" "cert" "name" . "key" "tls.crt") }}
{{- $secrets = append $secrets (dict "parameter" "key" "name" . "key" "tls.key") }}
{{- end }}
{{- end }}
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "farm.metadata" (list . "worker") | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $name }}}
  minReplicaCount: {{ int .Values.keda.minReplicas }}
  maxReplicaCount: {{ int .Values.keda.maxReplicas }}
  pollingInterval: {{ int .Values.keda.pollingSeconds }}
  cooldownPeriod: {{ int .Values.keda.cooldownSeconds }}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown: {stabilizationWindowSeconds: {{ int .Values.keda.cooldownSeconds }}}
  triggers:
    # Sorted sets: queued and running jobs, and browser sessions. Celery's list holds only the next few.
    {{- range $set := list "unfinished" "sessions" }}
    - type: redis{{ if $redis.sentinel.master }}-sentinel{{ end }}
      metadata:
        {{- if $redis.sentinel.master }}
        addresses: {{ include "farm.redisAddresses" $ | quote }}
        sentinelMaster: {{ quote $redis.sentinel.master }}
        {{- else }}
        address: {{ include "farm.redisAddresses" $ | quote }}
        {{- end }}
        {{- with $redis.username }}
        username: {{ quote . }}
        {{- end }}
        databaseIndex: "{{ int $redis.database }}"
        enableTLS: "{{ $redis.tls.enabled }}"
        listName: "{{ include "farm.keyPrefix" $ }}:{{ $set }}"
        listLength: "{{ int $.Values.worker.slots }}"
      {{- if $secrets }}
      authenticationRef: {name: {{ $name }}}
      {{- end }}
    {{- end }}
{{- if $secrets }}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "farm.metadata" (list . "worker") | nindent 2 }}
spec:
  secretTargetRef: {{- toYaml $secrets | nindent 4 }}
{{- end }}
{{- end }}
