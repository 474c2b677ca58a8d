import { isPresent } from '../../data/git/repo';
import { interruptible } from '../../data/os/interruption';
import { configOrDefaults } from '../../data/store/config';
import { withTrusted } from '../../data/store/project';
import type { Sandbox, Target } from '../../domain/agent';
import { explanationOf } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { setupCommand } from '../checkout/prepare-worktree';
import { type Owner, ownVariables, variablesIn } from '../checkout/variables';
import { runCheck } from './run-check';

const TIMEOUT_SECONDS = 300;

/** Returns warnings. The agent may have changed what the command runs, so with a sandbox it runs in that. */
export async function tearDown(
  root: string,
  worktree: Target,
  owner: Owner,
  sandbox?: Sandbox | null,
): Promise<string[]> {
  const { teardown: line, env } = withTrusted(configOrDefaults(root), worktree.project);
  if (!line) return [];
  if (!isPresent(worktree)) return [`${worktree.path} is gone, so the teardown command could not run there: ${line}`];
  try {
    const { argv, env: own } = setupCommand(line, worktree.project, env);
    const variables = sandbox ? ownVariables(worktree, owner, env, {}) : variablesIn(root, worktree, owner, env);
    const { exitCode, outcome, output } = await interruptible((stop) =>
      runCheck({
        stop,
        argv,
        cwd: worktree.path,
        env: { ...variables, ...own },
        tag: crypto.randomUUID(),
        timeoutSeconds: TIMEOUT_SECONDS,
        confinement: sandbox ? { root, sandbox, worktree } : undefined,
      }),
    );
    return exitCode === 0 ? [] : [[`The teardown command ${outcome}: ${line}`, ...lastLines(output, 10)].join('\n  ')];
  } catch (error) {
    return [`The teardown command could not run: ${explanationOf(error)}`];
  }
}
