import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ownedAgent, sh } from '../support/recorded';
import { rounds } from '../support/rounds';
import { openTerminal } from '../support/terminal';
import { CLI, listing, makeWorld, read, type World } from '../support/world';

const KILLS = rounds(90);
const moments = (count: number, seed: number) =>
  fc.sample(fc.noBias(fc.record({ share: fc.integer({ min: 0, max: 1000 }), pick: fc.nat(), group: fc.boolean() })), {
    numRuns: count,
    seed,
  });
type Moment = ReturnType<typeof moments>[number];

/** Kills a command, alone or with its git children, at a share of the time that it takes. Says whether it was cut short. */
async function killDuring(world: World, args: string[], input: string, wholeMs: number, { share, group }: Moment) {
  const child = spawn(process.execPath, [CLI, ...args], { env: world.env, detached: true, stdio: 'pipe' });
  child.stdin.on('error', () => undefined).end(input);
  const exited = once(child, 'exit');
  // The first quarter is Node's start.
  await Promise.race([exited, delay(wholeMs * (0.25 + (0.75 * share) / 1000))]);
  if (child.exitCode === null) process.kill(group ? -child.pid : child.pid, 'SIGKILL');
  return (await exited)[1] === 'SIGKILL';
}

async function timed(work: () => Promise<unknown>) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function setUp() {
  const world = makeWorld();
  const agent = await ownedAgent(world, 'a', world.repo());
  const state = () => [listing(agent.cwd), listing(world.dir('a'))];
  const edit = (n: number) =>
    sh(
      world,
      agent.cwd,
      `echo ${n} >> a.txt; mkdir -p d${n % 3}; echo ${n} > d${n % 3}/f${n % 5}; chmod ${[600, 755, 644][n % 3]} a.txt
       rm -rf d${(n + 1) % 3}; ln -sfn to-${n} link; echo ${n} > ${world.dir('a')}/note`,
    );
  const states = new Map<number, unknown>();
  async function turn(n: number, end: () => Promise<unknown> = agent.end) {
    await agent.begin();
    edit(n);
    const known = (await agent.turns()).length;
    await end();
    const reported = (await agent.turns())[known];
    if (reported?.commit) states.set(reported.turn, state());
  }
  async function expectEveryTurnToRestore() {
    for (const [number, files] of states) {
      await agent.rollback(number);
      expect(state(), `turn ${number}`).toEqual(files);
    }
  }
  return { world, agent, state, states, turn, expectEveryTurnToRestore };
}

test('the recorder is killed again and again, and every checkpoint that was reported restores exactly', async () => {
  const { world, agent, states, turn, expectEveryTurnToRestore } = await setUp();
  let [wholeMs, killed] = [0, 0];
  for (let batch = 1; killed < KILLS; batch++) {
    for (const [n, moment] of moments(10, batch).entries()) {
      await turn(batch * 10 + n, async () => {
        if (n % 5 === 0) wholeMs = await timed(agent.end);
        else killed += Number(await killDuring(world, ['record', 'a'], '{"event":"turn_end"}\n', wholeMs, moment));
      });
      if (killed === KILLS) break;
    }
  }
  expect(world.events('a').filter(({ event }) => event === 'commit_error')).toEqual([]);
  await agent.end();
  expect(states.size).toBeGreaterThan(rounds(20) - 1);
  await expectEveryTurnToRestore();
});

test('an action is killed again and again, and the files are always as history says', async () => {
  const { world, agent, state, states, turn, expectEveryTurnToRestore } = await setUp();
  for (let n = 0; n < 6; n++) await turn(n);
  const undoStack = [state()];
  const history = async () => (await world.json(['history', 'a'])).operations;
  const rollbackMs = await timed(() => agent.rollback(0));
  /** A command that ends before its kill is aimed at earlier the next time, and one that is hit a little later. */
  const wholeMs: Record<string, number> = {
    rollback: rollbackMs,
    undo: rollbackMs,
    checkpoint: rollbackMs / 3,
    gc: rollbackMs,
  };
  let killed = 0;
  for (const moment of moments(400, 7)) {
    const [before, to] = [state(), moment.pick % 6];
    const args = [
      ['rollback', 'a', String(to)],
      ['rollback', 'a', String(to)],
      ['undo', 'a'],
      ['checkpoint', 'a'],
      ['gc', 'a'],
    ][moment.pick % 5];
    const logged = (await history()).length;
    const wasKilled = await killDuring(world, [...args, '--yes'], '', wholeMs[args[0]], moment);
    wholeMs[args[0]] *= wasKilled ? 1.1 : 0.7;
    killed += Number(wasKilled);
    await world.json(['checkpoint', 'a']);
    // History says whether it happened, and the files must agree.
    const happened = (await history()).length - logged;
    const canHappen = args[0] === 'rollback' || (args[0] === 'undo' && undoStack.length > 0);
    if (!wasKilled || !canHappen) expect(happened, args.join(' ')).toBe(Number(canHappen));
    const after = args[0] === 'undo' ? undoStack.at(-1) : states.get(to);
    expect(state(), args.join(' ')).toEqual(happened ? after : before);
    if (happened && args[0] === 'undo') undoStack.pop();
    else if (happened) undoStack.push(before);
    if (killed === KILLS) break;
  }
  expect(killed).toBe(KILLS);
  await expectEveryTurnToRestore();
});

test('the dashboard is killed during a rollback, which still runs to its end', async () => {
  const { world, agent, state, states, turn, expectEveryTurnToRestore } = await setUp();
  for (let n = 0; n < 2; n++) await turn(n);
  await world.record('a', [{ event: 'agent_end' }]);
  const safetyCheckpoints = () =>
    read(world.dir('a'), '.git/mission-control/checkpoints.jsonl').split('"safety"').length;
  for (const { share } of moments(rounds(20), 11)) {
    const saved = safetyCheckpoints();
    const terminal = openTerminal(world, [process.execPath, CLI]);
    await terminal.sees('a-source');
    terminal.press('/', 'a', 'Enter', 'r');
    await terminal.sees('Everything is saved first');
    terminal.press('y');
    // From its first checkpoint on, the rollback is in a process of its own.
    await expect.poll(() => safetyCheckpoints(), { interval: 5 }).toBeGreaterThan(saved);
    await delay(share / 10);
    process.kill(Number(terminal.tmux('display', '-p', '-t', terminal.pane, '#{pane_pid}')), 'SIGKILL');
    await expect.poll(async () => (await agent.turns()).map(({ undone }) => undone)).toEqual([false, true]);
    expect(state()).toEqual(states.get(0));
    await expect.poll(async () => (await world.run(['rollback', 'a', '1', '--yes'])).code).toBe(0);
  }
  expect((await agent.turns()).map(({ undone }) => undone)).toEqual([false, false]);
  await expectEveryTurnToRestore();
});
