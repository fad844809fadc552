{{/* What the restricted Pod Security level asks of a pod. Takes the user's id. */}}
{{- define "farm.confinedPod" -}}
automountServiceAccountToken: false
# A Service called farm-… would otherwise add variables called FARM_….
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "farm.confinedContainer" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
{{- end }}

{{/*
A pod of the farm's image. Takes a dict: root, component, values (its part of values.yaml), and optionally
scratch (the size of /tmp), files (whether it gets /etc/farm), env, and YAML to add as pod and container.
*/}}
{{- define "farm.pod" -}}
{{- $all := .root.Values -}}
{{- $files := and .files $all.files -}}
{{- $scratch := .scratch | default "256Mi" -}}
metadata:
  labels:
    {{- merge (include "farm.labels" (list .root .component) | fromYaml) .values.podLabels | toYaml | nindent 4 }}
  annotations:
    {{- $sum := $files | empty | ternary dict (dict "checksum/files" (toJson $all.files | sha256sum)) }}
    {{- merge $sum .values.podAnnotations | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ $all.serviceAccount.name | default (include "farm.name" .root) | quote }}
  {{- include "farm.confinedPod" 10001 | nindent 2 }}
  {{- with $all.image.pullSecrets }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- range $key, $value := pick .values "nodeSelector" "tolerations" "affinity" "runtimeClassName" }}
  {{- with $value }}
  {{ $key }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  {{- .pod | nindent 2 }}
  containers:
    - name: {{ .component }}
      image: "{{ $all.image.repository }}:{{ $all.image.tag | default .root.Chart.AppVersion }}"
      imagePullPolicy: {{ $all.image.pullPolicy }}
      {{- .container | nindent 6 }}
      env:
        {{- include "farm.environment" .root | trim | nindent 8 }}
        {{- range .env }}
        - {{ toJson . }}
        {{- end }}
      {{- if and .files $all.filesSecret }}
      envFrom:
        - secretRef: {name: {{ quote $all.filesSecret }}}
      {{- end }}
      resources:
        {{- merge (deepCopy .values.resources) (dict "requests" (dict "ephemeral-storage" $scratch)) | toYaml | nindent 8 }}
      securityContext:
        {{- include "farm.confinedContainer" . | nindent 8 }}
        {{- with .values.seccompProfile }}
        seccompProfile: {{ toJson . }}
        {{- end }}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
        {{- if .values.sharedMemory }}
        - {name: shared-memory, mountPath: /dev/shm}
        {{- end }}
        {{- if $files }}
        - {name: files, mountPath: /etc/farm, readOnly: true}
        {{- end }}
        {{- if $all.redis.tls.existingSecret }}
        - {name: redis-tls, mountPath: /etc/redis-tls, readOnly: true}
        {{- end }}
  volumes:
    - {name: scratch, emptyDir: {sizeLimit: {{ $scratch }}}}
    {{- with .values.sharedMemory }}
    - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: {{ . }}}}
    {{- end }}
    {{- if $files }}
    - {name: files, configMap: {name: {{ include "farm.name" .root }}-files}}
    {{- end }}
    {{- with $all.redis.tls.existingSecret }}
    - {name: redis-tls, secret: {secretName: {{ quote . }}}}
    {{- end }}
{{- end }}

{{/* Takes the httpGet of a path that speaks of the process alone, so that an outage of Redis restarts nothing. */}}
{{- define "farm.probes" -}}
startupProbe:
  httpGet: {{ . }}
  periodSeconds: 2
  timeoutSeconds: 5
  failureThreshold: 90
readinessProbe:
  httpGet: {{ . }}
  periodSeconds: 5
  timeoutSeconds: 5
livenessProbe:
  httpGet: {{ . }}
  periodSeconds: 15
  timeoutSeconds: 10
  failureThreshold: 4
  # A stuck process would sit out the pod's whole grace period.
  terminationGracePeriodSeconds: 30
{{- end }}
