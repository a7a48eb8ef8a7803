# Denied: the topic is orders.v1.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: misspelt-topic
  namespace: orders
spec:
  selector:
    matchLabels: { app: misspelt-topic }
  template:
    metadata:
      labels: { app: misspelt-topic }
    spec:
      containers:
        - name: consumer
          image: registry.example.com/orders/consumer:1.0
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: misspelt-topic
  namespace: orders
  annotations:
    keda-kafka/processing-time: 80ms
    keda-kafka/drain-time: 30s
spec:
  scaleTargetRef:
    name: misspelt-topic
  minReplicaCount: 1
  maxReplicaCount: 24
  triggers:
    - type: kafka
      useCachedMetrics: true
      metadata:
        bootstrapServers: kafka-bootstrap.kafka:9092
        consumerGroup: orders
        topic: order.v1
        excludePersistentLag: "true"
        lagThreshold: "300"
        allowIdleConsumers: "true"
