# Denied: it would stop and start all day.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: short-cooldown
  namespace: orders
spec:
  selector:
    matchLabels: { app: short-cooldown }
  template:
    metadata:
      labels: { app: short-cooldown }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: short-cooldown
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: short-cooldown
  minReplicaCount: 0
  maxReplicaCount: 24
  cooldownPeriod: 30
  triggers:
    - type: kafka
      useCachedMetrics: true
      metadata:
        bootstrapServers: kafka-bootstrap.kafka:9092
        consumerGroup: orders
        topic: orders.v1
        excludePersistentLag: "true"
        lagThreshold: "300"
        allowIdleConsumers: "true"
