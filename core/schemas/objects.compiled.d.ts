// The build compiles objects.ts, so that no command pays for compiling a schema at start.
import type { ValidateFunction } from 'ajv';

export const validateScaledObject: ValidateFunction;
export const validateScaledJob: ValidateFunction;
