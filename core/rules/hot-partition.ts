import { partitionLag } from '../keda/metric.ts';
import { countedPlaces } from '../keda/poll.ts';
import { settingPath, show } from '../resolve/trigger.ts';
import { defineRule } from '../rule.ts';

export default defineRule({
  id: 'hot-partition',
  summary: 'One partition holds most of the lag',
  severity: 'warning',
  options: { share: 0.8, replicas: 3 },
  checkTrigger(trigger, _subject, results, options) {
    const reading = results.need(trigger.poll);
    if (!reading) return;
    if ('error' in reading) return results.unchecked(reading.error);
    const { settings } = trigger;
    const wanted = Math.ceil(reading.metric / settings.lagThreshold);
    const counted = wanted >= options.replicas ? results.need(trigger.counted) : undefined;
    const end = counted && results.need(counted.end);
    if (!end || end.length < 2) return;

    const lags = end.map((offset, index) => partitionLag(settings, offset, counted.committed[index] ?? 0));
    const most = lags.reduce((a, b) => Math.max(a, b));
    if (most < options.share * reading.lag) return;
    const { topic: name = '', partition = 0 } = countedPlaces(settings, trigger.topics)[lags.indexOf(most)] ?? {};
    // A discovered topic may be another team's.
    const topic = settings.topics.length > 1 ? ` of ${show(trigger, 'topic', name)}` : '';
    results.add('warning', {
      path: settingPath(trigger, trigger.parsed.origins.topic.key),
      message: `Partition ${partition}${topic} holds ${most} of ${reading.lag} lag; KEDA wants ${wanted} replicas and only one can read it.`,
      fix: 'Spread the producers\' keys over the partitions, or set limitToPartitionsWithLag to "true".',
    });
  },
});
