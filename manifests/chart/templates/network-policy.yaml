{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "keda-kafka.webhookSelector" . | nindent 6 }}
  policyTypes: [Ingress{{ if .Values.networkPolicy.egress }}, Egress{{ end }}]
  ingress:
    - ports: [{ port: {{ .Values.webhook.port }} }]
      {{- with .Values.networkPolicy.apiServerCIDRs }}
      from:
        {{- range . }}
        - ipBlock: { cidr: {{ quote . }} }
        {{- end }}
      {{- end }}
    - ports: [{ port: {{ .Values.metrics.port }} }]
      {{- with .Values.networkPolicy.metricsFrom }}
      from: {{ toJson . }}
      {{- end }}
  {{- with .Values.networkPolicy.egress }}
  {{- $toMonitor := dict "to" (list (dict "podSelector" (dict "matchLabels" (include "keda-kafka.monitorSelector" $ | fromYaml)))) }}
  egress: {{ ternary (append . $toMonitor) . $.Values.monitor.enabled | toJson }}
  {{- end }}
{{- end }}
