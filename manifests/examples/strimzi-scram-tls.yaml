# Strimzi, on a TLS listener with SCRAM-SHA-512. Both Secrets must be in keda-kafka's namespace: the one that Strimzi makes for the
# KafkaUser keda-kafka (docs/install.md has its ACLs), and the cluster's certificate authority.
credentialSecrets: [keda-kafka, my-cluster-cluster-ca-cert]
policy:
  clusters:
    - name: my-cluster
      bootstrapServers: [my-cluster-kafka-bootstrap.kafka:9093]
      credentials:
        sasl: scram_sha512
        username: keda-kafka
        passwordFile: /etc/keda-kafka/credentials/keda-kafka/password
        tls: true
        caFile: /etc/keda-kafka/credentials/my-cluster-cluster-ca-cert/ca.crt
