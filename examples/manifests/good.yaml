# Passes every rule.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: order-consumer
  namespace: orders
spec:
  selector:
    matchLabels: { app: order-consumer }
  template:
    metadata:
      labels: { app: order-consumer }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: order-consumer
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: order-consumer
  minReplicaCount: 1
  maxReplicaCount: 24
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
