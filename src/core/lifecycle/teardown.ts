import { isPresent } from '../../data/git/repo';
import { orLog } from '../../data/os/debug-log';
import { configOrDefaults } from '../../data/store/config';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { leasedPort } from '../../data/store/ports';
import { readProjectFile, trustCommand, withTrusted } from '../../data/store/project';
import type { Sandbox, Target } from '../../domain/agent';
import { explanationOf } from '../../domain/refusal';
import { lastLines } from '../../domain/text';
import { setupCommand } from '../checkout/prepare-worktree';
import { type Owner, ownVariables, variablesIn } from '../checkout/variables';
import { runCheck } from '../checks/run-check';
import { ensurePorts } from '../runtime/ports';

/** Runs the config's `teardown` in a worktree that is about to go. The worktree goes whatever comes of it. */

const TIMEOUT_SECONDS = 300;

export function teardownLine(root: string, { project }: Target): string | undefined {
  return withTrusted(configOrDefaults(root), project).teardown || undefined;
}

/** Says so if the repo's file has a teardown command that would not run. */
export function remarksOnUntrusted(root: string, worktree: Target): string[] {
  const { state, settings, path } = orLog('reading the shared settings', () => readProjectFile(worktree.project)) ?? {};
  const isWaiting = state === 'untrusted' && settings?.teardown && configOrDefaults(root).teardown === undefined;
  if (!isWaiting || settings.teardown === teardownLine(root, worktree)) return [];
  return [
    `The teardown command that ${path} now has is not trusted, so it is not run. \`${trustCommand(worktree.project)}\` shows it.`,
  ];
}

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
    const { argv, env: own } = setupCommand(line, worktree.project);
    const variables = sandbox ? ownVariables(worktree, owner, env, {}) : variablesIn(root, worktree, owner, env);
    const { exitCode, outcome, output } = await runCheck({
      argv,
      cwd: worktree.path,
      env: { ...variables, ...own },
      tag: crypto.randomUUID(),
      timeoutSeconds: TIMEOUT_SECONDS,
      confinement: sandbox ? { root, sandbox, worktree } : undefined,
    });
    return exitCode === 0 ? [] : [[`The teardown command ${outcome}: ${line}`, ...lastLines(output, 10)].join('\n  ')];
  } catch (error) {
    return [`The teardown command could not run: ${explanationOf(error)}`];
  }
}

/** For the worktree of a run of stories, which owns its ports itself. */
export function tearDownRun(root: string, worktree: Target, sandbox: Sandbox | null): Promise<string[]> {
  return tearDown(root, worktree, { id: worktree.path, port: leasedPort(worktree.path) }, sandbox);
}

/** Gives an agent that is back from the trash its ports. Returns what it still lacks. */
export async function afterReturn(agent: LoadedAgent): Promise<string[]> {
  const { root, name, spec, config, project } = agent;
  const failures = spec.port
    ? await ensurePorts(agent).then(
        () => [],
        (error) => [explanationOf(error)],
      )
    : [];
  const { setup } = withTrusted(config, project);
  const wasTornDown = setup && spec.targets.some((target) => target.owned && teardownLine(root, target));
  return [
    ...failures,
    ...(wasTornDown ? [`The teardown command has run for ${name}, so its worktree may need this again: ${setup}`] : []),
  ];
}
