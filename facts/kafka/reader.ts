import type { Unknown } from '../../core/fact.ts';
import { type KafkaFacts, type KafkaQuery, unknownFacts } from '../../core/kafka.ts';
import type { KafkaClient } from './client.ts';
import { closed, isPassing } from './failure.ts';
import { failuresIn, late, Round } from './round.ts';

export interface ReaderEvents {
  answered(key: string, facts: KafkaFacts, startedAt: number, complete: boolean): void;
  roundEnded(startedAt: number, queries: number, failure: Unknown | undefined): void;
  /** Every caller gave up before anything was asked. */
  abandoned(): void;
}

/** One query, and everyone who waits for it. */
interface Question {
  readonly key: string;
  readonly query: KafkaQuery;
  readonly waiters: Set<(facts: KafkaFacts) => void>;
  deadline: number;
  retries: number;
  round?: Round;
}

const maxQueriesPerRound = 1000;
/** More than a round's worth is a large audit. Short rounds let admission's reads in between. */
const queriesPerBacklogRound = 250;
/** A slow round holds up the next one for this long at most. */
const overlapAfterMs = 50;
const maxRoundsAtOnce = 4;
const retryDelaysMs = [25, 100, 400, 800];
/** When retries did not help, the trouble is not passing, and answers are not held up for it for this long. */
const noRetriesForMs = 30_000;

/** Gathers the queries for one target into rounds. It asks nothing until `start`. */
export class TargetReader {
  private readonly queued = new Map<string, Question>();
  private readonly asked = new Map<string, Question>();
  private readonly unsettled = new Set<Question>();
  private readonly retryTimers = new Set<NodeJS.Timeout>();
  private started = false;
  private backlogged = false;
  private running = 0;
  private cancelNextRound: (() => void) | undefined;
  private retryFrom = 0;

  constructor(
    private readonly client: KafkaClient,
    private readonly events: ReaderEvents,
  ) {}

  get idle(): boolean {
    return this.unsettled.size === 0;
  }

  start(): void {
    this.started = true;
    this.schedule();
  }

  read(key: string, query: KafkaQuery, notBefore: number, deadline: number): Promise<KafkaFacts> {
    const inFlight = this.asked.get(key);
    const question = inFlight?.round && inFlight.round.startedAt >= notBefore ? inFlight : this.enqueue(key, query);
    question.deadline = Math.min(question.deadline, deadline);
    return new Promise((resolve) => {
      const waiter = (facts: KafkaFacts): void => {
        clearTimeout(timer);
        resolve(facts);
      };
      const giveUp = (): void => {
        question.waiters.delete(waiter);
        if (question.waiters.size === 0 && this.queued.get(key) === question) {
          this.queued.delete(key);
          this.unsettled.delete(question);
          if (this.idle) this.events.abandoned();
        }
        resolve(question.round?.answer(query) ?? unknownFacts(query, late));
      };
      const timer = deadline === Infinity ? undefined : setTimeout(giveUp, Math.max(0, deadline - performance.now()));
      question.waiters.add(waiter);
    });
  }

  close(): void {
    this.started = false;
    this.cancelNextRound?.();
    for (const timer of this.retryTimers) clearTimeout(timer);
    for (const question of this.unsettled) this.settle(question, unknownFacts(question.query, closed.fact));
    this.client.close();
  }

  private enqueue(key: string, query: KafkaQuery): Question {
    let question = this.queued.get(key);
    if (!question) {
      question = { key, query, waiters: new Set(), deadline: Infinity, retries: 0 };
      this.queued.set(key, question);
      this.unsettled.add(question);
      this.schedule();
    }
    return question;
  }

  private schedule(): void {
    if (!this.started || this.cancelNextRound || this.queued.size === 0 || this.running >= maxRoundsAtOnce) return;
    const next = (): void => {
      this.cancelNextRound = undefined;
      void this.run(this.take());
      this.schedule();
    };
    if (this.running === 0) {
      const immediate = setImmediate(next);
      this.cancelNextRound = () => clearImmediate(immediate);
    } else {
      const timer = setTimeout(next, overlapAfterMs);
      this.cancelNextRound = () => clearTimeout(timer);
    }
  }

  /** The most urgent first. */
  private take(): Question[] {
    const waiting = [...this.queued.values()];
    this.backlogged = waiting.length > (this.backlogged ? queriesPerBacklogRound : maxQueriesPerRound);
    const questions = this.backlogged ? waiting.sort((a, b) => a.deadline - b.deadline || 0).slice(0, queriesPerBacklogRound) : waiting;
    for (const { key } of questions) this.queued.delete(key);
    return questions;
  }

  private async run(questions: readonly Question[]): Promise<void> {
    if (questions.length === 0) return;
    const round = new Round(
      this.client,
      questions.map(({ query }) => query),
    );
    for (const question of questions) {
      question.round = round;
      this.asked.set(question.key, question);
    }
    this.running++;
    await round.run();
    this.running--;
    if (!this.started) return;
    this.conclude(round, questions);
    this.cancelNextRound?.();
    this.cancelNextRound = undefined;
    this.schedule();
  }

  private conclude(round: Round, questions: readonly Question[]): void {
    const again: Question[] = [];
    const now = performance.now();
    let failure: Unknown | undefined;
    for (const question of questions) {
      const facts = round.answer(question.query);
      const failures = failuresIn(facts);
      if (now >= this.retryFrom && failures.some(isPassing)) {
        if (question.retries++ < retryDelaysMs.length) {
          again.push(question);
          continue;
        }
        this.retryFrom = now + noRetriesForMs;
      }
      failure ??= failures[0];
      this.events.answered(question.key, facts, round.startedAt, failures.length === 0);
      this.settle(question, facts);
    }
    if (again[0]) {
      const timer = setTimeout(
        () => {
          this.retryTimers.delete(timer);
          void this.run(again);
        },
        retryDelaysMs[again[0].retries - 1],
      );
      this.retryTimers.add(timer);
    }
    if (again.length === 0 || again.length < questions.length)
      this.events.roundEnded(round.startedAt, questions.length - again.length, failure);
  }

  private settle(question: Question, facts: KafkaFacts): void {
    this.unsettled.delete(question);
    if (this.asked.get(question.key) === question) this.asked.delete(question.key);
    for (const waiter of question.waiters) waiter(facts);
  }
}
