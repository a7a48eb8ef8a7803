export type KedaComponent = 'operator' | 'metrics-api' | 'admission-webhook';

export interface ComponentHealth {
  readonly component: KedaComponent;
  /** Only the admission webhook is optional, and so can be `not installed`. */
  readonly state: 'healthy' | 'unhealthy' | 'not installed' | 'unknown';
  /** A sentence. */
  readonly detail: string;
}
