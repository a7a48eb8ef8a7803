# Rendered from manifests/chart by `npx tsx scripts/render-install.ts`. Set the image before you apply it: see docs/install.md.
---
# Source: keda-kafka/templates/namespace.yaml
apiVersion: v1
kind: Namespace
metadata:
  name: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# Source: keda-kafka/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keda-kafka
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: keda-kafka
      app.kubernetes.io/component: webhook
---
# Source: keda-kafka/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: keda-kafka
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
---
# Source: keda-kafka/templates/certificate.yaml
# The webhook fills this in. With no data here, applying the chart again leaves the certificate alone.
apiVersion: v1
kind: Secret
metadata:
  name: keda-kafka-tls
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
---
# Source: keda-kafka/templates/policy.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: keda-kafka-policy
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
data:
  policy.yaml: |
    apiVersion: keda-kafka/v1
    kind: Policy
---
# Source: keda-kafka/templates/published-settings.yaml
# The webhook fills this in.
apiVersion: v1
kind: ConfigMap
metadata:
  name: keda-kafka-settings
  namespace: kube-public
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
---
# Source: keda-kafka/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
rules:
  # What the rules read.
  - apiGroups: [keda.sh]
    resources: [scaledobjects, scaledjobs, triggerauthentications, clustertriggerauthentications]
    verbs: [get, list, watch]
  - { apiGroups: [apps], resources: [deployments, statefulsets], verbs: [get, list, watch] }
  - { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, watch] }
  - { apiGroups: [kafka.strimzi.io], resources: [kafkatopics], verbs: [list, watch] }
  - { apiGroups: [""], resources: [configmaps], verbs: [get] }
  # KEDA's health.
  - { apiGroups: [apiregistration.k8s.io], resources: [apiservices], resourceNames: [v1beta1.external.metrics.k8s.io], verbs: [get] }
  - { apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [keda-admission], verbs: [get] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list] }
  # Our own caBundle.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [keda-kafka]
    verbs: [get, list, watch, patch]
  # What the audit writes.
  - { apiGroups: [openreports.io], resources: [reports], verbs: [list, watch, create, patch, delete] }
  - { apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [events], verbs: [create] }
---
# Source: keda-kafka/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: keda-kafka }
subjects: [{"kind":"ServiceAccount","name":"keda-kafka","namespace":"keda-kafka"}]
---
# Source: keda-kafka/templates/published-settings.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keda-kafka-settings-reader
  namespace: kube-public
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
rules:
  - { apiGroups: [""], resources: [configmaps], resourceNames: [keda-kafka-settings], verbs: [get] }
---
# Source: keda-kafka/templates/published-settings.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keda-kafka-settings-writer
  namespace: kube-public
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
rules:
  - { apiGroups: [""], resources: [configmaps], resourceNames: [keda-kafka-settings], verbs: [create, patch] }
---
# Source: keda-kafka/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: keda-kafka
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
rules:
  - { apiGroups: [""], resources: [configmaps], resourceNames: [keda-kafka-off], verbs: [list, watch] }
  - { apiGroups: [""], resources: [secrets], resourceNames: [keda-kafka-tls], verbs: [get, list, watch, create, update, patch] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [keda-kafka], verbs: [get, create, update, patch] }
---
# Source: keda-kafka/templates/published-settings.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keda-kafka-settings-reader
  namespace: kube-public
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda-kafka-settings-reader }
subjects: [{"apiGroup":"rbac.authorization.k8s.io","kind":"Group","name":"system:authenticated"}]
---
# Source: keda-kafka/templates/published-settings.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keda-kafka-settings-writer
  namespace: kube-public
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda-kafka-settings-writer }
subjects: [{"kind":"ServiceAccount","name":"keda-kafka","namespace":"keda-kafka"}]
---
# Source: keda-kafka/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: keda-kafka
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: keda-kafka }
subjects: [{"kind":"ServiceAccount","name":"keda-kafka","namespace":"keda-kafka"}]
---
# Source: keda-kafka/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: keda-kafka
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/component: webhook
  ports:
    - { name: webhook, port: 8443, targetPort: webhook }
    - { name: metrics, port: 9090, targetPort: metrics }
---
# Source: keda-kafka/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keda-kafka
  namespace: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels:
      app.kubernetes.io/name: keda-kafka
      app.kubernetes.io/component: webhook
  template:
    metadata:
      labels:
        app.kubernetes.io/component: webhook
        app.kubernetes.io/name: keda-kafka
    spec:
      serviceAccountName: keda-kafka
      terminationGracePeriodSeconds: 60
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: keda-kafka
              app.kubernetes.io/component: webhook
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: keda-kafka
              app.kubernetes.io/component: webhook
      containers:
        - name: webhook
          image: "registry.invalid/keda-kafka:0.1.0"
          imagePullPolicy: IfNotPresent
          args:
            - --listen=:8443
            - --metrics-listen=:9090
            - --policy=/etc/keda-kafka/policy/policy.yaml
            - --off-switch=keda-kafka-off
            - --drain=10s
            - --log-level=info
            - --tls-secret=keda-kafka-tls
            - --tls-host=keda-kafka.keda-kafka.svc
            - --tls-lifetime=2160h
            - --webhook-configuration=keda-kafka
            - --audit-interval=1m
            - --audit-write-rate=20
            - --lease=keda-kafka
            - --lease-duration=15s
            - --publish-settings
          ports:
            - { name: webhook, containerPort: 8443 }
            - { name: metrics, containerPort: 9090 }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            limits:
              cpu: "1"
              memory: 384Mi
            requests:
              cpu: 100m
              memory: 192Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: policy, mountPath: /etc/keda-kafka/policy, readOnly: true }
      volumes:
        - { name: policy, configMap: { name: keda-kafka-policy } }
---
# Source: keda-kafka/templates/webhook-configuration.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: keda-kafka
  labels:
    app.kubernetes.io/name: keda-kafka
    app.kubernetes.io/version: "0.1.0"
webhooks:
  - name: validate.keda-kafka.internal
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 5
    clientConfig:
      service: { name: keda-kafka, namespace: "keda-kafka", port: 8443, path: /validate }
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
          values: ["kube-system","keda-kafka"]
    matchConditions:
      - name: has-kafka-trigger
        expression: >-
          has(object.spec) && has(object.spec.triggers) &&
          object.spec.triggers.exists(t, has(t.type) && t.type in ['kafka', 'apache-kafka'])
