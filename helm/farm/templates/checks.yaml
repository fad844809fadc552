{{- /* What values.schema.json could refuse too, but not with a remedy. */}}
{{- $redis := .Values.redis }}
{{- $store := .Values.store }}
{{- $faults := dict
  "Set image.repository to where you pushed the image of deploy/Dockerfile."
    (not .Values.image.repository)
  "Set one of redis.address, redis.sentinel.addresses and redis.bundled.enabled."
    (ne 1 (len (compact (list $redis.address $redis.sentinel.addresses $redis.bundled.enabled))))
  "Set redis.sentinel.addresses and redis.sentinel.master together."
    (ne (empty $redis.sentinel.addresses) (empty $redis.sentinel.master))
  "redis.sentinel.passwordKey needs redis.existingSecret."
    (and $redis.sentinel.passwordKey (not $redis.existingSecret))
  "redis.tls.existingSecret needs redis.tls.enabled."
    (and $redis.tls.existingSecret (not $redis.tls.enabled))
  "redis.tls.clientCertificate needs redis.tls.existingSecret."
    (and $redis.tls.clientCertificate (not $redis.tls.existingSecret))
  "The bundled Redis takes neither redis.tls nor redis.username."
    (and $redis.bundled.enabled (or $redis.tls.enabled $redis.username))
  "Set one of store.url and store.bundled.enabled."
    (eq (empty $store.url) (not $store.bundled.enabled))
  "ingress.enabled needs ingress.host."
    (and .Values.ingress.enabled (not .Values.ingress.host))
  "keda.minReplicas is more than keda.maxReplicas."
    (gt (int .Values.keda.minReplicas) (int .Values.keda.maxReplicas))
}}
{{- $found := list }}
{{- range $message, $applies := $faults }}
{{- if $applies }}
{{- $found = append $found $message }}
{{- end }}
{{- end }}
{{- with $found }}
{{- fail (printf "\n%s" (join "\n" .)) }}
{{- end }}
