import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import { withRecording } from '../../src/core/record/recording';
import { endTurn, startTurn } from '../../src/core/record/turns';
import { AgentPaths } from '../../src/data/store/paths';
import { daysLater } from './clock';
import { inProcess } from './in-process';
import { sh } from './recorded';
import { listing, makeWorld } from './world';

const NAMES = ['a', 'b', 'dir/c', 'local.db', 'out/x'];
const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n9\n';

const name = fc.constantFrom(...NAMES);
const edit = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.tuple(name, fc.constantFrom(1, 5, 9), fc.nat(999)).map(([path, line, n]) => {
      const change = `sed '${line}s/.*/edit ${n}/' ${path} > t.tmp; cat t.tmp > ${path}; rm t.tmp`;
      return `mkdir -p "$(dirname ${path})"; [ -f ${path} ] || seq 9 > ${path}; ${change}`;
    }),
  },
  name.map((path) => `rm -f ${path}`),
  fc.constantFrom('git clean -fdxq', 'git add -A'),
  {
    weight: 2,
    arbitrary: fc
      .subarray(['local.db', 'out/', 'b'])
      .map((rules) => `printf '%s\\n' '#' ${rules.join(' ')} > .gitignore`),
  },
  fc.constant('git add -A; git diff --cached --quiet || git commit -qm Step'),
);
const edits = fc.array(edit, { minLength: 1, maxLength: 3 }).map((commands) => commands.join('\n'));
const who = fc.constantFrom('x', 'y');
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ do: fc.constant('turn'), who, edits }) },
  {
    weight: 3,
    arbitrary: fc.record({
      do: fc.constant('user'),
      edits: fc.oneof({ weight: 4, arbitrary: edits }, fc.constant('git checkout -q .')),
    }),
  },
  { weight: 4, arbitrary: fc.record({ do: fc.constant('merge'), who, force: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('rollback'), who, pick: fc.nat(), force: fc.boolean() }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('undo'), who, pick: fc.option(fc.nat()), force: fc.boolean() }) },
  fc.record({ do: fc.constant('rm'), who, force: fc.boolean() }),
);

const EXPECTED_REFUSALS = ['conflict', 'unmerged', 'nothing_to_undo', 'already_undone', 'unknown_agent'];

async function play(steps, waits: boolean[]) {
  const world = makeWorld();
  const project = world.repo({ a: LINES, b: LINES, 'dir/c': LINES });
  sh(world, project, 'seq 9 > local.db');
  const prepare = inProcess(world);
  const act = async (verb: string, input: object) => (await prepare(verb, input).apply()).data;
  const worktreeOf = (agent: string) => join(world.workspace, 'worktrees', agent);
  const disk = () => {
    const folders = [project, ...['x', 'y'].map(worktreeOf)];
    return folders.map((folder) => (existsSync(folder) ? listing(folder) : null));
  };

  async function spawnWithCarry(agent: string) {
    await world.json([
      'spawn',
      agent,
      'Take notes',
      '--harness',
      'demo',
      '--headless',
      '--carry',
      '--target',
      project,
      '--',
      '--pace',
      '0',
    ]);
    await world.json(['wait', agent]);
    await act('stop', { agent });
  }

  async function inputFor({ do: verb, who: agent, pick, force }) {
    if (verb === 'rollback') {
      const { checkpoints } = await act('log', { agent });
      return { agent, force, turn: checkpoints[pick % checkpoints.length].id };
    }
    // An agent that came back under another name would be out of this model's sight.
    const operations = verb === 'undo' && pick !== null ? (await act('history', { agent })).operations : [];
    const candidates = operations.filter(({ summary }) => !summary.includes('removed'));
    return { agent, agents: [agent], force, op: candidates[pick % candidates.length]?.id };
  }

  for (const [at, next] of steps.entries()) {
    if (next.who && !existsSync(world.dir(next.who))) await spawnWithCarry(next.who);
    if (next.do === 'user') sh(world, project, next.edits);
    else if (next.do === 'turn') {
      const paths = new AgentPaths(world.workspace, next.who);
      withRecording(paths, (recording) => startTurn(recording));
      sh(world, worktreeOf(next.who), next.edits);
      withRecording(paths, (recording) => endTurn(recording, {}));
    } else {
      const before = disk();
      const where = `step ${at}, ${next.do} ${next.who}`;
      const result = await act(next.do, await inputFor(next)).catch((refusal) => {
        if (!EXPECTED_REFUSALS.includes(refusal.code)) throw refusal;
      });
      const [after, op] = [disk(), result?.operation ?? result?.operations?.[0]];
      if (op) {
        if (next.do === 'rm' || waits[at % waits.length]) {
          world.git(project, 'gc', '-q', '--prune=now');
          await world.json(['record', 'unrelated'], { input: '', ...daysLater(21) });
        }
        const undone = await act('undo', { agent: next.who, op });
        expect(disk(), `the undo of ${where}`).toEqual(before);
        world.git(project, 'fsck', '--no-dangling');
        await act('undo', { agent: next.who, op: undone.operation });
        expect(disk(), `the redo of ${where}`).toEqual(after);
      } else expect(after, `${where}, which was refused or had nothing to do`).toEqual(before);
    }
  }
}

/** Whatever was on disk before a command can be had back with a command, ignored files included, also weeks later. */
export function checkNothingIsLost(numRuns: number, seed: number) {
  const steps = fc.array(step, { minLength: 14, maxLength: 20 });
  return fc.assert(fc.asyncProperty(steps, fc.array(fc.boolean(), { minLength: 5 }), play), {
    numRuns,
    seed,
    endOnFailure: true,
  });
}
