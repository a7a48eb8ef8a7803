import { formatSeconds } from '../duration.ts';
import type { Gap, Quiet } from '../observe/report.ts';
import { defineRule, setTo, sleepFields } from '../rule.ts';

const hourMs = 3_600_000;
const path = ['spec', 'cooldownPeriod'];

export default defineRule({
  id: 'wake-flapping',
  summary: 'Quiet gaps in the traffic put the object to sleep and wake it too often',
  severity: 'warning',
  scaledObjectsOnly: true,
  options: { wakesPerHour: 2 },
  fields: [...sleepFields, 'cooldownPeriod'],
  checkObject({ scaling, triggers, otherTriggers }, results, { wakesPerHour }) {
    if (!scaling.sleeps) return;
    const topics = triggers.map((trigger) => results.need(trigger.measured)?.topics);
    if (topics.includes(undefined)) return;
    if (otherTriggers.some((type) => type !== 'cpu' && type !== 'memory'))
      return results.unchecked('Another kind of trigger may keep the object awake.');
    const quiets = topics.flatMap((list = []) => list.map(({ quiet }) => quiet));
    if (!quiets.every((quiet) => quiet !== undefined)) return results.unchecked('The traffic has not been measured yet.');

    const now = Math.max(...quiets.map(({ until }) => until));
    const hours = (now - Math.max(...quiets.map(({ since }) => since))) / hourMs;
    // Too many within less than an hour are too many for the hour.
    const allowed = Math.floor(wakesPerHour * Math.max(1, hours));
    const lengths = quietEverywhere(quiets)
      .map(([from, to]) => (to - from) / 1000)
      .sort((a, b) => b - a);
    const wakes = lengths.filter((length) => length > scaling.cooldownPeriod).length;
    if (wakes <= allowed) return hours < 1 ? results.unchecked('The traffic must be watched for an hour.') : undefined;

    const better = Math.ceil((lengths[allowed] ?? 0) / 60) * 60;
    results.add('warning', {
      path,
      message: `In ${hours < 1 ? formatSeconds(hours * 3600) : `${Number(hours.toFixed(1))}h`}, ${wakes} quiet gaps outlasted the ${scaling.cooldownPeriod}s cooldown; each is a cold start.`,
      fix: `Set cooldownPeriod to ${better}, or minReplicaCount to 1.`,
      edits: setTo(path, better),
      excess: wakes / Math.max(1, allowed),
    });
  },
});

/** The spells, each ended by a message, in which no topic had one. */
function quietEverywhere(quiets: readonly Quiet[]): Gap[] {
  const overlaps = (these: readonly Gap[], those: readonly Gap[]): Gap[] =>
    these
      .flatMap(([from, to]) => those.map((other): Gap => [Math.max(from, other[0]), Math.min(to, other[1])]))
      .filter(([from, to]) => from < to);
  const spells = quiets.map(({ gaps, lastMessageAt }): Gap[] => [...gaps, [lastMessageAt, Infinity]]);
  return spells.reduce(overlaps).filter(([, to]) => to < Infinity);
}
