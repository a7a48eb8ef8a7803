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

function lagChart(lags: readonly number[], threshold: number | undefined): Markup {
  const [left, top, bottom] = [40, 16, 96];
  const perBar = Math.ceil(lags.length / mostBars);
  const bars = Array.from({ length: Math.ceil(lags.length / perBar) }, (_, bar) => Math.max(0, ...lags.slice(bar * perBar, (bar + 1) * perBar)));
  const highest = Math.max(...bars, threshold ?? 0, 1);
  const y = (lag: number): number => round(bottom - ((bottom - top) * lag) / highest);
  const step = (width - left) / bars.length;
  const path = bars.map((lag, bar) => (lag > 0 ? `M${round(left + (bar + 0.5) * step)} ${bottom}V${Math.min(y(lag), bottom - 1)}` : '')).join('');
  const caption = perBar > 1 ? `${numeral(lags.length)} partitions; a bar is the largest of ${perBar}` : 'Messages waiting, by partition';
  const line = threshold !== undefined && markup`<path class="limit" d="M${left} ${y(threshold)}H${width}"/>`;
  const legend = threshold !== undefined && markup`<text class="end key" x="${width}" y="9">- - lagThreshold ${numeral(threshold)}, for one replica</text>`;
  return markup`<svg viewBox="0 0 ${width} 114" role="img" aria-label="${caption}"><path class="lag" stroke-width="${round(Math.min(step * 0.76, 40))}"
 d="${path}"/><path class="axis" d="M${left} ${bottom}H${width}"/>${line}${legend}<text class="end" x="${left - 6}" y="${top + 4}">${compact.format(highest)}</text
><text class="end" x="${left - 6}" y="${bottom}">0</text><text x="${left}" y="111">${caption}</text></svg>`;
}

/** Bars on one scale, over the band between the replica bounds. */
function replicaChart({ min, max }: NonNullable<ReportObject['replicas']>, { partitions, wantedReplicas }: ReportTrigger): Markup {
  const rows = [
    { label: 'Partitions', value: partitions, style: 'room' },
    { label: 'KEDA asks for', value: wantedReplicas, style: (wantedReplicas ?? 0) > max ? 'over' : 'lag' },
  ].flatMap(({ value, ...row }) => (value === undefined ? [] : [{ value, ...row }]));
  const [left, right] = [92, width - 36];
  const highest = Math.max(min, max, 1, ...rows.map(({ value }) => value));
  const x = (value: number): number => round(left + ((right - left) * value) / highest);
  const bounds = `Replicas allowed: ${numeral(min)} to ${numeral(max)}`;
  const height = 20 + 20 * rows.length;
  const bars = rows.map(({ label, value, style }, row) => {
    const y = 30 + 20 * row;
    return markup`<text y="${y + 4}">${label}</text><path class="${style}" stroke-width="10" d="M${left} ${y}H${x(value)}"/><text class="value"
 x="${x(value) + 5}" y="${y + 4}">${compact.format(value)}</text>`;
  });
  return markup`<svg viewBox="0 0 ${width} ${height + 2}" role="img" aria-label="${bounds}"><text class="key" x="${left}" y="12">${bounds}</text
><path class="band" d="M${x(min)} 18H${x(max)}V${height + 2}H${x(min)}z"/>${bars}</svg>`;
}

function stateOf({ lag, active, error }: ReportTrigger): string {
  if (error) return `KEDA's poll fails. ${error}`;
  return lag === undefined ? 'Lag was not read.' : `Lag ${numeral(lag)}, so the trigger is ${active ? 'active' : 'not active'}.`;
}

export function triggerFigure({ replicas }: ReportObject, trigger: ReportTrigger): Markup {
  const lags = trigger[partitionLags]?.() ?? [];
  const topics = trigger.topics ? trigger.topics.join(', ') || 'No topic named' : 'Topic not known';
  const drawn = trigger.partitions !== undefined;
  const bounds = replicas && (drawn ? replicaChart(replicas, trigger) : markup`<p>Replicas allowed: ${replicas.min} to ${replicas.max}</p>`);
  const caption = markup`<figcaption><b>${topics}</b> ${stateOf(trigger)}</figcaption>`;
  return markup`<figure>${caption}${lags.length > 0 && lagChart(lags, trigger.lagThreshold)}${bounds}</figure>`;
}
