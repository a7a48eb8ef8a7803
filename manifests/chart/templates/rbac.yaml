{{- $selfManaged := eq .Values.tls.source "self-managed" }}
{{- $subjects := list (dict "kind" "ServiceAccount" "name" "keda-kafka" "namespace" .Release.Namespace) | toJson }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keda-kafka
  labels:
    {{- include "keda-kafka.labels" . | nindent 4 }}
rules:
  # What the rules read.
  {{- include "keda-kafka.readRules" . | nindent 2 }}
  {{- if include "keda-kafka.usesTriggerCredentials" . }}
  {{- if not (or .Values.webhook.clientCAConfigMap (include "keda-kafka.networkLimitsCallers" .)) }}
  {{- fail "`credentials: trigger` needs callers limited to the API server: set networkPolicy.enabled and networkPolicy.apiServerCIDRs, or webhook.clientCAConfigMap." }}
  {{- end }}
  - { apiGroups: [""], resources: [secrets], verbs: [get] }
  {{- end }}
  # KEDA's health.
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1beta1.external.metrics.k8s.io], verbs: [get] }
  - { apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [keda-admission], verbs: [get] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list] }
  {{- if $selfManaged }}
  # Our own caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [keda-kafka]
    verbs: [get, list, watch, patch]
  {{- end }}
  {{- if .Values.audit.enabled }}
  # What the audit writes.
  - { apiGroups: [openreports.io], resources: [reports], verbs: [list, watch, create, patch, delete] }
  - { apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
  {{- end }}
  {{- range .Values.rbac.extraRules }}
  - {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keda-kafka
  labels:
    {{- include "keda-kafka.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keda-kafka }
subjects: {{ $subjects }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
rules:
  - { apiGroups: [""], resources: [configmaps], resourceNames: [keda-kafka-off], verbs: [list, watch] }
  {{- if $selfManaged }}
  - { apiGroups: [""], resources: [secrets], resourceNames: [keda-kafka-tls], verbs: [get, list, watch, create, update, patch] }
  {{- end }}
  {{- if .Values.audit.enabled }}
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [keda-kafka], verbs: [get, create, update, patch] }
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda-kafka }
subjects: {{ $subjects }}
