apiVersion: v1
kind: Service
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
    app.kubernetes.io/component: webhook
spec:
  selector:
    {{- include "keda-kafka.webhookSelector" . | nindent 4 }}
  ports:
    - { name: webhook, port: {{ .Values.webhook.port }}, targetPort: webhook }
    - { name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics }
