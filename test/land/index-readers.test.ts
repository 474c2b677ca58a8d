import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeWorld, read, type World, write } from '../support/world';
import { oneAgent } from './support';

/** Puts a git on the PATH that is slow to read an index, and notes each one that was replaced while it had it open. */
function watchIndexReaders(world: World) {
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  write(world.base, {
    'bin/git': `#!/bin/sh
index=\${GIT_INDEX_FILE:-$GIT_DIR/index}
case " $* " in *' ls-files '*)
  if [ -e "$index" ]; then
    exec 9< "$index"; sleep 0.15
    [ /dev/fd/9 -ef "$index" ] || echo "$index" >> ${world.base}/replaced
  fi ;;
  *) sleep 0.02 ;;
esac
exec ${git} "$@"
`,
  });
  chmodSync(join(world.base, 'bin/git'), 0o755);
  vi.stubEnv('PATH', `${world.base}/bin:${process.env.PATH}`);
  onTestFinished(() => vi.unstubAllEnvs());
  return () => read(world.base, 'replaced');
}

// Some disks, such as those behind FUSE, fail the reader of a file that is replaced.
test('no index is replaced while it is read, in a checkpoint, a check or a merge', async () => {
  const world = makeWorld();
  const config = { setup: 'touch -t 202001010000 g', checks: { test: 'true' } };
  const { a, user, passes, land } = await oneAgent({ config }, world);
  const replaced = watchIndexReaders(world);
  a.turn('echo new > h; touch -t 202001010000 g');
  expect(await passes()).toBe(true);
  await land();
  expect(user('git show HEAD:h')).toBe('new');
  expect(replaced()).toBeNull();
});
