import type { Driver } from '../automation/runner/driver';

export const DRIVERS: readonly Driver[] = [];
