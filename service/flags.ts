import { InvalidArgumentError, Option } from 'commander';
import { parseAddress, type Address } from '../core/address.ts';
import { parseDuration } from '../core/duration.ts';

/** `HOST:PORT`, `[::1]:PORT`, or `:PORT` for every address of either IP family. */
export function parseListenAddress(text: string): Address {
  const address = parseAddress(text);
  if (!address) throw new InvalidArgumentError('Expected HOST:PORT, such as 127.0.0.1:8443.');
  return address;
}

/** Reads a duration flag as milliseconds. */
export function parseMilliseconds(text: string): number {
  const seconds = parseDuration(text);
  if (seconds === undefined) throw new InvalidArgumentError('Expected a duration, such as 500ms, 30s or 1h30m.');
  return Math.round(seconds * 1000);
}

/** Like `parseMilliseconds`, for what cannot be shorter than a second. */
export function parsePeriod(text: string): number {
  const milliseconds = parseMilliseconds(text);
  if (milliseconds < 1000) throw new InvalidArgumentError('Expected 1s or more.');
  return milliseconds;
}

export function parsePositive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('Expected a number above 0.');
  return Number(text);
}

export function collect(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** An option whose default is shown as a user would write it. */
export function parsed(flag: string, description: string, parse: (text: string) => unknown, fallback: string): Option {
  return new Option(flag, description).argParser(parse).default(parse(fallback), fallback);
}

export function parseHttpUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new InvalidArgumentError('Expected a URL that starts with http:// or https://.');
  return url;
}
