import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { script } from '../support/model';
import { rounds } from '../support/rounds';
import { openTerminal } from '../support/terminal';
import { isRunning, read } from '../support/world';
import { makeAgentWorld } from './programs';

const EXTENSION = resolve(import.meta.dirname, '../../dist/pi-extension.js');
/** The script is in the prompt, so a turn is known by output that its command does not spell. */
const prints = (word: string, file = word) => `echo ${word} | tr a-z A-Z | tee ${file}`;

test('by hand on the old line, every turn has its commit in run after run', async () => {
  const world = await makeAgentWorld({ pi: 'old' });
  const run = async (name: string) => {
    await world.exec(['pi', '-e', EXTENSION, '-p', script('go', 'true', 'false')], { env: { PI_AGENT_NAME: name } });
    return world.git(world.dir(name), 'log', '--reverse', '--format=%s').replaceAll(name, 'NAME').split('\n').slice(2);
  };
  for (let pair = 0; pair < rounds(15); pair++) {
    for (const subjects of await Promise.all([run(`a${pair}`), run(`b${pair}`)])) {
      expect(subjects).toEqual(['[NAME:turn-0] 1 tools', '[NAME:turn-1] 1 tools', '[NAME:turn-2] no tools']);
    }
  }
  const { agents } = await world.json(['status']);
  expect(agents).toMatchObject(Array(2 * rounds(15)).fill({ status: 'done', turns: 3, errors: 1, cost: 0.0135 }));
});

test("after a rollback and in a branch, the old line's model sees the kept turns and none of the later ones", async () => {
  const world = await makeAgentWorld({ pi: 'old' });
  const nextRequest = async (...args: string[]) => {
    const seen = world.model.requests.length;
    await world.json(args);
    expect((await world.json(['wait', args[0] === 'branch' ? args[2] : args[1]])).agents[0].status).toBe('done');
    return world.model.requests[seen];
  };
  const prompt = `${`  "quotes" 'and' $(date) \`x\`\n`.repeat(700) + script('go', prints('kept'), prints('undone'))}\n`;
  expect((await nextRequest('spawn', 'a', prompt, '--target', world.repo())).prompts).toEqual([prompt]);

  const branched = await nextRequest('branch', 'a', 'b', '--turn', '0', '--prompt', script('other', prints('branch')));
  expect(branched.raw).toMatch(/^(?!.*UNDONE).*KEPT.*worktrees\/a is now/s);
  expect(['a/branch', 'b/branch', 'b/undone'].map((file) => read(world.workspace, 'worktrees', file))).toEqual([
    null,
    'BRANCH\n',
    null,
  ]);

  await world.json(['rollback', 'a', '0', '--yes']);
  expect((await nextRequest('send', 'a', script('on'))).raw).toMatch(/^(?!.*UNDONE).*KEPT/s);
  expect((await nextRequest('send', 'a', script('after a restart'))).raw).toMatch(/^(?!.*UNDONE).*KEPT/s);
  await world.json(['undo', 'a', '--yes']);
  expect((await nextRequest('send', 'a', script('back'))).raw).toMatch(/^(?!.*after a restart).*UNDONE/s);
  await world.json(['rollback', 'a', 'start', '--yes']);
  expect((await nextRequest('send', 'a', 'afresh')).prompts).toEqual(['afresh']);
});

describe.each(['new', 'old'])('the %s line', (pi) => {
  test('started by hand, it is interrupted and rewound in place, and has its slash commands', async () => {
    const world = await makeAgentWorld({ pi });
    const repo = world.repo();
    Object.assign(world.env, { PI_AGENT_NAME: 'hand', PI_TARGET_REPOS: ` ${repo}, /nowhere` });
    const terminal = openTerminal(world, ['pi', '-e', EXTENSION], { cwd: repo, columns: 140, rows: 60 });
    const enter = async (line: string, answer: string | RegExp) => {
      terminal.type(`${line} `);
      await terminal.sees(line.slice(0, 30));
      terminal.press('Enter');
      await terminal.sees(answer);
    };
    await terminal.sees('hand · start');
    await enter(script('go', prints('kept'), prints('undone'), 'echo $$ > tool.pid; sleep 600'), 'hand · turn 2');
    await expect.poll(() => read(repo, 'tool.pid')).toMatch(/\d/);
    const [tool, { pid }] = [Number(read(repo, 'tool.pid')), await world.agent('hand')];

    await world.json(['rollback', 'hand', '1', '--yes']);
    expect([isRunning(tool), read(repo, 'tool.pid')]).toEqual([false, null]);
    await enter('/shadow-git rollback 0', 'delete   undone');
    terminal.press('Enter');
    await terminal.sees('Rolled hand back to turn 0');
    await world.json(['send', 'hand', script('on', prints('later'))]);
    expect((await world.json(['wait', 'hand'])).agents).toMatchObject([{ status: 'idle', pid }]);
    expect(world.model.requests.at(-1).raw).toMatch(/^(?!.*UNDONE).*KEPT.*LATER/s);

    await enter('/shadow-git history', '[hand:rollback]');
    await enter('/shadow-git stats', 'toolCalls: 4');
    await enter('/shadow-git branch second', 'on the new branch second');
    await enter('/shadow-git branches', '* second');
    await enter('/shadow-git disable', /hand · turn \d+ · recording off/);
    await enter('/shadow-git enable', 'Recording is on');
    await enter('/mc-widget on', '1 idle');
    await enter('/mc', 'open in a split');
    await terminal.sees('? help', terminal.tmux('list-panes', '-F', '#{pane_id}').trim().split('\n').at(-1));

    await world.json(['stop', 'hand']);
    await world.json(['send', 'hand', script('after a restart')]);
    await world.json(['wait', 'hand']);
    expect(world.model.requests.at(-1).raw).toMatch(/^(?!.*UNDONE).*KEPT.*LATER.*after a restart/s);
  });
});

test("a pi that an agent starts stays out of that agent's timeline, and the agent has our command", async () => {
  const world = await makeAgentWorld();
  await world.json([
    'spawn',
    'a',
    script('go', `pi -e ${EXTENSION} -p inner </dev/null`, 'mission-control status --line > seen'),
  ]);
  expect((await world.json(['wait', 'a'])).agents).toMatchObject([{ status: 'done', turns: 3, errors: 0 }]);
  expect([world.model.requests.length, read(world.dir('a'), 'seen')]).toEqual([
    4,
    expect.stringContaining('1 running'),
  ]);
});
