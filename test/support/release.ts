import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { needsCommit } from './needs';
import type { World } from './world';

/** Version 0.1.0. */
const RELEASE = '8eef6f0';
const ROOT = resolve(import.meta.dirname, '../..');

/** Builds the release with this checkout's libraries, once, and gives the path of its command. */
export function buildRelease(commit = RELEASE) {
  needsCommit(commit);
  const cache = join(ROOT, 'node_modules/.cache');
  const folder = join(cache, `release-${commit}`);
  if (!existsSync(folder)) {
    mkdirSync(cache, { recursive: true });
    const draft = mkdtempSync(`${folder}-`);
    const input = execFileSync('git', ['archive', commit], { cwd: ROOT, maxBuffer: 2 ** 28 });
    execFileSync('tar', ['-x', '-C', draft], { input });
    symlinkSync(join(ROOT, 'node_modules'), join(draft, 'node_modules'));
    execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: draft });
    // Another test file may have finished the same build meanwhile.
    if (existsSync(folder)) rmSync(draft, { recursive: true });
    else renameSync(draft, folder);
  }
  return join(folder, 'bin/mission-control.js');
}

/** The release's command in a world: `json` runs one that must succeed. */
export function releaseIn(world: World, commit = RELEASE) {
  const cli = buildRelease(commit);
  async function json(args: string[], options?: Parameters<World['exec']>[1]) {
    const { code, stdout, stderr } = await world.exec([process.execPath, cli, '--json', ...args], options);
    if (code !== 0) throw new Error(`the release's ${args.join(' ')} ended with ${code}: ${stdout}${stderr}`);
    return JSON.parse(stdout);
  }
  return {
    cli,
    json,
    record: (name: string, events: object[], ...args: string[]) =>
      json(['record', name, ...args], { input: events.map((event) => `${JSON.stringify(event)}\n`).join('') }),
  };
}
