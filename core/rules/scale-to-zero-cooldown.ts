import { formatSeconds } from '../duration.ts';
import { defineRule, setTo, slack, sleepFields } from '../rule.ts';

const path = ['spec', 'cooldownPeriod'];

export default defineRule({
  id: 'scale-to-zero-cooldown',
  summary: 'The cooldown before scaling to zero is too short',
  severity: 'error',
  scaledObjectsOnly: true,
  options: { minimum: '60s', coldStarts: 10, recommended: '300s', sporadic: '900s' },
  fields: [...sleepFields, 'cooldownPeriod'],
  checkObject({ scaling: { sleeps, cooldownPeriod }, tuning, doubts }, results, options) {
    if (!sleeps) return;
    const doubt = doubts.get('cold-start') ?? doubts.get('traffic');
    if (doubt) results.unchecked(doubt);
    const forColdStart = doubts.has('cold-start') ? 0 : Math.ceil(options.coldStarts * tuning.coldStart - slack);
    const least = Math.max(options.minimum, forColdStart);
    const advised = Math.ceil(Math.max(least, tuning.sporadic ? options.sporadic : options.recommended));
    if (cooldownPeriod >= advised) return;

    const tooShort = cooldownPeriod < least;
    const why = forColdStart > options.minimum ? ` (${options.coldStarts} × the ${formatSeconds(tuning.coldStart)} cold start)` : '';
    const limit = tooShort
      ? `the minimum is ${formatSeconds(least)}${why}`
      : `${tuning.sporadic ? 'sporadic traffic needs' : 'it should wait'} ${advised}s`;
    results.add(tooShort ? 'error' : 'warning', {
      path,
      message: `It scales to zero after ${cooldownPeriod}s of quiet; ${limit}.`,
      fix: `Set cooldownPeriod to ${advised}, or keep one replica running.`,
      edits: setTo(path, advised),
      excess: (tooShort ? least : advised) - cooldownPeriod,
    });
  },
});
