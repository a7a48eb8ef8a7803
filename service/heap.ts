import { setFlagsFromString } from 'node:v8';

/** Left alone, V8 lets garbage grow to three times the live heap, which a server with a large cache pays for in memory. */
export function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=50');
}
