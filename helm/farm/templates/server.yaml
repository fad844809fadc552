{{- define "farm.serverContainer" -}}
args: [serve, --host, 0.0.0.0, --port, "8000", --metrics-port, "9100"]
ports:
  - {name: http, containerPort: 8000}
  - {name: metrics, containerPort: 9100}
# With Redis down the server stays in the Service, to say so and to serve finished batches.
{{ include "farm.probes" "{path: /livez, port: http}" }}
lifecycle:
  # Requests keep coming until every proxy has heard that the pod is going.
  preStop: {exec: {command: [sleep, "5"]}}
{{- end }}

{{- define "farm.serverPod" -}}
terminationGracePeriodSeconds: 45
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "farm.selector" (list . "server") | nindent 8 }}
{{- end }}

{{- $server := list . "server" }}
{{- $env := list }}
{{- if .Values.ingress.enabled }}
{{- $env = append $env (dict "name" "FORWARDED_ALLOW_IPS" "value" (join "," .Values.ingress.trustedProxies)) }}
{{- end }}
{{- if hasKey .Values.files "hooks.yaml" }}
{{- $env = append $env (dict "name" "FARM_HOOKS" "value" "/etc/farm/hooks.yaml") }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "farm.metadata" $server | nindent 2 }}
spec:
  replicas: {{ int .Values.server.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0}
  selector:
    matchLabels: {{- include "farm.selector" $server | nindent 6 }}
  template:
    {{- include "farm.pod" (dict "root" . "component" "server" "values" .Values.server "files" true "env" $env
      "pod" (include "farm.serverPod" .) "container" (include "farm.serverContainer" .)) | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- include "farm.metadata" $server | nindent 2 }}
spec:
  selector: {{- include "farm.selector" $server | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
    - {name: metrics, port: 9100, targetPort: metrics}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "farm.metadata" $server | nindent 2 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "farm.selector" $server | nindent 6 }}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "farm.metadata" $server | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "farm.name" $ }}-server, port: {name: http}}
{{- end }}
{{- end }}
