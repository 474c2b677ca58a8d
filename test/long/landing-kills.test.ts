import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, test } from 'vitest';
import { LINES, oneAgent, set } from '../land/support';
import { interceptGit } from '../support/recorded';
import { isPartRun } from '../support/rounds';
import { CLI, read } from '../support/world';

const LAND = ['merge', 'a', '--commit', '--check', '--yes', '--message', 'Ours'];
const added = (patch: string) => patch.match(/^\+[^+].*/gm) ?? [];

/** A landing with a hook that formats, beside the user's staged and unstaged hunks. */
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
  /** Starts from the saved state, and gives how many git calls were begun. The shell becomes our command, so `$$` is its id. */
  async function killAt(call: number) {
    for (const [live, saved] of folders) copy(saved, live);
    const env = interceptGit(world, `echo $n > ${world.base}/calls; [ $n != ${call} ] || { kill -9 $OURS; exit 1; }`);
    await world.exec(['sh', '-c', 'OURS=$$ exec "$@"', 'sh', process.execPath, CLI, ...LAND], { env });
    return Number(read(world.base, 'calls'));
  }
  return { ...landing, killAt };
}

test('killed before each git call of a landing, nothing is lost and every message is true', async () => {
  const { world, project, user, everything, killAt } = await setUp();
  const before = everything();
  const isLanded = () => user('git log --format=%s').includes('Ours');
  function expectLanded() {
    expect(user('git log --format=%s')).toBe('Ours\nFirst');
    expect(added(user('git show'))).toEqual(['+a', '+new']);
    expect(added(user('git diff --cached'))).toEqual(['+staged']);
    expect(added(user('git diff'))).toEqual(['+unstaged']);
  }
  const ways = {
    async landAgain() {
      await world.json(LAND);
      expectLanded();
    },
    async finish() {
      await world.json(['redo', 'a', '--yes']);
      expectLanded();
    },
    async reverse() {
      expect((await world.json(['undo', 'a', '--yes'])).message).toContain('Reversed');
      expect(everything()).toEqual(before);
    },
    async commitAndThenFinish() {
      const theirs = user('echo > h; git add h; git commit -qnm Theirs h; git rev-parse HEAD');
      const { message } = await world.json(['redo', 'a', '--yes']);
      expect(message.includes('as commit'), message).toBe(isLanded());
      expect(user('git rev-parse HEAD')).toBe(theirs);
      expect(read(project, 'f')).toBe(LINES.replace('1', 'a').replace('5', 'staged').replace('9', 'unstaged'));
    },
  };
  let calls = 0;
  onTestFailed(() => console.log(`Killed before call ${calls}`));
  const all = await killAt(0);
  let unfinished = 0;
  for (calls = 1; calls <= all; calls++) {
    // With TEST_SHARE, it tries few of the early calls, before which nothing is written.
    if (isPartRun && calls % (calls > all - 16 ? 2 : 25)) continue;
    await killAt(calls);
    const isUnfinished = (await world.json(['status'])).warnings.join().includes('unfinished');
    if (!isUnfinished && !isLanded()) expect(everything()).toEqual(before);
    const choices = isUnfinished ? Object.values(ways) : [ways.landAgain];
    for (const [at, way] of (isPartRun ? [choices[unfinished % choices.length]] : choices).entries()) {
      if (at) await killAt(calls);
      await way();
    }
    if (isUnfinished) unfinished++;
  }
  expect(unfinished).toBeGreaterThan(3);
});
