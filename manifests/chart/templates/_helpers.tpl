{{/* A cluster has one installation, so names are fixed: the commands in the docs work as written. */}}

{{- define "keda-kafka.labels" -}}
app.kubernetes.io/name: keda-kafka
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "keda-kafka.webhookSelector" -}}
app.kubernetes.io/name: keda-kafka
app.kubernetes.io/component: webhook
{{- end }}

{{/* The metadata of a namespaced object. Takes (list $ NAME). */}}
{{- define "keda-kafka.metadata" -}}
name: {{ index . 1 }}
namespace: {{ (first .).Release.Namespace }}
labels:
  {{- include "keda-kafka.labels" (first .) | nindent 2 }}
{{- end }}

{{- define "keda-kafka.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "keda-kafka.podSecurityContext" -}}
runAsNonRoot: true
{{- with .Values.runAsUser }}
runAsUser: {{ int . }}
{{- end }}
seccompProfile: { type: RuntimeDefault }
{{- end }}

{{- define "keda-kafka.podSettings" -}}
enableServiceLinks: false
securityContext:
  {{- include "keda-kafka.podSecurityContext" . | nindent 2 }}
{{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end }}

{{- define "keda-kafka.containerSecurityContext" -}}
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: { drop: [ALL] }
{{- end }}

{{- define "keda-kafka.configMounts" -}}
- { name: policy, mountPath: /etc/keda-kafka/policy, readOnly: true }
{{- range $index, $name := .Values.credentialSecrets }}
- { name: credentials-{{ $index }}, mountPath: /etc/keda-kafka/credentials/{{ $name }}, readOnly: true }
{{- end }}
{{- end }}

{{- define "keda-kafka.configVolumes" -}}
- { name: policy, configMap: { name: keda-kafka-policy } }
{{- range $index, $name := .Values.credentialSecrets }}
{{- /* Optional: without its credentials a cluster goes unread, but manifest rules still apply. */}}
- { name: credentials-{{ $index }}, secret: { secretName: {{ quote $name }}, optional: true } }
{{- end }}
{{- end }}

{{/* Not empty when a cluster of the policy is read with each trigger's own credentials. */}}
{{- define "keda-kafka.usesTriggerCredentials" -}}
{{- range .Values.policy.clusters }}{{ if eq (toString .credentials) "trigger" }}true{{ end }}{{ end }}
{{- end }}

{{- define "keda-kafka.networkLimitsCallers" -}}
{{- if and .Values.networkPolicy.enabled .Values.networkPolicy.apiServerCIDRs }}true{{ end }}
{{- end }}

{{/* What it takes to resolve a trigger, short of Secrets. */}}
{{- define "keda-kafka.readRules" -}}
- apiGroups: [keda.sh]
  resources: [scaledobjects, scaledjobs, triggerauthentications, clustertriggerauthentications]
  verbs: [get, list, watch]
- { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch] }
- { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch] }
- { apiGroups: [kafka.strimzi.io], resources: [kafkatopics], verbs: [list, watch] }
- { apiGroups: [""], resources: [configmaps], verbs: [get] }
{{- end }}

{{- define "keda-kafka.monitorSelector" -}}
app.kubernetes.io/name: keda-kafka
app.kubernetes.io/component: monitor
{{- end }}
