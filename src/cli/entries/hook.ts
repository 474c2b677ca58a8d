import { CLAUDE_HOOKS } from '../../harnesses/claude/events';
import { CODEX_HOOKS } from '../../harnesses/codex/events';
import { runHook } from '../../harnesses/hooks/run';

const [name, origin] = process.argv.slice(2);
const dialect = [CLAUDE_HOOKS, CODEX_HOOKS].find((candidate) => candidate.name === name);
// Whatever goes wrong here, the agent goes on. What could be logged has been.
if (dialect) runHook(dialect, origin === 'launched').catch(() => undefined);
