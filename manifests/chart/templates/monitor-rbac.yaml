{{- if .Values.monitor.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-monitor") | nindent 2 }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keda-kafka-monitor
  labels:
    {{- include "keda-kafka.labels" . | nindent 4 }}
rules:
  {{- include "keda-kafka.readRules" . | nindent 2 }}
  {{- range .Values.rbac.extraRules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keda-kafka-monitor
  labels:
    {{- include "keda-kafka.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keda-kafka-monitor }
subjects: [{ kind: ServiceAccount, name: keda-kafka-monitor, namespace: {{ quote .Release.Namespace }} }]
---
# What the plugin needs to read the monitor through the API server.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-monitor-reader") | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [secrets], resourceNames: [keda-kafka-monitor], verbs: [get] }
  - { apiGroups: [""], resources: [services/proxy], resourceNames: ["keda-kafka-monitor:http"], verbs: [get] }
{{- with .Values.monitor.readers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "keda-kafka.metadata" (list $ "keda-kafka-monitor-reader") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda-kafka-monitor-reader }
subjects: {{ toJson . }}
{{- end }}
{{- end }}
