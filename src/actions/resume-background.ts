import { existsSync } from 'node:fs';
import { Refusal } from '../domain/refusal';
import { automationFolder } from '../features/automation/paths';
import { hasBackgroundWork } from '../features/automation/runner/driver';
import { ensureRunner, livingRunner } from '../features/automation/runner/presence';
import { Store } from '../features/automation/store';
import { isDriven } from '../features/stories/driver';
import { liveIds } from '../features/stories/store';
import { command } from './inputs';

/** Starts a workspace's runner if work waits for one. Gives the runs of stories that go on with it, or else undefined. */
export function resumeRunner(root: string): string[] | undefined {
  if (!existsSync(automationFolder(root)) || livingRunner(root)) return undefined;
  const runs = liveIds(root).filter((id) => !isDriven(root, id));
  if (!runs.length && !hasBackgroundWork(new Store(root).read(), Date.now())) return undefined;
  if (ensureRunner(root)) return runs;
  throw new Refusal(
    'runner_failed',
    'It did not start.',
    `Run \`${command('runner', '--workspace', root)}\` in your own shell.`,
  );
}
