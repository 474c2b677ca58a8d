import { demo } from '../harnesses/demo/harness';
import type { Harnesses } from '../harnesses/harness';
import { pi } from '../harnesses/pi/harness';

export const HARNESSES: Harnesses = [pi, demo];
