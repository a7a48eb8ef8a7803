# Denied: the threshold breaks the declared SLO.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: slow-threshold
  namespace: orders
spec:
  selector:
    matchLabels: { app: slow-threshold }
  template:
    metadata:
      labels: { app: slow-threshold }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: slow-threshold
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: slow-threshold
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
        lagThreshold: "2000"
        allowIdleConsumers: "true"
