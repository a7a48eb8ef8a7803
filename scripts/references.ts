import { writeFileSync } from 'node:fs';
import { rules } from '../core/rules/index.ts';
import { policySchema } from '../core/schemas/policy.ts';
import { snapshotSchema } from '../core/schemas/snapshot.ts';
import { valuesSchemaFile, valuesSchemaText } from './values-schema.ts';

const rulesIndex = `# Rules

An **error** means that the object cannot scale as written, or breaks its owner's SLO or a tuning limit; admission denies it. A
**warning** is likely harm, and an **info** is advice that only reports show. A rule that lacks a fact is listed as unchecked,
never as passed. A [policy](../policy.md) can change every severity and number. \`kubectl keda-kafka explain RULE\` prints a page.

| Rule | At worst | Fires when |
| --- | --- | --- |
${rules.map(({ id, severity, summary }) => `| [${id}](${id}.md) | ${severity} | ${summary} |`).join('\n')}

## The base object

The examples on each page are changes to this object, where \`null\` removes a key. Its topic has 24 partitions, and its group
has a commit on each. Further documents in an example are neighbouring objects, other Kafka facts, measurements, or a policy.
A test runs every example.

\`\`\`yaml
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: order-consumer, namespace: orders }
spec:
  scaleTargetRef: { name: order-consumer }
  minReplicaCount: 1
  maxReplicaCount: 24
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: kafka-bootstrap.kafka:9092
        consumerGroup: orders
        topic: orders.v1
        lagThreshold: "300"
\`\`\`
`;

/** Committed files that are made from the source, by path. */
export function references(): Record<string, string> {
  return {
    'docs/rules/README.md': rulesIndex,
    'docs/schemas/policy.json': `${JSON.stringify(policySchema, null, 2)}\n`,
    'docs/schemas/snapshot.json': `${JSON.stringify(snapshotSchema, null, 2)}\n`,
    [valuesSchemaFile]: valuesSchemaText(),
  };
}

if (process.argv[1] === import.meta.filename) for (const [file, text] of Object.entries(references())) writeFileSync(file, text);
