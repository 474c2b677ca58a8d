import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shell-quote';
import type { Action } from '../actions/action';
import { runner } from '../actions/automation/runner';
import { makeContext, prepare } from '../actions/perform';
import { spawn } from '../actions/spawn';
import { stop } from '../actions/stop';
import { goalCancel, goalRun } from '../actions/stories/actions';
import { privateGit } from '../data/git/git';
import { makeFolder, makeScratch, remove } from '../data/os/files';
import { configPath } from '../data/store/config';
import type { Workspace } from '../data/store/workspace';
import { liveIds } from '../features/stories/store';
import { DEMO_CAST, DEMO_PROJECT } from '../harnesses/demo/scripts';
import { DEMO_PRD } from '../harnesses/demo/stories';

const PACE_MS = 700;

function makeProject(path: string): string {
  for (const [file, content] of Object.entries(DEMO_PROJECT)) {
    makeFolder(dirname(join(path, file)));
    writeFileSync(join(path, file), content);
  }
  const git = privateGit(path, {});
  git(['init', '-q', '--template=', '--initial-branch=main']);
  git(['add', '--all']);
  git(['commit', '-q', '-m', 'Open the shop']);
  return path;
}

function storyRun(scratch: string): object {
  const prd = join(scratch, 'prd.json');
  writeFileSync(prd, JSON.stringify(DEMO_PRD));
  return { prd, ladder: 'demo', reviewer: 'demo', maxAttempts: '2', test: quote([process.execPath, '--test']) };
}

/** Runs `show` on scripted agents in a scratch project. In a workspace that the user named, all of it stays afterwards. */
export async function withDemo(
  chosen: string | undefined,
  { isLive, stories }: { isLive: boolean; stories: boolean },
  show: (workspace: Workspace) => Promise<void>,
): Promise<void> {
  const scratch = makeScratch();
  const workspace = { root: chosen ?? join(scratch, 'workspace'), checkout: join(scratch, 'shop') };
  const perform = (action: Action, input: object): Promise<unknown> =>
    prepare(
      action,
      input,
      makeContext(workspace, () => undefined),
    ).apply();
  // The demo's agents work on its own project, whatever this shell was set up for.
  for (const name of ['PI_TARGET_REPOS', 'PI_SHADOW_GIT_DISABLED']) delete process.env[name];
  try {
    makeProject(workspace.checkout);
    const args = isLive ? ['--pace', String(PACE_MS)] : [];
    const config = { harness: 'demo', headless: true, args: { demo: args } };
    if (!chosen) writeFileSync(configPath(makeFolder(workspace.root)), JSON.stringify(config));
    if (stories) await perform(goalRun, storyRun(scratch));
    else
      for (const { name, prompt } of DEMO_CAST)
        await perform(spawn, { name, prompt, harness: 'demo', headless: true, args });
    await show(workspace);
  } finally {
    if (!chosen) {
      for (const id of liveIds(workspace.root)) await perform(goalCancel, { id });
      if (stories) await perform(runner, { stop: true });
      await perform(stop, { all: true });
      remove(scratch);
    }
  }
}
