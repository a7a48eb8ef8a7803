apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-policy") | nindent 2 }}
data:
  policy.yaml: |
    {{- merge (dict "apiVersion" "keda-kafka/v1" "kind" "Policy") .Values.policy | toYaml | nindent 4 }}
