import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { quickAgent } from '../support/in-process';
import { makeWorld, read, write } from '../support/world';

const SECRET = 'API_KEY=swordfish\nPORT=3000\n';
const RULES = '.env\nnotes.md\nlocal/\n*.dump\n';

/** The user has put `files` into its worktree, or with `shared` into the checkout. */
async function agentBeside(files: Record<string, string> = { '.env': SECRET }, shared = false) {
  const world = makeWorld();
  const repo = world.repo({ 'a.txt': 'one\n', '.gitignore': RULES });
  const agent = await quickAgent(world, repo, { shared });
  write(agent.cwd, files);
  agent.turn('echo two > a.txt');
  const patches = join(world.workspace, 'target-patches');
  return {
    ...agent,
    repo,
    work: async () => (await agent.act('diff')).files.map(({ path }) => path),
    patches: () => readdirSync(patches).reduce((text, file) => text + read(patches, file), ''),
  };
}

test.each([
  ['staged at once', ['cp .env env.txt; git add -A']],
  ['renamed and committed at once', ['mv .env settings.bak; git add -A; git commit -qm Move']],
  ['made after a stash of everything', ['git stash -aq', 'git stash pop -q; cp .env env.txt']],
  ['made in the turn that edits it', ['echo MORE=1 >> .env; cp .env env.txt']],
  ['made into an example that still has the key', ['cp .env .env.example', 'sed -i /PORT/d .env.example']],
])("a secret's copy that is %s is in no diff or patch", async (_, lines) => {
  const { turn, work, patches } = await agentBeside();
  for (const line of lines) turn(line);
  expect([await work(), patches().includes('swordfish')]).toEqual([['a.txt'], false]);
});

async function agentWithExample() {
  const agent = await agentBeside();
  agent.turn('cp .env .env.example');
  agent.turn('sed -i s/swordfish// .env.example');
  return agent;
}

test('an example that was copied from a secret lands once its keys are taken out', async () => {
  const { act, repo } = await agentWithExample();
  await act('merge');
  expect(read(repo, '.env.example')).toBe('API_KEY=\nPORT=3000\n');
});

test('it is hidden again when a rollback puts the keys back', async () => {
  const { act, work } = await agentWithExample();
  await act('rollback', { turn: '1' });
  expect(await work()).toEqual(['a.txt']);
});

test("an ignored file of the user's is work in a worktree too once they have git track it", async () => {
  const { turn, sh, act, work } = await agentBeside({ 'notes.md': 'Mine.\n' });
  turn('echo .env > .gitignore');
  sh('git add notes.md');
  await act('checkpoint');
  expect(await work()).toEqual(['.gitignore', 'a.txt', 'notes.md']);
});

test("an ignored file of the user's is still theirs after a rollback has brought it back", async () => {
  const { turn, act, patches } = await agentBeside({ 'notes.md': 'swordfish\n' }, true);
  turn('rm notes.md');
  await act('rollback', { turn: '0' });
  turn('echo .env > .gitignore');
  turn('echo more >> notes.md');
  expect(patches()).not.toContain('swordfish');
});

const many = Object.fromEntries(Array.from({ length: 30 }, (_, at) => [`local/${at}.csv`, 'swordfish\n']));

test.each([
  ['a key in an ignored folder', { 'local/prod.key': 'swordfish\n' }],
  ['many files in an ignored folder', many],
  ['a large ignored file', { 'prod.dump': 'swordfish\n'.repeat(110_000) }],
])('when the agent drops the rule for %s, that is in no diff or patch', async (_, files) => {
  const { turn, work, patches } = await agentBeside(files);
  turn('echo .env > .gitignore');
  expect([await work(), patches().includes('swordfish')]).toEqual([['.gitignore', 'a.txt'], false]);
});

test('a branch gets nothing of an ignored folder whose rule was dropped', async () => {
  const { turn, act } = await agentBeside(many, true);
  turn('echo .env > .gitignore');
  const { targets } = await act('branch', { name: 'b' });
  expect(read(targets[0], 'local/0.csv')).toBe(null);
});

test('a key whose ignored folder is renamed is in no diff', async () => {
  const { turn, work } = await agentBeside({ 'local/prod.key': 'swordfish\n' });
  turn('mv local keys');
  expect(await work()).toEqual(['a.txt']);
});

test("what the agent wrote in the user's ignored folder is its work once git stops ignoring it", async () => {
  const { turn, work } = await agentBeside({ 'local/mine.json': '{}\n' });
  turn('echo code > local/shared.js');
  turn('echo .env > .gitignore');
  expect(await work()).toEqual(['.gitignore', 'a.txt', 'local/shared.js']);
});

test('a new example from which the agent made .env is still its work after our gc', async () => {
  const { turn, act, work } = await agentBeside({});
  turn('echo A=1 > .env.example; cp .env.example .env');
  await act('gc');
  turn('true');
  expect(await work()).toEqual(['.env.example', 'a.txt']);
});

async function agentThatDroppedItsOwnRule() {
  const world = makeWorld();
  const agent = await quickAgent(world, world.repo(), { shared: true });
  const inFolder = (line: string) => agent.turn(`cd ${world.dir('a')}; ${line}`);
  inFolder('echo .env >> .gitignore; echo KEY=swordfish > .env');
  inFolder('echo audit.jsonl > .gitignore; echo one > plan.md');
  inFolder('echo two > plan.md');
  return { world, agent };
}

test("a secret in the agent's own folder is in no commit of its repo when the rule is dropped", async () => {
  const { world } = await agentThatDroppedItsOwnRule();
  expect(world.git(world.dir('a'), 'log', '--branches', '-p')).not.toContain('swordfish');
});

test('such a turn outlives a git gc there, also in a branch', async () => {
  const { world, agent } = await agentThatDroppedItsOwnRule();
  await agent.act('branch', { name: 'b' });
  for (const name of ['a', 'b']) {
    world.git(world.dir(name), 'gc', '-q', '--prune=now');
    await agent.act('rollback', { agent: name, turn: '1' });
  }
  expect([read(world.dir('a'), 'plan.md'), read(world.dir('b'), 'plan.md')]).toEqual(['one\n', 'one\n']);
});
