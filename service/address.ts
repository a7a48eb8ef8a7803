import { InvalidArgumentError } from 'commander';

export interface ListenAddress {
  readonly host: string;
  readonly port: number;
}

/** Reads a `--listen` flag: `HOST:PORT`, `[::1]:PORT`, or `:PORT` for every address of either IP family. */
export function parseListenAddress(text: string): ListenAddress {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d+)$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65_535) throw new InvalidArgumentError('Expected HOST:PORT, such as 127.0.0.1:8443.');
  return { host: bracketed ?? plain ?? '', port: Number(port) };
}
