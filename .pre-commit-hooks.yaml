- id: keda-kafka
  name: keda-kafka check
  description: Checks the Kafka triggers of KEDA ScaledObjects and ScaledJobs, with no network
  # pre-commit puts the files after `args`, so `args` of your own must end in -f too.
  entry: kubectl-keda_kafka check --allow-empty
  args: [-f]
  language: node
  files: \.(ya?ml|json)$
  # One run sees all the files, so that an object finds its workload among them.
  require_serial: true
