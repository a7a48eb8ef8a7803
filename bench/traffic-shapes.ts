import { seededRandom } from '../core/simulate/random.ts';
import { evenlySampled, type Traffic } from '../core/simulate/traffic.ts';

type Between = (low: number, high: number) => number;
/** Draws a shape's parameters, and gives the rate of each sample in turn. */
type Shape = (between: Between) => (second: number) => number;

const stepSeconds = 30;

function wave(between: Between): (second: number) => number {
  const [peak, opens, hours] = [between(110, 175), between(6, 8), between(14, 16)];
  return (second) => {
    const phase = (((second / 3600) % 24) - opens) / hours;
    return phase > 0 && phase < 1 ? peak * Math.sin(Math.PI * phase) : 0;
  };
}

/** Bursts that begin at random, on average `every` seconds apart. 0 between them. */
function bursts(between: Between, every: number, seconds: [number, number], rates: [number, number]): (second: number) => number {
  let [until, rate] = [0, 0];
  return (second) => {
    if (second >= until && between(0, every) < stepSeconds) [until, rate] = [second + between(...seconds), between(...rates)];
    return second < until ? rate : 0;
  };
}

export const shapes = {
  'daily-wave': (between) => {
    const [day, night] = [wave(between), between(3, 10)];
    return (second) => night + day(second);
  },
  'hourly-batches': (between) => {
    const [rate, seconds, start] = [between(130, 200), between(180, 420), between(0, 3000)];
    return (second) => ((second + 3600 - start) % 3600 < seconds ? rate : 0);
  },
  'sporadic-nights': (between) => {
    const [day, night] = [wave(between), bursts(between, between(600, 1500), [15, 75], [2, between(15, 30)])];
    return (second) => day(second) || night(second);
  },
  'steady-with-spikes': (between) => {
    const base = between(35, 65);
    const spike = bursts(between, between(2, 4) * 3600, [120, 480], [2 * base, Math.min(4.5 * base, 240)]);
    return (second) => spike(second) || base;
  },
} satisfies Record<string, Shape>;

export type ShapeName = keyof typeof shapes;

/** Days of one kind of traffic, sampled every 30 s from midnight UTC. The seed draws its levels and timing as well as its noise. */
export function generateTraffic(shape: ShapeName, seed: number, days = 2): Traffic {
  const random = seededRandom(seed * 31 + Object.keys(shapes).indexOf(shape));
  const between: Between = (low, high) => low + (high - low) * random();
  const rateAt = shapes[shape](between);
  const noise = between(0.06, 0.12);
  const gaussian = (): number => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const rates = Array.from({ length: (days * 86_400) / stepSeconds }, (_, index) => {
    return Math.max(0, Math.round(10 * rateAt(index * stepSeconds) * (1 + noise * gaussian())) / 10);
  });
  return evenlySampled(rates, stepSeconds, Date.UTC(2026, 0, 5));
}
