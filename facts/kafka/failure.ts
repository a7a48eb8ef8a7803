import { errorCodes } from 'kafkajs/src/protocol/error.js';
import { type AccessFailure, type AccessStage, type Unknown, unknown } from '../../core/fact.ts';
import { errorCode } from './protocol.ts';

/** Why Kafka could not be read. The texts are ours alone: a broker's or a library's may quote a name or a credential. */
export class KafkaFailure extends Error {
  readonly access: AccessFailure;
  readonly fact: Unknown;

  constructor(stage: AccessStage, field: string, reason: string, remedy: string) {
    super(reason);
    this.access = { stage, field, remedy };
    this.fact = unknown(reason, this.access);
  }

  /** Marks a failure that asking again in a moment may cure. */
  passing(): this {
    passingFacts.add(this.fact);
    return this;
  }
}

const passingFacts = new WeakSet<object>();

export function isPassing(fact: object): boolean {
  return passingFacts.has(fact);
}

/** The code of a system or OpenSSL error, which is safe to show. */
export function codeOf(error: unknown): string {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  return typeof code === 'string' ? code : '';
}

/** Any other error comes from a response that could not be decoded. */
export function asFailure(error: unknown, broker = 'A broker'): KafkaFailure {
  return error instanceof KafkaFailure ? error : notKafka(broker);
}

export function brokerFailure(reason: string, remedy = 'Check the health of the Kafka cluster.'): KafkaFailure {
  return new KafkaFailure('broker', 'bootstrapServers', reason, remedy);
}

export function notKafka(broker: string): KafkaFailure {
  return brokerFailure(`${broker} did not answer as a Kafka broker does.`, 'Point bootstrapServers at a Kafka listener for clients.');
}

export function timedOut(reason: string): KafkaFailure {
  return new KafkaFailure('timeout', 'bootstrapServers', reason, 'Check that the broker is healthy and that the port is a Kafka listener.');
}

export const closed = brokerFailure('The connection to Kafka was closed on our side.', 'Try again.');
export const unanswered = brokerFailure('The broker left the question unanswered.');

const topicDenied = new KafkaFailure(
  'topic ACL',
  'topic',
  'This Kafka user may not describe the topic.',
  'Grant it Describe on the topic.',
);
const groupDenied = new KafkaFailure(
  'group ACL',
  'consumerGroup',
  'This Kafka user may not describe the consumer group.',
  'Grant it Describe on the group.',
);

/** Leadership or a coordinator is moving. */
const passingCodes = new Set([3, 5, 6, 14, 15, 16, 74, 75, 78]);

/** For an error code in a response. */
export function refusal(code: number, subject: 'topic' | 'consumer group'): Unknown {
  if (code === errorCode.topicDenied) return topicDenied.fact;
  if (code === errorCode.groupDenied) return groupDenied.fact;
  const name = errorCodes.find((error) => error.code === code)?.type ?? `error ${code}`;
  const failure = brokerFailure(`Kafka answered ${name} for the ${subject}.`);
  return (passingCodes.has(code) ? failure.passing() : failure).fact;
}
