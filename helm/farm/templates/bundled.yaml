{{/* One pod with a volume. Takes a dict: root, name ("redis" or "store"), user, port, secretKeys, container. */}}
{{- define "farm.bundled" }}
{{- $it := list .root .name }}
{{- $values := get .root.Values .name }}
{{- $name := printf "%s-%s" (include "farm.name" .root) .name }}
{{- if not $values.existingSecret }}
{{- /* An upgrade keeps what the install generated. */}}
{{- $kept := (lookup "v1" "Secret" .root.Release.Namespace $name).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "farm.metadata" $it | nindent 2 }}
data:
  {{- range .secretKeys }}
  {{ quote . }}: {{ get $kept . | default (randAlphaNum 40 | b64enc) }}
  {{- end }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- include "farm.metadata" $it | nindent 2 }}
spec:
  selector: {{- include "farm.selector" $it | nindent 4 }}
  ports:
    - {name: {{ .name }}, port: {{ .port }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "farm.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "farm.selector" $it | nindent 6 }}
  template:
    metadata:
      labels: {{- include "farm.selector" $it | nindent 8 }}
    spec:
      {{- include "farm.confinedPod" .user | nindent 6 }}
      containers:
        - name: {{ .name }}
          image: {{ quote $values.bundled.image }}
          {{- .container | nindent 10 }}
          ports:
            - {name: {{ .name }}, containerPort: {{ .port }}}
          resources: {{ toJson $values.bundled.resources }}
          securityContext: {{- include "farm.confinedContainer" . | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: scratch, emptyDir: {sizeLimit: 256Mi}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $values.bundled.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $values.bundled.size }}}
{{- end }}

{{- define "farm.redisContainer" -}}
command: [redis-server]
args:
  - --bind 0.0.0.0
  - --port 6379
  - --dir /data
  - --appendonly yes
  - --maxmemory {{ .Values.redis.bundled.maxMemory }}
  - --maxmemory-policy noeviction
  - --requirepass
  - $(REDISCLI_AUTH)
env:
  {{- include "farm.fromSecret" (list "REDISCLI_AUTH" (include "farm.secret" (list . "redis")) .Values.redis.passwordKey) | nindent 2 }}
readinessProbe:
  exec: {command: [redis-cli, -e, -p, "6379", ping]}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{- define "farm.storeContainer" -}}
command: [weed, -logtostderr=true]
args:
  - server
  - -dir=/data
  # Only the S3 port checks keys, so the others stay on the pod's loopback.
  - -ip=127.0.0.1
  - -master.port=9333
  - -volume.port=8080
  - -filer.port=8888
  - -s3
  - -s3.port=8333
  - -s3.ip.bind=0.0.0.0
  - -s3.port.iceberg=0
  - -master.telemetry=false
  - -master.volumeSizeLimitMB=256
  - -volume.max=0
  - -volume.preStopSeconds=0
env: {{- include "farm.storeKeys" . | trim | nindent 2 }}
# Makes the bucket, and passes once it can be written to. For 15 s after a start, SeaweedFS grants at most one write.
startupProbe:
  exec:
    command:
      - sh
      - -c
      - |
        get() { wget -q -O /dev/null "http://127.0.0.1:$1"; }
        get 8333/healthz || exit 1
        get 8888/buckets/farm/ || echo s3.bucket.create -name farm | weed shell -master=127.0.0.1:9333
        get 8888/buckets/farm/ && get '9333/dir/assign?collection=farm' && get '9333/dir/assign?collection=farm' || exit 1
  periodSeconds: 3
  timeoutSeconds: 20
  failureThreshold: 100
readinessProbe:
  httpGet: {path: /healthz, port: store}
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}

{{- if .Values.redis.bundled.enabled }}
{{- include "farm.bundled" (dict "root" . "name" "redis" "user" 999 "port" 6379
  "secretKeys" (list .Values.redis.passwordKey) "container" (include "farm.redisContainer" .)) }}
{{- end }}
{{- if .Values.store.bundled.enabled }}
{{- include "farm.bundled" (dict "root" . "name" "store" "user" 1000 "port" 8333
  "secretKeys" (list "AWS_ACCESS_KEY_ID" "AWS_SECRET_ACCESS_KEY") "container" (include "farm.storeContainer" .)) }}
{{- end }}
