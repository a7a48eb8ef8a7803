rule_files: [../../manifests/chart/files/alerts.yaml]
tests:
  - name: a healthy installation fires nothing
    interval: 1m
    input_series:
      - { series: keda_kafka_ready, values: 1x60 }
      - { series: 'apiserver_admission_webhook_fail_open_count{name="another.webhook"}', values: 0+1x60 }
      - { series: 'keda_kafka_admissions_total{verdict="fault"}', values: 3x60 }
      - { series: keda_kafka_switched_off, values: 0x60 }
      - { series: keda_kafka_policy_refused, values: 0x60 }
      - { series: 'keda_kafka_kafka_reads_total{kafka_cluster="flaky",outcome="ok"}', values: 0+1x60 }
      - { series: 'keda_kafka_kafka_reads_total{kafka_cluster="flaky",outcome="TCP"}', values: 0+1x60 }
      - { series: 'keda_kafka_kafka_reads_total{kafka_cluster="strict",outcome="topic ACL"}', values: 0+1x60 }
      - { series: 'keda_kafka_watch_broken{kind="Deployment"}', values: 0x60 }
      - { series: 'keda_kafka_audit_completed_timestamp_seconds{pod="leader"}', values: 0+60x60 }
      - { series: 'keda_kafka_audit_completed_timestamp_seconds{pod="follower"}', values: 0x60 }
      - { series: keda_kafka_audit_interval_seconds, values: 60x60 }
      - { series: keda_kafka_certificate_expiry_timestamp_seconds, values: 2592000x60 }
      - { series: 'keda_kafka_keda_healthy{component="operator"}', values: 1x60 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 50m, exp_samples: [] }

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - { series: keda_kafka_ready, values: 0x60 }
      # It appears with its first failure, and never rises again.
      - { series: 'apiserver_admission_webhook_fail_open_count{name="validate.keda-kafka.internal"}', values: _x45 1x15 }
      - { series: 'keda_kafka_admissions_total{verdict="fault"}', values: 0x45 1x15 }
      - { series: keda_kafka_policy_refused, values: 1x60 }
      - { series: 'keda_kafka_kafka_reads_total{kafka_cluster="main",outcome="ok"}', values: 5x60 }
      - { series: 'keda_kafka_kafka_reads_total{kafka_cluster="main",outcome="SASL"}', values: 0+1x60 }
      - { series: 'keda_kafka_watch_broken{kind="Deployment"}', values: 1x60 }
      - { series: keda_kafka_audit_completed_timestamp_seconds, values: 60x60 }
      - { series: keda_kafka_audit_interval_seconds, values: 60x60 }
      - { series: keda_kafka_certificate_expiry_timestamp_seconds, values: 86400x60 }
      - { series: 'keda_kafka_keda_healthy{component="operator"}', values: 0x60 }
      - { series: 'keda_kafka_keda_healthy{component="metrics-api"}', values: 0x60 }
      - { series: 'keda_kafka_keda_healthy{component="admission-webhook"}', values: 0x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="KedaKafkaDown"}', value: 1 }
          - { labels: '{alertname="KedaKafkaFailingOpen"}', value: 1 }
          - { labels: '{alertname="KedaKafkaFaults"}', value: 1 }
          - { labels: '{alertname="KedaKafkaPolicyRefused"}', value: 1 }
          - { labels: '{alertname="KedaKafkaClusterUnread"}', value: 1 }
          - { labels: '{alertname="KedaKafkaWatchBroken"}', value: 1 }
          - { labels: '{alertname="KedaKafkaAuditStalled"}', value: 1 }
          - { labels: '{alertname="KedaKafkaCertificateExpiring"}', value: 1 }
          - { labels: '{alertname="KedaOperatorDown"}', value: 1 }
          - { labels: '{alertname="KedaMetricsApiDown"}', value: 1 }
          - { labels: '{alertname="KedaAdmissionWebhookDown"}', value: 1 }

  - name: the emergency switch fires, and explains the audit's silence
    interval: 1m
    input_series:
      - { series: keda_kafka_ready, values: 1x60 }
      - { series: keda_kafka_switched_off, values: 1x60 }
      - { series: keda_kafka_audit_completed_timestamp_seconds, values: 60x60 }
      - { series: keda_kafka_audit_interval_seconds, values: 60x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS)
        eval_time: 50m
        exp_samples: [{ labels: '{alertname="KedaKafkaSwitchedOff"}', value: 1 }]

  - name: a Kafka that no monitor replica can read fires
    interval: 1m
    input_series:
      - { series: keda_kafka_ready, values: 1x60 }
      - { series: 'keda_kafka_monitor_up{kafka_cluster="down", pod="a"}', values: 0x60 }
      - { series: 'keda_kafka_monitor_up{kafka_cluster="up", pod="a"}', values: 0x60 }
      - { series: 'keda_kafka_monitor_up{kafka_cluster="up", pod="b"}', values: 1x60 }
    promql_expr_test:
      - expr: count by (kafka_cluster) (ALERTS{alertname="KedaKafkaMonitorBlind"})
        eval_time: 50m
        exp_samples: [{ labels: '{kafka_cluster="down"}', value: 1 }]
