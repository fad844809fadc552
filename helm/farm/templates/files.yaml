{{- with .Values.files }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "farm.metadata" (list $ "files") | nindent 2 }}
data: {{- toYaml . | nindent 2 }}
{{- end }}
