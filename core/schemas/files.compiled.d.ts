// The build compiles policy.ts and snapshot.ts.
import type { ValidateFunction } from 'ajv';
import type { Policy } from '../policy/policy.ts';
import type { Snapshot } from '../snapshot.ts';

export const validatePolicy: ValidateFunction<Policy>;
export const validateSnapshot: ValidateFunction<Snapshot>;
