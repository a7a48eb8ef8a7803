import { parseAddress } from '../../core/address.ts';
import { matchesAny } from '../../core/policy/lookup.ts';
import { ask, canAsk } from '../terminal.ts';

function spellings(address: string): string[] {
  const lower = address.toLowerCase();
  return [lower, parseAddress(lower)?.host ?? lower];
}

/** Which of the hosts that an object names the user lets us dial. Addresses are `host:port`. */
export class Consent {
  readonly #patterns: readonly string[];
  readonly #answers = new Map<string, Promise<boolean>>();
  #lastQuestion: Promise<unknown> = Promise.resolve();

  constructor(allowHost: readonly string[] = []) {
    this.#patterns = allowHost.filter(Boolean).map((pattern) => pattern.toLowerCase());
  }

  /** The user spelled it out. A wildcard names nobody. */
  named(address: string): boolean {
    return spellings(address).some((text) => this.#patterns.includes(text));
  }

  allowed(address: string): boolean {
    return this.named(address) || (this.#patterns.length > 0 && spellings(address).some((text) => matchesAny(this.#patterns, text)));
  }

  /** Asks once about a set of addresses, one question at a time. With no terminal the answer is no. */
  ask(asker: string, role: string, addresses: readonly string[]): Promise<boolean> {
    const key = addresses.toSorted().join();
    let answer = this.#answers.get(key);
    if (answer) return answer;
    const question = `${asker} names ${role} at ${addresses.join(', ')}. Connect to it? [y/N]`;
    answer = this.#lastQuestion.then(async () => canAsk() && /^y(es)?$/i.test((await ask(question)) ?? ''));
    this.#answers.set(key, answer);
    this.#lastQuestion = answer;
    return answer;
  }
}
