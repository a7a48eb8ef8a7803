{{- $labels := merge (include "keda-kafka.labels" . | fromYaml) .Values.metrics.labels | toJson }}
{{- if .Values.metrics.serviceMonitor }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: keda-kafka
  namespace: {{ .Release.Namespace }}
  labels: {{ $labels }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: keda-kafka
  endpoints:
    # A finding's namespace is that of its object, not ours.
    - { port: metrics, honorLabels: true }
    {{- if .Values.monitor.enabled }}
    - port: http
      authorization:
        credentials: { name: keda-kafka-monitor, key: token }
    {{- end }}
{{- end }}
{{- if .Values.metrics.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: keda-kafka
  namespace: {{ .Release.Namespace }}
  labels: {{ $labels }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
