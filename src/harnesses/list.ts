import type { Harnesses } from '../core/harness/harness';
import { claude } from './claude/harness';
import { codex } from './codex/harness';
import { demo } from './demo/harness';
import { opencode } from './opencode/harness';
import { pi } from './pi/harness';

export const HARNESSES: Harnesses = [pi, claude, codex, opencode, demo];
