import { condition } from '../conditions.ts';
import { asText } from '../objects.ts';
import { defineRule } from '../rule.ts';
import type { Subject } from '../subject.ts';
import { pauses } from './paused.ts';

const path = ['status', 'conditions'];

export default defineRule({
  id: 'keda-unhealthy',
  summary: 'KEDA or the HPA reports that it cannot scale the object',
  severity: 'error',
  notAtAdmission: true,
  checkObject(subject, results) {
    const { object, origin, isJob, hpa, surroundings } = subject;
    if (origin !== 'cluster') return results.unchecked('The object is not in a cluster.');
    if (pauses(object).length > 0) return;
    const ready = condition(object, 'Ready');
    if (ready.status === 'False') {
      const message = `KEDA reports the object not Ready: ${explanation(ready, subject)}`;
      return results.add('error', {
        path,
        message,
        fix: "Fix the other findings first, then read the object's events and the log of KEDA's operator.",
      });
    }
    if (ready.status !== 'True') return results.unchecked('KEDA has not reported on the object.');
    if (isJob) return;
    if (hpa.state === 'absent') {
      return results.add('error', {
        path,
        message: 'The HPA that KEDA made for the object is gone.',
        fix: "Check that KEDA's operator is running.",
      });
    }

    const autoscaler = results.need(hpa);
    const types = surroundings.metricsApiDown ? ['AbleToScale'] : ['AbleToScale', 'ScalingActive'];
    if (surroundings.metricsApiDown) results.unchecked('The external metrics API is down.');
    // An HPA at zero replicas reports ScalingDisabled, which is how KEDA sleeps.
    const fault = types
      .map((type) => condition(autoscaler, type))
      .find(({ status, reason }) => status === 'False' && reason !== 'ScalingDisabled');
    if (fault)
      results.add('error', {
        path,
        message: `The HPA cannot scale: ${explanation(fault, subject)}`,
        fix: "Read the HPA's events with kubectl describe hpa.",
      });
  },
});

/** KEDA quotes settings in its messages, so those are shown only where no Secret can be involved. */
function explanation({ reason, message }: Readonly<Record<string, unknown>>, { triggers, otherTriggers }: Subject): string {
  const plain = otherTriggers.length === 0 && triggers.every(({ raw, input }) => !raw.authenticationRef && input.variables.size === 0);
  const detail = plain ? asText(message)?.slice(0, 300).replace(/\.$/, '') : undefined;
  return `${[asText(reason), detail].filter(Boolean).join(': ') || 'no reason given'}.`;
}
