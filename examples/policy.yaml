# yaml-language-server: $schema=../docs/schemas/policy.json
apiVersion: keda-kafka/v1
kind: Policy
mode: enforce
rules:
  slo-missing: warning
  scale-to-zero-cooldown: { minimum: 2m }
overrides:
  - { namespaces: ["dev-*"], mode: warn }
forbidExemptions: [min-over-partitions]
warnOnly: { users: ["system:serviceaccount:velero:velero"] }
clusters:
  - name: main
    bootstrapServers: [kafka-bootstrap.kafka:9092]
    namespaces: [orders, "team-*"]
