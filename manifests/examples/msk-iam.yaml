# Amazon MSK with IAM, through a role for our ServiceAccount (docs/install.md has its permissions).
serviceAccount:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/keda-kafka
policy:
  clusters:
    - name: msk
      bootstrapServers:
        - b-1.example.abc123.c2.kafka.eu-west-1.amazonaws.com:9098
        - b-2.example.abc123.c2.kafka.eu-west-1.amazonaws.com:9098
      credentials:
        sasl: aws_msk_iam
        awsRegion: eu-west-1
        tls: true
