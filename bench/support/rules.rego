# Five of our rules, for the peers. Partition counts are preloaded as data.partitions.
package rules

object_under_review := input.request.object if input.request

object_under_review := input if not input.request

spec := object_under_review.spec

annotations := object.get(object_under_review.metadata, "annotations", {})

minimum := object.get(spec, "minReplicaCount", 0)

maximum := object.get(spec, "maxReplicaCount", 100)

triggers := [trigger.metadata | some trigger in spec.triggers; trigger.type in {"kafka", "apache-kafka"}]

errors contains sprintf("[lag-threshold-slo] lagThreshold %v is above the %v that one replica clears within the SLO", [threshold, capacity]) if {
	capacity := time.parse_duration_ns(annotations["keda-kafka/drain-time"]) / time.parse_duration_ns(annotations["keda-kafka/processing-time"])
	some trigger in triggers
	threshold := to_number(object.get(trigger, "lagThreshold", "10"))
	threshold > 1.1 * capacity
}

errors contains sprintf("[scale-to-zero-cooldown] cooldownPeriod %v is under 60s", [spec.cooldownPeriod]) if {
	minimum == 0
	spec.cooldownPeriod < 60
}

errors contains sprintf("[min-over-partitions] minReplicaCount %v is above %v partitions", [minimum, partitions]) if {
	some trigger in triggers
	partitions := data.partitions[trigger.topic]
	minimum > partitions
}

errors contains sprintf("[idle-consumers] maxReplicaCount %v is above %v partitions and a surge", [maximum, partitions]) if {
	some trigger in triggers
	trigger.allowIdleConsumers == "true"
	partitions := data.partitions[trigger.topic]
	maximum > partitions + ceil(partitions / 4)
}

errors contains sprintf("[topic-missing] topic %v does not exist", [trigger.topic]) if {
	some trigger in triggers
	not data.partitions[trigger.topic]
}

# For conftest.
deny contains message if some message in errors

# For OPA as a webhook.
review := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(errors) == 0, "status": {"message": concat("\n", errors)}},
}
