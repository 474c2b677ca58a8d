import { AGENTS } from './agents/screen';
import { AUTOMATION } from './automation/screen';
import { HANDOFF } from './handoff/screen';
import { HISTORY } from './history/screen';
import type { Screen } from './ui';
import { WORK } from './work/screen';

/** In the order of their number keys. */
export const SCREENS: readonly [Screen, ...Screen[]] = [AGENTS, WORK, AUTOMATION, HANDOFF, HISTORY];
