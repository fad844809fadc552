{{/* Short enough for a CronJob's 52 characters with a schedule's name after it. */}}
{{- define "farm.name" -}}
{{- $name := contains "farm" .Release.Name | ternary .Release.Name (printf "%s-farm" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 27 -}}
{{- printf "%s-%s" (trunc 20 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- else -}}
{{- $name -}}
{{- end -}}
{{- end }}

{{/* These three take a list: the root context, then a component. */}}
{{- define "farm.selector" -}}
app.kubernetes.io/name: farm
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "farm.labels" -}}
{{ include "farm.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end }}

{{- define "farm.metadata" -}}
name: {{ include "farm.name" (first .) }}{{ with last . }}-{{ . }}{{ end }}
namespace: {{ (first .).Release.Namespace | quote }}
labels: {{- include "farm.labels" . | nindent 2 }}
{{- end }}

{{/* With the namespace, because KEDA connects from its own. */}}
{{- define "farm.redisAddresses" -}}
{{- if .Values.redis.bundled.enabled -}}
{{ include "farm.name" . }}-redis.{{ .Release.Namespace }}.svc:6379
{{- else -}}
{{ .Values.redis.address | default (join "," .Values.redis.sentinel.addresses) }}
{{- end -}}
{{- end }}

{{- define "farm.keyPrefix" -}}
{{ .Values.redis.keyPrefix | default (printf "%s.%s" .Release.Namespace .Release.Name) }}
{{- end }}

{{/* Takes the root context, then "redis" or "store". Empty when that needs no Secret. */}}
{{- define "farm.secret" -}}
{{- $values := get (first .).Values (last .) -}}
{{- if $values.existingSecret -}}
{{ $values.existingSecret }}
{{- else if $values.bundled.enabled -}}
{{ include "farm.name" (first .) }}-{{ last . }}
{{- end -}}
{{- end }}
