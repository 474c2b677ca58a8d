import { execFileSync } from 'node:child_process';
import { setTimeout as pause } from 'node:timers/promises';

/** Whatever a test starts inherits a home or a temporary folder under `base`, also after its parent has gone. */
function startedUnder(base: string) {
  // A test may have given this process that home too, and `ps` would then find itself.
  const env = { PATH: '/usr/bin:/bin' };
  return execFileSync('ps', ['axeww', '-o', 'pid=,command='], { env, encoding: 'utf8', maxBuffer: 1 << 30 })
    .split('\n')
    .filter((line) => line.includes(` HOME=${base}/`) || line.includes(` TMPDIR=${base}/`));
}

/**
 * Kills what a test left running, and waits until it is gone. Some processes outlive their command by design, such as
 * the dashboard's reader and its actions, and a folder cannot be removed while they write there.
 * `stop` comes first, where anything is left.
 */
export async function endLeftRunning(base: string, stop?: () => unknown) {
  if (!startedUnder(base).length) return;
  await stop?.();
  const deadline = Date.now() + 30_000;
  for (let left = startedUnder(base); left.length; left = startedUnder(base)) {
    if (Date.now() > deadline) throw new Error(`These processes do not end:\n${left.join('\n')}`);
    for (const line of left) {
      try {
        process.kill(Number.parseInt(line, 10), 'SIGKILL');
      } catch (error) {
        if (error.code !== 'ESRCH') throw error;
      }
    }
    await pause(20);
  }
}
