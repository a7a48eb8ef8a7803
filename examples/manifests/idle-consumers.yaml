# Denied: 36 of 60 replicas would get no partition.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: idle-consumers
  namespace: orders
spec:
  selector:
    matchLabels: { app: idle-consumers }
  template:
    metadata:
      labels: { app: idle-consumers }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: idle-consumers
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: idle-consumers
  minReplicaCount: 1
  maxReplicaCount: 60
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
