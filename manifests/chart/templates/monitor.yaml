{{- if .Values.monitor.enabled }}
{{- $monitor := .Values.monitor }}
{{- $shared := gt (int $monitor.replicas) 1 }}
{{- if not .Values.policy.clusters }}{{ fail "monitor.enabled needs a Kafka in policy.clusters." }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-monitor") | nindent 2 }}
spec:
  replicas: {{ $monitor.replicas }}
  {{- if not $shared }}
  # Two that do not share the work would each send every alert.
  strategy: { type: RollingUpdate, rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } }
  {{- end }}
  selector:
    matchLabels:
      {{- include "keda-kafka.monitorSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "keda-kafka.monitorSelector" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: keda-kafka-monitor
      {{- include "keda-kafka.podSettings" . | nindent 6 }}
      containers:
        - name: monitor
          image: {{ include "keda-kafka.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [node, /app/dist/keda-kafka-monitor.js]
          args:
            - --listen=:{{ $monitor.port }}
            - --token-file=/etc/keda-kafka/monitor/token
            - --policy=/etc/keda-kafka/policy/policy.yaml
            - --log-level={{ .Values.logLevel }}
            {{- if or $shared $monitor.summaryTopic }}
            - {{ required "More than one monitor replica needs monitor.summaryTopic." $monitor.summaryTopic | printf "--summary-topic=%s" | quote }}
            {{- end }}
            {{- if $shared }}
            - {{ printf "--replica-group=%s" $monitor.summaryTopic | quote }}
            {{- end }}
            {{- range $monitor.alertmanagers }}
            - {{ printf "--alertmanager=%s" . | quote }}
            {{- end }}
            {{- range $monitor.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env: {{ toJson .Values.extraEnv }}
          ports:
            - { name: http, containerPort: {{ $monitor.port }} }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          resources: {{ toJson $monitor.resources }}
          securityContext:
            {{- include "keda-kafka.containerSecurityContext" . | nindent 12 }}
          volumeMounts:
            {{- include "keda-kafka.configMounts" . | nindent 12 }}
            - { name: monitor-token, mountPath: /etc/keda-kafka/monitor, readOnly: true }
      volumes:
        {{- include "keda-kafka.configVolumes" . | nindent 8 }}
        - { name: monitor-token, secret: { secretName: keda-kafka-monitor } }
---
apiVersion: v1
kind: Service
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-monitor") | nindent 2 }}
    app.kubernetes.io/component: monitor
spec:
  selector:
    {{- include "keda-kafka.monitorSelector" . | nindent 4 }}
  ports:
    - { name: http, port: {{ $monitor.port }}, targetPort: http }
{{- if $monitor.createToken }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-monitor") | nindent 2 }}
data:
  token: {{ lookup "v1" "Secret" .Release.Namespace "keda-kafka-monitor" | dig "data" "token" (randAlphaNum 40 | b64enc) }}
{{- end }}
{{- if and .Values.networkPolicy.enabled .Values.networkPolicy.egress }}
---
# Ingress is left to the token: the API server's proxy may call from any address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "keda-kafka.metadata" (list . "keda-kafka-monitor") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "keda-kafka.monitorSelector" . | nindent 6 }}
  policyTypes: [Egress]
  egress: {{ concat .Values.networkPolicy.egress $monitor.egress | toJson }}
{{- end }}
{{- end }}
