import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LINES, oneAgent, set } from '../land/support';
import { interceptGit } from '../support/recorded';
import { isPartRun } from '../support/rounds';
import { CLI, read } from '../support/world';

const LAND = ['merge', 'a', '--commit', '--check', '--yes', '--message', 'Ours'];
const added = (patch: string) => patch.match(/^\+[^+].*/gm) ?? [];

/** A landing with a hook that formats, beside the user's staged and unstaged hunks. `reset` brings that state back. */
async function setUp() {
  const landing = await oneAgent({ config: { checks: { test: 'grep a f' } } });
  const { world, a, user, hook } = landing;
  a.turn(`${set('1', 'A')}; echo new > n; rm g`);
  user(`${set('5', 'staged')}; git add f; ${set('9', 'unstaged')}`);
  hook('pre-commit', 'sed -i s/A/a/ f; git add f');
  const folders = ['project', 'ws'].map((name) => [join(world.base, name), join(world.base, `saved-${name}`)]);
  const copy = (from: string, to: string) => {
    rmSync(to, { recursive: true, force: true });
    cpSync(from, to, { recursive: true, preserveTimestamps: true });
  };
  for (const [live, saved] of folders) copy(live, saved);
  /** Says whether the landing got as far as that call. The shell becomes our command, so `$$` is its id. */
  async function killAt(call: number) {
    for (const [live, saved] of folders) copy(saved, live);
    const env = interceptGit(world, `[ $n != ${call} ] || { kill -9 $OURS; exit 1; }`);
    const argv = ['sh', '-c', 'OURS=$$ exec "$@"', 'sh', process.execPath, CLI, ...LAND];
    return (await world.exec(argv, { env })).code !== 0;
  }
  return { ...landing, killAt };
}

const AFTERWARDS = ['finishes', 'reverses', 'commits, and then finishes', 'lands again'];

test.for(AFTERWARDS)(
  'killed before each git call, nothing is lost and the words are true when the user %s',
  async (way) => {
    const { world, project, user, everything, killAt } = await setUp();
    const before = everything();
    const isLanded = () => user('git log --format=%s').includes('Ours');
    let unfinished = 0;
    // With TEST_SHARE, each way takes its own share of the calls.
    const stride = isPartRun ? 3 * AFTERWARDS.length : 1;
    for (let call = 1 + (isPartRun ? 3 * AFTERWARDS.indexOf(way) : 0); await killAt(call); call += stride) {
      const isUnfinished = (await world.json(['status'])).warnings.join().includes('unfinished');
      if (isUnfinished) unfinished++;
      else if (!isLanded()) expect(everything(), `call ${call}`).toEqual(before);
      if (way === 'lands again') await world.json(LAND);
      else if (!isUnfinished) continue;
      else if (way === 'reverses') {
        expect((await world.json(['undo', 'a', '--yes'])).message).toContain('Reversed');
        expect(everything(), `call ${call}`).toEqual(before);
        continue;
      } else if (way === 'finishes') await world.json(['redo', 'a', '--yes']);
      else {
        const theirs = user('echo > h; git add h; git commit -qnm Theirs h; git rev-parse HEAD');
        const { message } = await world.json(['redo', 'a', '--yes']);
        expect(message.includes('as commit'), `call ${call}: ${message}`).toBe(isLanded());
        expect(user('git rev-parse HEAD')).toBe(theirs);
        expect(read(project, 'f')).toBe(LINES.replace('1', 'a').replace('5', 'staged').replace('9', 'unstaged'));
        continue;
      }
      expect(user('git log --format=%s'), `call ${call}`).toBe('Ours\nFirst');
      expect(added(user('git show'))).toEqual(['+a', '+new']);
      expect(added(user('git diff --cached'))).toEqual(['+staged']);
      expect(added(user('git diff'))).toEqual(['+unstaged']);
    }
    if (!isPartRun) expect(unfinished).toBeGreaterThan(3);
  },
);
