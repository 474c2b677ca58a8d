import { AGENTS } from './agents/screen';
import { HANDOFF } from './handoff/screen';
import type { Screen } from './ui';

/** In the order of their number keys. */
export const SCREENS: readonly [Screen, ...Screen[]] = [AGENTS, HANDOFF];
