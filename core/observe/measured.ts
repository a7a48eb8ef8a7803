/** What was seen of one trigger's group over time. */
export interface Measured {
  readonly commitIntervalSeconds?: number;
}
