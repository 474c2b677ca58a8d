import { claude } from '../harnesses/claude/harness';
import { codex } from '../harnesses/codex/harness';
import { demo } from '../harnesses/demo/harness';
import type { Harnesses } from '../harnesses/harness';
import { pi } from '../harnesses/pi/harness';

export const HARNESSES: Harnesses = [pi, claude, codex, demo];
