import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import { freshReader } from '../../src/core/fleet/agent-reader';
import { CACHE_VERSION } from '../../src/core/fleet/caches';
import { AgentPaths } from '../../src/data/store/paths';
import { summaryFold } from '../../src/data/store/summary-fold';
import { makeWorld } from '../support/world';

/** When this test fails, raise CACHE_VERSION and add its digest. Users have caches of the versions that are here. */
const DIGESTS = {
  1: '967306793854ee95c8dbe5ac51d7d19b6af14221',
  2: 'd0def8c40e44d4eece3cb9209e417421cc4a1f97',
  3: '63edc984734a1104ea3353a60d98e688c97e3698',
};

const NAMES = `session_start session_shutdown turn_start tool_call tool_result turn_end usage waiting answered agent_end
  supervised launched idle exited stopping stopped dismissed pause_requested paused resumed message_queued message_delivered
  message_withdrawn messages_dropped usage_limit limit_watched limit_left enabled disabled rollback undo redo merge branch
  branched checkpoint unobserved commit_error patch_captured unrecorded mine waits_for handled settings context`.split(
  /\s+/,
);
const VALUES = {
  ...{ other: NAMES, turn: [0, 5], to: [null, 1], pid: [7], oneShot: [true, false], signal: ['SIGKILL'], home: ['/h'] },
  ...{
    prompt: ['Go.'],
    cause: ['loop'],
    queued: [0, 1],
    count: [2],
    reason: ['limit'],
    resetsAt: [9],
    message: ['Hm.'],
  },
  ...{ tool: ['bash'], input: [{ command: 'ls' }], toolResultCount: [0, 1], reply: ['Done.'], commit: ['abc'] },
  ...{ cost: [0.5], tokens: [{ input: 3 }], model: ['m'], estimated: [true], backlog: [true] },
  ...{ mode: ['plan'], context: [{ used: 1, size: 9 }], tasks: [[], ['make']], isCommand: [true] },
  ...{ error: [false, false, true, 'failed'], interrupted: [true] },
};

/** The same lines on every run, each with about half of the fields. */
function* lines(count: number) {
  let seed = 1;
  const pick = (choices: unknown[]) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return choices[seed % choices.length];
  };
  for (let ts = 1; ts <= count; ts++) {
    const fields = Object.entries(VALUES).map(([key, values]) => [key, pick([pick(values), undefined])]);
    yield `${JSON.stringify({ ts, event: pick(NAMES), ...Object.fromEntries(fields) })}\n`;
  }
}

test('what a cache holds does not change without a new version', async () => {
  const digest = createHash('sha1');
  const summary = summaryFold.start();
  for (const line of lines(5000)) {
    summaryFold.lines(summary, Buffer.from(line));
    digest.update(JSON.stringify(summary));
  }
  const world = makeWorld();
  await world.record('a', [{ event: 'turn_end', reply: 'Done.' }]);
  const { cache } = freshReader(new AgentPaths(world.workspace, 'a'));
  // Its values name this run's files and times, so only its shape counts.
  digest.update(JSON.stringify(cache, (_, value) => (typeof value === 'object' ? value : typeof value)));
  expect(digest.digest('hex')).toBe(DIGESTS[CACHE_VERSION]);
});
