apiVersion: v2
name: keda-kafka
description: Checks KEDA Kafka triggers at apply time, and audits them as Kafka changes.
type: application
version: 0.1.0
appVersion: 0.1.0
# Match conditions are on by default from 1.28.
kubeVersion: ">=1.28.0-0"
keywords: [keda, kafka, autoscaling, admission]
