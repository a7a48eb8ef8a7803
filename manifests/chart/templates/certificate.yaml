{{- if eq .Values.tls.source "self-managed" }}
# The webhook fills this in. With no data here, applying the chart again leaves the certificate alone.
apiVersion: v1
kind: Secret
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-tls") | nindent 2 }}
{{- else if eq .Values.tls.source "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
spec:
  secretName: keda-kafka-issued-tls
  dnsNames: [keda-kafka.{{ .Release.Namespace }}.svc]
  duration: {{ .Values.tls.lifetime }}
  issuerRef: {{ .Values.tls.issuerRef | default (dict "kind" "Issuer" "name" "keda-kafka") | toJson }}
{{- if not .Values.tls.issuerRef }}
---
# A lasting authority, so that the caBundle still holds while a renewed certificate makes its way to the pods.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
spec:
  ca: { secretName: keda-kafka-ca }
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: keda-kafka
  secretName: keda-kafka-ca
  duration: 87600h
  privateKey: { rotationPolicy: Never }
  issuerRef: { kind: Issuer, name: keda-kafka-self-signed }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
{{- end }}
{{- end }}
