# Made-up Kafka facts for the example manifests. Record your own with `kubectl keda-kafka snapshot`.
apiVersion: keda-kafka/v1
kind: KafkaSnapshot
clusters:
  - bootstrapServers: [kafka-bootstrap.kafka:9092]
    topics:
      orders.v1:
        partitions: 24
        startOffsets: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        endOffsets: [9267, 9346, 9138, 9759, 9466, 9526, 9195, 9124, 9098, 9059, 9449, 9622, 9362, 9862, 9808, 9118, 9268, 9594, 9593, 9420, 9318, 9829, 9211, 9896]
    groups:
      orders:
        state: Stable
        members: 4
        assignor: cooperative-sticky
        offsets:
          orders.v1: [9241, 9310, 9105, 9738, 9405, 9490, 9158, 9092, 9068, 9020, 9411, 9562, 9296, 9819, 9783, 9060, 9227, 9532, 9549, 9368, 9283, 9798, 9176, 9846]
