{{/* Takes a dict: root, name, component, when (schedule and timeZone), args, and optionally files and env. */}}
{{- define "farm.cronJob" }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "farm.metadata" (list .root .name) | nindent 2 }}
spec:
  {{- pick .when "schedule" "timeZone" | toYaml | nindent 2 }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 6
      # 1 is a page that failed or changed and 2 is bad input. Another try would mend neither.
      podFailurePolicy:
        rules:
          - action: FailJob
            onExitCodes: {operator: In, values: [1, 2]}
      template:
        {{- include "farm.pod" (merge (dict "values" .root.Values.cronJobs "pod" "restartPolicy: Never"
          "container" (printf "args: %s" (toJson .args))) .) | nindent 8 }}
{{- end }}

{{- if .Values.prune.enabled }}
{{- include "farm.cronJob" (dict "root" . "name" "prune" "component" "prune" "when" .Values.prune "args" (list "prune")) }}
{{- end }}

{{- /* The Job's name is the idempotency key, so a pod that is replaced waits for the same batch. */}}
{{- $job := dict "name" "JOB_NAME" "valueFrom" (dict "fieldRef" (dict "fieldPath" "metadata.labels['batch.kubernetes.io/job-name']")) }}
{{- range $name, $it := .Values.schedules }}
{{- if not (hasKey $.Values.files $it.suite) }}
{{- fail (printf "schedules.%s.suite: there is no %s in `files`" $name $it.suite) }}
{{- end }}
{{- $args := concat (list "submit" (printf "/etc/farm/%s" $it.suite) "--wait" "--idempotency-key" "$(JOB_NAME)") ($it.args | default list) }}
{{- include "farm.cronJob" (dict "root" $ "name" (printf "run-%s" $name) "component" "schedule" "when" $it "args" $args "files" true "env" (list $job)) }}
{{- end }}
