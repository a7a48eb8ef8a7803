import { defineRule } from '../rule.ts';

export default defineRule({
  id: 'slo-missing',
  summary: 'No processing time or drain time is declared',
  severity: 'info',
  fields: ['processing-time', 'drain-time'],
  checkObject({ tuning }, results) {
    if (tuning.processingTime && tuning.drainTime) return;
    const missing = [
      ...(tuning.processingTime ? [] : [['keda-kafka/processing-time', 'P95 for one message, such as 80ms']]),
      ...(tuning.drainTime ? [] : [['keda-kafka/drain-time', 'how fast a backlog must clear, such as 30s']]),
    ];
    results.add('info', {
      path: ['metadata', 'annotations'],
      message: `Without ${missing.map(([key]) => key).join(' and ')}, lagThreshold cannot be held against an SLO.`,
      fix: `Annotate the object with ${missing.map(([key, meaning]) => `${key ?? ''} (${meaning ?? ''})`).join(' and ')}.`,
      excess: missing.length,
    });
  },
});
