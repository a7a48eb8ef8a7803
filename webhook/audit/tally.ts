import type { Evaluation } from '../../core/evaluation.ts';
import type { Sample } from '../../service/metrics.ts';

function count(samples: Map<string, Sample>, labels: Sample[0]): void {
  const key = Object.values(labels).join('/');
  samples.set(key, [labels, (samples.get(key)?.[1] ?? 0) + 1]);
}

/** The findings of one audit, counted as it goes so that neither it nor a scrape has a long step. */
export class Tally {
  objects = 0;
  readonly byRule = new Map<string, Sample>();
  /** Without infos, which nearly every object has. */
  readonly byObject = new Map<string, Sample>();

  add({ subject: { object, namespace = '', name }, findings }: Evaluation): void {
    this.objects++;
    for (const { rule, severity } of findings) {
      count(this.byRule, { rule, severity });
      if (severity !== 'info') count(this.byObject, { kind: object.kind, namespace, name, rule, severity });
    }
  }
}
