import type { TriggerType } from '../objects.ts';
import { apacheKafka, handWrittenKafka, typedKafka, type Dialect } from './parse/dialects.ts';

export interface Release {
  readonly version: string;
  readonly dialects: Readonly<Record<TriggerType, Dialect>>;
}

/** Oldest first. To support a new KEDA, add its row. */
export const releases: readonly [Release, ...Release[]] = [
  { version: '2.18', dialects: { kafka: handWrittenKafka, 'apache-kafka': apacheKafka } },
  { version: '2.19', dialects: { kafka: handWrittenKafka, 'apache-kafka': apacheKafka } },
  { version: '2.20', dialects: { kafka: typedKafka, 'apache-kafka': apacheKafka } },
];

export const kedaVersionPattern = '^v?(\\d+)\\.(\\d+)([.+-].*)?$';

/** Orders versions by major and minor. NaN for text that is no version. */
export function versionRank(version: string): number {
  const match = new RegExp(kedaVersionPattern).exec(version);
  return Number(match?.[1]) * 1000 + Number(match?.[2]);
}

/** Which KEDA an object is judged against. */
export interface KedaChoice {
  /** As given; unset when unknown. */
  readonly version: string | undefined;
  /** Every release when the version is unknown, else the nearest one. */
  readonly releases: readonly Release[];
  readonly support: 'supported' | 'older' | 'newer';
}

const anyRelease: KedaChoice = { version: undefined, releases, support: 'supported' };
let lastChoice = anyRelease;

export function chooseKeda(version: string | undefined): KedaChoice {
  if (version === lastChoice.version) return lastChoice;
  const rank = versionRank(version ?? '');
  if (Number.isNaN(rank)) return anyRelease;
  const nearest = releases.findLast((release) => versionRank(release.version) <= rank) ?? releases[0];
  const gap = rank - versionRank(nearest.version);
  const unsupported = gap > 0 ? 'newer' : 'older';
  return (lastChoice = { version, releases: [nearest], support: gap === 0 ? 'supported' : unsupported });
}
