apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: keda-kafka
  labels:
    {{- include "keda-kafka.labels" . | nindent 4 }}
  {{- if eq .Values.tls.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/keda-kafka
  {{- end }}
webhooks:
  - name: validate.keda-kafka.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    clientConfig:
      service: { name: keda-kafka, namespace: {{ quote .Release.Namespace }}, port: {{ .Values.webhook.port }}, path: /validate }
      {{- if eq .Values.tls.source "secret" }}
      caBundle: {{ required "tls.source secret needs tls.caBundle." .Values.tls.caBundle | b64enc }}
      {{- end }}
    rules:
      - apiGroups: [keda.sh]
        apiVersions: [v1alpha1]
        resources: [scaledobjects, scaledjobs]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ concat (list "kube-system" .Release.Namespace) .Values.webhook.excludeNamespaces | uniq | toJson }}
    matchConditions:
      - name: has-kafka-trigger
        expression: >-
          has(object.spec) && has(object.spec.triggers) &&
          object.spec.triggers.exists(t, has(t.type) && t.type in ['kafka', 'apache-kafka'])
