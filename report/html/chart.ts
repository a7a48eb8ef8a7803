import { markup, type Markup } from '../markup.ts';
import { partitionLags, type ReportObject, type ReportTrigger } from '../model.ts';

const width = 400;
const mostBars = 96;
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const exact = new Intl.NumberFormat('en');

export function numeral(value: number): string {
  return value < 1000 ? String(value) : exact.format(value);
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}

function label(x: number, y: number, text: string, style?: string): Markup {
  return markup`<text x="${x}" y="${y}"${style && markup` class="${style}"`}>${text}</text>`;
}

function drawing(height: number, description: string, shapes: readonly (Markup | false)[]): Markup {
  return markup`<svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${description}">${shapes}</svg>`;
}

function lagChart(lags: readonly number[], threshold: number | undefined): Markup {
  const [left, top, bottom] = [40, 16, 96];
  const perBar = Math.ceil(lags.length / mostBars);
  const bars = Array.from({ length: Math.ceil(lags.length / perBar) }, (_, bar) =>
    Math.max(0, ...lags.slice(bar * perBar, (bar + 1) * perBar)),
  );
  const highest = Math.max(...bars, threshold ?? 0, 1);
  const y = (lag: number): number => round(bottom - ((bottom - top) * lag) / highest);
  const step = (width - left) / bars.length;
  const path = bars
    .map((lag, bar) => (lag > 0 ? `M${round(left + (bar + 0.5) * step)} ${bottom}V${Math.min(y(lag), bottom - 1)}` : ''))
    .join('');
  const caption = perBar > 1 ? `${numeral(lags.length)} partitions; a bar is the largest of ${perBar}` : 'Messages waiting, by partition';
  return drawing(114, caption, [
    markup`<path class="lag" stroke-width="${round(Math.min(step * 0.76, 40))}" d="${path}"/>`,
    markup`<path class="axis" d="M${left} ${bottom}H${width}"/>`,
    threshold !== undefined && markup`<path class="limit" d="M${left} ${y(threshold)}H${width}"/>`,
    threshold !== undefined && label(width, 9, `- - lagThreshold ${numeral(threshold)}, for one replica`, 'end key'),
    label(left - 6, top + 4, compact.format(highest), 'end'),
    label(left - 6, bottom, '0', 'end'),
    label(left, 111, caption),
  ]);
}

/** Bars on one scale, over the band between the replica bounds. */
function replicaChart({ min, max }: NonNullable<ReportObject['replicas']>, { partitions, wantedReplicas }: ReportTrigger): Markup {
  const rows = [
    { name: 'Partitions', value: partitions, style: 'room' },
    { name: 'KEDA asks for', value: wantedReplicas, style: (wantedReplicas ?? 0) > max ? 'over' : 'lag' },
  ].flatMap(({ value, ...row }) => (value === undefined ? [] : [{ value, ...row }]));
  const [left, right] = [92, width - 36];
  const highest = Math.max(min, max, 1, ...rows.map(({ value }) => value));
  const x = (value: number): number => round(left + ((right - left) * value) / highest);
  const bounds = `Replicas allowed: ${numeral(min)} to ${numeral(max)}`;
  const height = 22 + 20 * rows.length;
  const bars = rows.flatMap(({ name, value, style }, row) => {
    const y = 30 + 20 * row;
    const bar = markup`<path class="${style}" stroke-width="10" d="M${left} ${y}H${x(value)}"/>`;
    return [label(0, y + 4, name), bar, label(round(x(value) + 5), y + 4, compact.format(value), 'value')];
  });
  const band = markup`<path class="band" d="M${x(min)} 18H${x(max)}V${height}H${x(min)}z"/>`;
  return drawing(height, bounds, [label(left, 12, bounds, 'key'), band, ...bars]);
}

function stateOf({ lag, active, error }: ReportTrigger): string {
  if (error) return `KEDA's poll fails. ${error}`;
  return lag === undefined ? 'Lag was not read.' : `Lag ${numeral(lag)}, so the trigger is ${active ? 'active' : 'not active'}.`;
}

export function triggerFigure({ replicas }: ReportObject, trigger: ReportTrigger): Markup {
  const lags = trigger[partitionLags]?.() ?? [];
  const topics = trigger.topics ? trigger.topics.join(', ') || 'No topic named' : 'Topic not known';
  const drawn = trigger.partitions !== undefined;
  const bounds =
    replicas && (drawn ? replicaChart(replicas, trigger) : markup`<p>Replicas allowed: ${replicas.min} to ${replicas.max}</p>`);
  const caption = markup`<figcaption><b>${topics}</b> ${stateOf(trigger)}</figcaption>`;
  return markup`<figure>${caption}${lags.length > 0 && lagChart(lags, trigger.lagThreshold)}${bounds}</figure>`;
}
