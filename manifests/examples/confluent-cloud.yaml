# Confluent Cloud, with an API key:
#   kubectl -n keda-kafka create secret generic confluent --from-file=key --from-file=secret
credentialSecrets: [confluent]
policy:
  clusters:
    - name: confluent
      bootstrapServers: [pkc-example.eu-west-1.aws.confluent.cloud:9092]
      credentials:
        sasl: plaintext
        usernameFile: /etc/keda-kafka/credentials/confluent/key
        passwordFile: /etc/keda-kafka/credentials/confluent/secret
        tls: true
