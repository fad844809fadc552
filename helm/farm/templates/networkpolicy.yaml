{{/* Takes a list: the root context, a component, its peers, its port. */}}
{{- define "farm.admit" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "farm.metadata" (slice . 0 2) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "farm.selector" (slice . 0 2) | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - from: {{ toJson (index . 2) }}
      ports: [{port: {{ index . 3 }}}]
{{- end }}

{{- define "farm.namespacePeer" -}}
{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": {{ quote . }}}}}
{{- end }}

{{/* An egress rule for a host[:port] or CIDR, as narrow as its text allows. None for a bare name. */}}
{{- define "farm.reach" }}
{{- $host := regexReplaceAll `^([^:]*|\[.*\]):\d+$` . "$1" }}
{{- $port := trimPrefix $host . | trimPrefix ":" }}
{{- $address := trimAll "[]" $host }}
{{- if regexMatch `^[^.]+(\.[^.]+)+\.svc(\.|$)` $host }}
{{- /* Any port, since a policy sees the pod's port and not the Service's. */}}
- to: [{{ include "farm.namespacePeer" (regexReplaceAll `^.*\.([^.]+)\.svc(\..*)?$` $host "$1") }}]
{{- else if or (regexMatch `^[\d.]+(/\d+)?$` $address) (contains ":" $address) }}
- to: [{ipBlock: {cidr: "{{ $address }}{{ if not (contains "/" $address) }}/{{ contains ":" $address | ternary 128 32 }}{{ end }}"}}]
  {{- with $port }}
  ports: [{port: {{ . }}}]
  {{- end }}
{{- else if and $port (ne $port "80") (ne $port "443") }}
- ports: [{port: {{ $port }}}]
{{- end }}
{{- end }}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $ours := dict "podSelector" (dict "matchLabels" (include "farm.selector" (list $ "") | fromYaml)) }}
{{- $redis := $.Values.redis }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "farm.metadata" (list $ "") | nindent 2 }}
spec:
  podSelector: {{ toJson $ours.podSelector }}
  policyTypes: [Ingress, Egress]
  {{- with .metricsFrom }}
  ingress:
    - from: {{ toJson . }}
      ports: [{port: 9100}]
  {{- end }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # The public internet: a second wall behind the farm's own egress guard.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 168.63.129.16/32, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
    - to: [{{ toJson $ours }}]
      ports: [{port: 6379}, {port: 8333}]
    {{- if $redis.sentinel.master }}
    # Only the sentinels know where the master is.
    - ports: [{port: {{ int $redis.sentinel.masterPort }}}]
    {{- end }}
    {{- $store := get (urlParse $.Values.store.endpoint) "host" }}
    {{- $rules := list }}
    {{- range concat (list $redis.address $store) $redis.sentinel.addresses $.Values.allowHosts | compact }}
    {{- $rules = concat $rules (include "farm.reach" . | fromYamlArray) }}
    {{- end }}
    {{- range concat $rules .extraEgress | uniq }}
    - {{ toJson . }}
    {{- end }}
{{- include "farm.admit" (list $ "server" .serverFrom 8000) }}
{{- if $redis.bundled.enabled }}
{{- $keda := include "farm.namespacePeer" $.Values.keda.namespace | fromJson }}
{{- include "farm.admit" (list $ "redis" ($.Values.keda.enabled | ternary (list $ours $keda) (list $ours)) 6379) }}
{{- end }}
{{- if $.Values.store.bundled.enabled }}
{{- include "farm.admit" (list $ "store" (list $ours) 8333) }}
{{- end }}
{{- end }}
{{- end }}
