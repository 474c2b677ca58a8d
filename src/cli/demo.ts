import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Action } from '../actions/action';
import { spawn } from '../actions/spawn';
import { stop } from '../actions/stop';
import { configPath } from '../data/config';
import { makeFolder, makeScratch, remove } from '../data/files';
import { privateGit } from '../data/git';
import type { Workspace } from '../data/workspace';
import { DEMO_CAST, DEMO_PROJECT } from '../harnesses/demo/scripts';
import { makeContext, prepare } from './perform';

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

/** Runs `show` on scripted agents in a scratch project. In a workspace that the user named, all of it stays afterwards. */
export async function withDemo(
  chosen: string | undefined,
  isLive: boolean,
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
    for (const { name, prompt } of DEMO_CAST)
      await perform(spawn, { name, prompt, harness: 'demo', headless: true, args });
    await show(workspace);
  } finally {
    if (!chosen) {
      await perform(stop, { all: true });
      remove(scratch);
    }
  }
}
