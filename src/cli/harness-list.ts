import type { Harnesses } from '../harnesses/harness';

export const HARNESSES: Harnesses = [];
