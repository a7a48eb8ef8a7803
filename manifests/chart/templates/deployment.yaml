{{- $selfManaged := eq .Values.tls.source "self-managed" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      {{- include "keda-kafka.webhookSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "keda-kafka.webhookSelector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: keda-kafka
      terminationGracePeriodSeconds: 60
      {{- include "keda-kafka.podSettings" . | nindent 6 }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "keda-kafka.webhookSelector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: webhook
          image: {{ include "keda-kafka.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --listen=:{{ .Values.webhook.port }}
            - --metrics-listen=:{{ .Values.metrics.port }}
            - --policy=/etc/keda-kafka/policy/policy.yaml
            - --off-switch=keda-kafka-off
            - --drain={{ .Values.webhook.drain }}
            - --log-level={{ .Values.logLevel }}
            {{- if $selfManaged }}
            - --tls-secret=keda-kafka-tls
            - --tls-host=keda-kafka.{{ .Release.Namespace }}.svc
            - --tls-lifetime={{ .Values.tls.lifetime }}
            - --webhook-configuration=keda-kafka
            {{- else }}
            - --tls-cert=/etc/keda-kafka/tls/tls.crt
            - --tls-key=/etc/keda-kafka/tls/tls.key
            {{- end }}
            {{- if .Values.webhook.clientCAConfigMap }}
            - --client-ca=/etc/keda-kafka/client-ca/ca.crt
            {{- range .Values.webhook.clientNames | default nil | required "webhook.clientCAConfigMap needs webhook.clientNames." }}
            - {{ printf "--client-name=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- if include "keda-kafka.networkLimitsCallers" . }}
            - --network-limits-callers
            {{- end }}
            {{- if .Values.audit.enabled }}
            - --audit-interval={{ .Values.audit.interval }}
            - --audit-write-rate={{ .Values.audit.writeRate }}
            - --lease=keda-kafka
            - --lease-duration={{ .Values.audit.leaseDuration }}
            {{- end }}
            {{- if .Values.monitor.enabled }}
            - --monitor=http://keda-kafka-monitor.{{ .Release.Namespace }}.svc:{{ .Values.monitor.port }}
            - --monitor-token-file=/etc/keda-kafka/monitor/token
            {{- end }}
            {{- if .Values.publishSettings }}
            - --publish-settings
            {{- end }}
          {{- with .Values.extraEnv }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - { name: webhook, containerPort: {{ .Values.webhook.port }} }
            - { name: metrics, containerPort: {{ .Values.metrics.port }} }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "keda-kafka.containerSecurityContext" . | nindent 12 }}
          volumeMounts:
            {{- include "keda-kafka.configMounts" . | nindent 12 }}
            {{- if .Values.monitor.enabled }}
            - { name: monitor-token, mountPath: /etc/keda-kafka/monitor, readOnly: true }
            {{- end }}
            {{- if not $selfManaged }}
            - { name: tls, mountPath: /etc/keda-kafka/tls, readOnly: true }
            {{- end }}
            {{- if .Values.webhook.clientCAConfigMap }}
            - { name: client-ca, mountPath: /etc/keda-kafka/client-ca, readOnly: true }
            {{- end }}
      volumes:
        {{- include "keda-kafka.configVolumes" . | nindent 8 }}
        {{- if .Values.monitor.enabled }}
        - { name: monitor-token, secret: { secretName: keda-kafka-monitor, optional: true } }
        {{- end }}
        {{- if eq .Values.tls.source "cert-manager" }}
        - { name: tls, secret: { secretName: keda-kafka-issued-tls } }
        {{- else if eq .Values.tls.source "secret" }}
        - { name: tls, secret: { secretName: {{ required "tls.source secret needs tls.secretName." .Values.tls.secretName | quote }} } }
        {{- end }}
        {{- with .Values.webhook.clientCAConfigMap }}
        - { name: client-ca, configMap: { name: {{ quote . }} } }
        {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka") | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "keda-kafka.webhookSelector" . | nindent 6 }}
