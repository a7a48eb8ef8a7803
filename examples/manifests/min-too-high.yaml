# Denied: 30 replicas cannot share 24 partitions.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: min-too-high
  namespace: orders
spec:
  selector:
    matchLabels: { app: min-too-high }
  template:
    metadata:
      labels: { app: min-too-high }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: min-too-high
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: min-too-high
  minReplicaCount: 30
  maxReplicaCount: 30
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
