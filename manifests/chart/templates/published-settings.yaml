{{- if .Values.publishSettings }}
# The webhook fills this in.
apiVersion: v1
kind: ConfigMap
metadata:
  name: keda-kafka-settings
  namespace: kube-public
  labels:
    {{- include "keda-kafka.labels" . | nindent 4 }}
  {{- if .Values.monitor.enabled }}
  # Tells the plugin where the monitor is.
  annotations:
    keda-kafka/monitor-namespace: {{ .Release.Namespace | quote }}
  {{- end }}
{{- $reader := dict "kind" "Group" "apiGroup" "rbac.authorization.k8s.io" "name" "system:authenticated" }}
{{- $writer := dict "kind" "ServiceAccount" "name" "keda-kafka" "namespace" .Release.Namespace }}
{{- range list (list "reader" $reader "get") (list "writer" $writer "create, patch") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keda-kafka-settings-{{ first . }}
  namespace: kube-public
  labels:
    {{- include "keda-kafka.labels" $ | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [configmaps], resourceNames: [keda-kafka-settings], verbs: [{{ last . }}] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keda-kafka-settings-{{ first . }}
  namespace: kube-public
  labels:
    {{- include "keda-kafka.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda-kafka-settings-{{ first . }} }
subjects: [{{ index . 1 | toJson }}]
{{- end }}
{{- end }}
