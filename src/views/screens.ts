import { AGENTS } from './agents/screen';
import { AUTOMATION } from './automation';
import { HANDOFF } from './handoff';
import { HISTORY } from './history';
import type { Screen } from './ui';
import { WORK } from './work/screen';

/** In the order of their number keys. */
export const SCREENS: readonly [Screen, ...Screen[]] = [AGENTS, WORK, AUTOMATION, HANDOFF, HISTORY];
