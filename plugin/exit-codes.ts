export const exitCodes = { passed: 0, findings: 1, notChecked: 2 } as const;
