import { runHook } from '../core/runtime/hooks/run';
import { logError } from '../data/os/debug-log';
import { CLAUDE_HOOKS } from '../harnesses/claude/events';
import { CODEX_HOOKS } from '../harnesses/codex/events';

const [name, origin] = process.argv.slice(2);
const adapter = [CLAUDE_HOOKS, CODEX_HOOKS].find((candidate) => candidate.name === name);
// Whatever goes wrong here, the agent goes on.
if (adapter) runHook(adapter, origin === 'launched').catch((error) => logError(`running a hook of ${name}`, error));
