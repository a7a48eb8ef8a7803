# `npm run package` adds the version and the platforms, and writes the result beside the archives.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: keda-kafka
spec:
  shortDescription: Check KEDA Kafka triggers against live Kafka
  description: |
    Checks ScaledObjects and ScaledJobs that scale on Kafka, in the cluster or
    in manifests, against live partitions, offsets and tuning rules. It explains
    replica counts, repairs manifests and writes audit reports.
  caveats: |
    For completion, save the output of `kubectl keda-kafka completion kubectl`
    as an executable named kubectl_complete-keda_kafka on your PATH.
