import { orLog } from '../../data/os/debug-log';
import { killProcessTree } from '../../data/os/processes';
import { GRACE_MS } from '../../data/os/run-command';
import { configOrDefaults } from '../../data/store/config';
import type { LoadedAgent } from '../../data/store/loaded-agent';
import { leasedPort } from '../../data/store/ports';
import { readProjectFile, trustCommand, withTrusted } from '../../data/store/project';
import type { Sandbox, Target } from '../../domain/agent';
import { explanationOf } from '../../domain/refusal';
import { tearDown } from '../checks/run-teardown';
import { ensurePorts } from '../runtime/ports';

/** Runs the config's `teardown` in a worktree that is about to go. The worktree goes whatever comes of it. */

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

/** For the worktree of a run of stories, which owns its ports itself. `tag` marks what its `setup` started. */
export async function tearDownRun(
  root: string,
  worktree: Target,
  sandbox: Sandbox | null,
  tag: string,
): Promise<string[]> {
  const warnings = await tearDown(root, worktree, { id: worktree.path, port: leasedPort(worktree.path) }, sandbox);
  await killProcessTree({ tag, graceMs: GRACE_MS });
  return warnings;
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
