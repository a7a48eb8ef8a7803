# Admitted with a warning: KEDA stops at 24 replicas.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: max-too-high
  namespace: orders
spec:
  selector:
    matchLabels: { app: max-too-high }
  template:
    metadata:
      labels: { app: max-too-high }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: max-too-high
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: max-too-high
  minReplicaCount: 1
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
