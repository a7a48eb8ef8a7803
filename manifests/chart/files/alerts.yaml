groups:
  - name: keda-kafka
    rules:
      - alert: KedaKafkaDown
        expr: absent(keda_kafka_ready == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No keda-kafka replica is ready, so objects are admitted unchecked.
      - alert: KedaKafkaFailingOpen
        # The API server's own count. Its series begins at the first failure, which increase() alone would miss.
        expr: >-
          sum(increase(apiserver_admission_webhook_fail_open_count{name="validate.keda-kafka.internal"}[15m])) > 0
          or sum(apiserver_admission_webhook_fail_open_count{name="validate.keda-kafka.internal"}
          unless apiserver_admission_webhook_fail_open_count offset 15m) > 0
        labels: { severity: warning }
        annotations:
          summary: The API server could not reach keda-kafka, and admitted objects unchecked.
      - alert: KedaKafkaFaults
        expr: sum(increase(keda_kafka_admissions_total{verdict="fault"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: keda-kafka failed on some objects, and admitted them unchecked. Its log has the cause.
      - alert: KedaKafkaSwitchedOff
        expr: max(keda_kafka_switched_off) == 1
        labels: { severity: warning }
        annotations:
          summary: The emergency switch is on. Delete the ConfigMap keda-kafka-off to check objects again.
      - alert: KedaKafkaPolicyRefused
        expr: max(keda_kafka_policy_refused) == 1
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: The changed policy is invalid. The last good one is in force, but a new replica will not start.
      - alert: KedaKafkaClusterUnread
        # A cluster that refuses one topic or group has still been read.
        expr: >-
          sum by (kafka_cluster) (rate(keda_kafka_kafka_reads_total{outcome!~"ok|.* ACL"}[10m])) > 0
          unless sum by (kafka_cluster) (rate(keda_kafka_kafka_reads_total{outcome=~"ok|.* ACL"}[10m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Kafka cluster {{ $labels.kafka_cluster }} cannot be read, so live rules do not run for it.
      - alert: KedaKafkaWatchBroken
        expr: max by (kind) (keda_kafka_watch_broken) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: keda-kafka cannot watch {{ $labels.kind }} objects, so the rules that read them do not run.
      - alert: KedaKafkaAuditStalled
        expr: >-
          time() - max(keda_kafka_audit_completed_timestamp_seconds) > 600 + 3 * max(keda_kafka_audit_interval_seconds)
          unless max(keda_kafka_switched_off) == 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: No replica has completed an audit lately, so Reports are out of date.
      - alert: KedaKafkaCertificateExpiring
        expr: min(keda_kafka_certificate_expiry_timestamp_seconds) - time() < 7 * 86400
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The webhook's certificate expires within a week.
  - name: keda-health
    rules:
      - alert: KedaOperatorDown
        expr: max(keda_kafka_keda_healthy{component="operator"}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: KEDA's operator has no ready replica, so nothing scales.
      - alert: KedaMetricsApiDown
        expr: max(keda_kafka_keda_healthy{component="metrics-api"}) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The external metrics API is down, so no HPA can read Kafka's lag.
      - alert: KedaAdmissionWebhookDown
        expr: max(keda_kafka_keda_healthy{component="admission-webhook"}) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: KEDA's admission webhook has no endpoint. Scaling goes on, but KEDA's own checks do not run.
      - alert: KedaKafkaMonitorBlind
        expr: max by (kafka_cluster) (keda_kafka_monitor_up) == 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The monitor cannot read this Kafka, so its lag figures are old and no consumer alert can open.
