{{- define "farm.redisUrl" -}}
{{- $redis := .Values.redis -}}
{{- $redis.sentinel.master | empty | ternary "redis" "sentinel" }}{{ if $redis.tls.enabled }}s{{ end }}://
{{- with $redis.username }}{{ urlquery . }}@{{ end }}
{{- include "farm.redisAddresses" . }}
{{- with $redis.sentinel.master }}/{{ urlquery . }}{{ end }}/{{ int $redis.database }}
{{- if $redis.tls.existingSecret }}?ssl_ca_certs=/etc/redis-tls/ca.crt{{ end }}
{{- if $redis.tls.clientCertificate }}&ssl_certfile=/etc/redis-tls/tls.crt&ssl_keyfile=/etc/redis-tls/tls.key{{ end }}
{{- end }}

{{- define "farm.publicUrl" -}}
{{- if .Values.server.publicUrl -}}
{{ .Values.server.publicUrl }}
{{- else if .Values.ingress.enabled -}}
http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}
{{- end -}}
{{- end }}

{{/* Takes a list: the variable, the Secret, the key. */}}
{{- define "farm.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef: {name: {{ index . 1 | quote }}, key: {{ index . 2 | quote }}}
{{- end }}

{{- define "farm.storeKeys" -}}
{{- with include "farm.secret" (list . "store") }}
{{ include "farm.fromSecret" (list "AWS_ACCESS_KEY_ID" . "AWS_ACCESS_KEY_ID") }}
{{ include "farm.fromSecret" (list "AWS_SECRET_ACCESS_KEY" . "AWS_SECRET_ACCESS_KEY") }}
{{- end }}
{{- end }}

{{- define "farm.environment" -}}
{{- $store := .Values.store -}}
{{- $own := dict
  "FARM_REDIS_URL" (include "farm.redisUrl" .)
  "FARM_NAMESPACE" (include "farm.keyPrefix" .)
  "FARM_STORE" ($store.bundled.enabled | ternary "s3://farm" $store.url)
  "FARM_STORE_PUBLIC_URL" $store.publicUrl
  "AWS_ENDPOINT_URL_S3" ($store.bundled.enabled | ternary (printf "http://%s-store:8333" (include "farm.name" .)) $store.endpoint)
  "AWS_DEFAULT_REGION" $store.region
  "FARM_PUBLIC_URL" (include "farm.publicUrl" .)
  "FARM_ALLOW_HOSTS" (join "," .Values.allowHosts)
  "FARM_MAX_JOB_SECONDS" .Values.maxJobSeconds
  "FARM_STORE_PATIENCE_SECONDS" .Values.storePatienceSeconds
  "FARM_RETENTION_DAYS" .Values.prune.retentionDays
  "FARM_METRICS_HOST" "0.0.0.0"
  "FARM_METRICS_PORT" 9100
-}}
{{- range $name, $value := .Values.settings }}
{{- if hasKey $own $name }}
{{- fail (printf "settings.%s: the chart sets this itself, from a value of its own in values.yaml" $name) }}
{{- end }}
{{- $_ := set $own $name $value }}
{{- end }}
{{- range $name, $value := $own }}
{{- /* As JSON, because a template writes a million as 1e+06. */}}
{{- with kindIs "string" $value | ternary $value (toJson $value) }}
- {name: {{ $name }}, value: {{ quote . }}}
{{- end }}
{{- end }}
{{- with $secret := include "farm.secret" (list . "redis") }}
{{ include "farm.fromSecret" (list "FARM_REDIS_PASSWORD" $secret $.Values.redis.passwordKey) }}
{{- with $.Values.redis.sentinel.passwordKey }}
{{ include "farm.fromSecret" (list "FARM_REDIS_SENTINEL_PASSWORD" $secret .) }}
{{- end }}
{{- end }}
{{- include "farm.storeKeys" . }}
{{- end }}
