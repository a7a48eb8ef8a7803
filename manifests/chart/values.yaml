# No image is published yet: build and push your own, as docs/install.md shows.
image:
  repository: registry.invalid/keda-kafka
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# The policy, as in docs/policy.md. A change is picked up with no restart. Live rules run only for the Kafka clusters listed here;
# `kubectl keda-kafka init` writes the list for you.
policy: {}

# Secrets in this namespace that hold Kafka credentials. Each is mounted at /etc/keda-kafka/credentials/NAME, for the policy to name.
credentialSecrets: []

webhook:
  port: 8443
  # How long the API server waits before it admits without us.
  timeoutSeconds: 5
  # Left out besides kube-system and our own namespace.
  excludeNamespaces: []
  # How long a stopping replica goes on serving, until it is out of the Service.
  drain: 10s
  # A ConfigMap with a ca.crt. When set, only callers with a client certificate from that authority may ask for a review.
  clientCAConfigMap: ""
  # The common names of those callers. Needed with clientCAConfigMap.
  clientNames: []

tls:
  # self-managed: the webhook makes and rotates its own. cert-manager: a Certificate is rendered. secret: you supply one.
  source: self-managed
  # For self-managed and cert-manager.
  lifetime: 2160h
  # For cert-manager, such as { kind: ClusterIssuer, name: internal }. A self-signed Issuer is rendered when empty.
  issuerRef: {}
  # For secret: a Secret with tls.crt and tls.key for keda-kafka.NAMESPACE.svc, and the PEM of its authority.
  secretName: ""
  caBundle: ""

audit:
  enabled: true
  interval: 1m
  # Reports and Events written a second.
  writeRate: 20
  # How long the audit waits for a leader that died.
  leaseDuration: 15s

# The lag monitor, as in docs/monitor.md. It reads the policy's clusters, and feeds the measured rules.
monitor:
  enabled: false
  port: 8000
  # More than one share the work through Kafka, and need summaryTopic.
  replicas: 1
  # Renders the Secret keda-kafka-monitor with a random token. Argo CD would change it at each sync: there, set this to false and
  # supply that Secret yourself, with the key `token`.
  createToken: true
  # Who may read it with the plugin, such as { kind: Group, name: developers }. They see every group and topic.
  readers: []
  summaryTopic: ""
  # Such as http://alertmanager-operated.monitoring:9093.
  alertmanagers: []
  # More flags, such as --max-lag-age=10m.
  extraArgs: []
  # With networkPolicy.enabled and networkPolicy.egress: more egress rules, for Alertmanager and the like.
  egress: []
  resources:
    requests: { cpu: 100m, memory: 192Mi }
    limits: { cpu: "1", memory: 768Mi }

# Lets every signed-in user read the rule settings from kube-public, so that the plugin's findings match the webhook's.
publishSettings: true

# Renders the Namespace, labelled for the restricted Pod Security profile. With Helm, use --create-namespace instead.
createNamespace: false

networkPolicy:
  enabled: false
  # Where the API server's calls come from. When empty, anyone may reach the webhook's port.
  apiServerCIDRs: []
  # NetworkPolicy peers that may scrape metrics; anyone when empty.
  metricsFrom: []
  # NetworkPolicy egress rules, which must cover DNS, the API server and Kafka. Egress is not limited when empty.
  egress: []

metrics:
  port: 9090
  # These two need the Prometheus Operator.
  serviceMonitor: false
  prometheusRule: false
  # For both, so that your Prometheus selects them.
  labels: {}

rbac:
  # For scale targets of other kinds, such as { apiGroups: [argoproj.io], resources: [rollouts], verbs: [get] }.
  extraRules: []

serviceAccount:
  annotations: {}

logLevel: info
replicas: 2
resources:
  requests: { cpu: 100m, memory: 192Mi }
  limits: { cpu: "1", memory: 384Mi }
# On OpenShift, set this to null: it assigns the user itself.
runAsUser: 1000
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
extraEnv: []
