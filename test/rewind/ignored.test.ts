import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeQuickWorld } from '../support/in-process';
import { actionsOf, ownedAgent, recordedAgent, sh } from '../support/recorded';
import { listing, read, write } from '../support/world';

const SECRET = 'KEY=swordfish\n';
const PLACES = ['a shared folder', 'its own worktree'];

async function agentWithSecret(place = PLACES[0], before = '') {
  const world = makeQuickWorld();
  const repo = world.repo({ 'a.txt': 'one\n', '.gitignore': '.env\n*.log\n*.bin\ndata/\n' });
  const agent = place === PLACES[0] ? await recordedAgent(world, 'a', repo) : await ownedAgent(world, 'a', repo);
  write(agent.cwd, { '.env': SECRET });
  sh(world, agent.cwd, `chmod 600 .env; ${before}`);
  await agent.turn('true');
  return { world, repo, agent, cwd: agent.cwd };
}

test.each([
  [PLACES[0], 'rm .env'],
  [PLACES[1], 'git clean -fdxq'],
  [PLACES[1], 'echo KEY= > .env'],
  [PLACES[0], 'echo KEY= > .env'],
])('in %s, a rollback brings back .env after `%s`, and undo takes that back', async (place, line) => {
  const { agent, cwd } = await agentWithSecret(place);
  const before = listing(cwd);
  await agent.turn(line);
  const after = listing(cwd);
  await agent.rollback(0);
  expect(listing(cwd), 'rolled back').toEqual(before);
  await agent.undo();
  expect(listing(cwd), 'undone').toEqual(after);
  await agent.redo();
  expect(listing(cwd), 'redone').toEqual(before);
});

test('it comes back from a folder that holds nothing else, and in a repo with SHA-256', async () => {
  const world = makeQuickWorld();
  const repo = join(world.base, 'repo');
  write(repo, { '.gitignore': '.env\n', 'apps/web/.env': SECRET });
  sh(world, repo, 'git init -q --object-format=sha256; git add -A; git commit -qm First');
  const agent = await recordedAgent(world, 'a', repo);
  await agent.turn('git clean -fdxq');
  await agent.rollback('start');
  expect(read(repo, 'apps/web/.env')).toBe(SECRET);
});

test('it comes back when one turn deleted the ignore rules and the next one the file', async () => {
  const { agent, cwd } = await agentWithSecret(PLACES[1]);
  await agent.turn('rm .gitignore');
  await agent.turn('git clean -fdq');
  await agent.rollback(0);
  expect(read(cwd, '.env')).toBe(SECRET);
});

test('it comes back after our gc', async () => {
  const { world, agent, cwd } = await agentWithSecret();
  await agent.turn('rm .env');
  await world.json(['gc', '--yes']);
  await agent.rollback(0);
  expect(read(cwd, '.env')).toBe(SECRET);
});

test('it comes back with a worktree that was deleted', async () => {
  const { world, agent, cwd } = await agentWithSecret(PLACES[1]);
  sh(world, world.base, `rm -rf ${cwd}`);
  await agent.rollback(0);
  expect([read(cwd, '.env'), statSync(join(cwd, '.env')).mode & 0o777]).toEqual([SECRET, 0o600]);
});

test('it comes back from among more ignored files than are kept', async () => {
  const { agent, cwd } = await agentWithSecret(PLACES[0], 'seq 600 | sed s/$/.log/ | xargs touch');
  await agent.turn('git clean -fdxq');
  const { warnings } = await agent.rollback(0);
  expect(read(cwd, '.env')).toBe(SECRET);
  expect(warnings).toEqual([expect.stringMatching(/cannot come back.*: \*\.$/)]);
});

test.each(PLACES)("in %s, the user's edits and a server's log stay, and no ignored file is deleted", async (place) => {
  const { world, agent, cwd } = await agentWithSecret(place, 'echo 1 > dev.log; echo 1 > old.log');
  await world.record('a', [{ event: 'agent_end' }]);
  sh(world, cwd, 'echo MINE=1 >> .env; rm old.log');
  await agent.begin({ event: 'tool_call', tool: 'bash', input: { command: 'npm run dev > new.log' } });
  sh(world, cwd, 'echo 2 >> dev.log; echo new > new.log');
  await agent.end();
  const before = listing(cwd);
  const { warnings } = await agent.rollback(0);
  expect(listing(cwd)).toEqual(before);
  expect(warnings).toEqual([expect.stringContaining('left alone: dev.log.')]);
});

test('it comes back when it alone is deleted, beside more ignored files than are kept', async () => {
  const { agent, cwd } = await agentWithSecret(PLACES[0], 'seq 600 | sed s/$/.log/ | xargs touch');
  await agent.turn('rm .env');
  await agent.rollback(0);
  expect(read(cwd, '.env')).toBe(SECRET);
});

test.each([
  [PLACES[0], 'true'],
  [PLACES[1], 'rm app.bin'],
])('in %s, a small one comes back that was overwritten by a large one, and then `%s`', async (place, line) => {
  const { agent, cwd } = await agentWithSecret(place, 'echo small > app.bin');
  await agent.turn('truncate -s 2M app.bin');
  await agent.turn(line);
  const after = listing(cwd);
  await agent.rollback(0);
  expect(read(cwd, 'app.bin'), 'rolled back').toBe('small\n');
  await agent.undo();
  expect(read(cwd, 'app.bin')?.length, 'undone').toBe(after['app.bin']?.slice(4).length);
});

test("the user's edit stays when a program only reads the file meanwhile", async () => {
  const { world, agent, cwd } = await agentWithSecret();
  await agent.begin({ event: 'tool_call', tool: 'bash', input: { command: 'uvicorn app:app --env-file .env' } });
  sh(world, cwd, 'echo MINE=1 >> .env');
  await agent.end();
  await agent.rollback(0);
  expect(read(cwd, '.env')).toBe(`${SECRET}MINE=1\n`);
});

test('an ignored folder that was moved is named where it is now', async () => {
  const { agent } = await agentWithSecret(PLACES[0], 'mkdir -p app/data; touch app/data/1 app/main.js');
  await agent.turn('mv app web');
  expect((await agent.rollback(0)).warnings).toEqual([expect.stringMatching(/^Moved here.*: web\/data\/\.$/)]);
});

test.each(PLACES)('in %s, a secret that is renamed reaches no diff', async (place) => {
  const { world, agent } = await agentWithSecret(place);
  await agent.turn('mv .env settings.bak; echo two > a.txt');
  for (const point of [[], ['1']]) {
    expect((await world.json(['diff', 'a', ...point])).files.map(({ path }) => path)).toEqual(['a.txt']);
  }
});

test("a branch of a shared agent that dropped the rules gets none of the user's ignored files", async () => {
  const world = makeQuickWorld();
  const repo = world.repo({ '.gitignore': '.env\nnotes.md\n' });
  write(repo, { '.env': SECRET, 'notes.md': 'Mine.\n' });
  const agent = await recordedAgent(world, 'a', repo);
  await agent.turn('echo node_modules > .gitignore');
  const { targets } = await world.json(['branch', 'a', 'b']);
  await world.json(['rollback', 'b', '0', '--yes']);
  expect([read(targets[0], '.env'), read(targets[0], 'notes.md')]).toEqual([null, null]);
  expect((await world.json(['diff', 'b'])).files.map(({ path }) => path)).toEqual(['.gitignore']);
});

test("one of the user's stays out of later diffs too, whatever its name, until they commit it", async () => {
  const { world, agent, cwd } = await agentWithSecret(PLACES[0], 'echo mine > notes.log');
  const filesOf = async (turn: string) => (await world.json(['diff', 'a', turn])).files.map(({ path }) => path);
  await agent.turn('echo .env > .gitignore');
  await agent.turn('echo more >> notes.log');
  await world.record('a', [{ event: 'agent_end' }]);
  sh(world, cwd, 'git add -A; git commit -qm Notes');
  await agent.turn('echo last >> notes.log');
  expect([await filesOf('2'), await filesOf('3')]).toEqual([[], ['notes.log']]);
});

test.each([
  ['a file that an ignored one was copied from', ['cp a.txt .env', 'git mv a.txt b.txt'], 'b.txt'],
  ['a new file that it copies to an ignored name', ['echo words > b.txt; cp b.txt .env', 'mv b.txt c.txt'], 'c.txt'],
  ['an example that it copies to .env', ['echo A=1 > .env.example; cp .env.example .env'], '.env.example'],
  ['its own file that a rule had hidden', ['echo code > tokens.log', 'echo .env > .gitignore'], 'tokens.log'],
])('%s is its work, and lands', async (_, lines, path) => {
  const { world, repo, agent } = await agentWithSecret(PLACES[1]);
  for (const line of lines) await agent.turn(line);
  await world.json(['merge', 'a', '--yes']);
  expect(existsSync(join(repo, path))).toBe(true);
});

test('one that grew large stays if the user has written it since', async () => {
  const { world, agent, cwd } = await agentWithSecret(PLACES[0], 'echo small > app.bin');
  await agent.turn('truncate -s 2M app.bin');
  sh(world, cwd, 'echo mine >> app.bin');
  expect(actionsOf(await agent.plan(0))).toEqual({ 'app.bin': 'keep' });
});

test('--path restores an ignored file that no tool named', async () => {
  const { agent, cwd } = await agentWithSecret();
  await agent.turn('echo KEY= > .env', { named: false });
  await agent.rollback(0, '--path', '.env');
  expect(read(cwd, '.env')).toBe(SECRET);
});

test('one that the user has written anew stays, unless the rollback is forced', async () => {
  const { agent, cwd } = await agentWithSecret();
  await agent.turn('rm .env');
  write(cwd, { '.env': 'KEY=new\n' });
  expect(actionsOf(await agent.plan(0))).toEqual({ '.env': 'keep' });
  await agent.rollback(0, '--force');
  expect(read(cwd, '.env')).toBe(SECRET);
  await agent.undo();
  expect(read(cwd, '.env')).toBe('KEY=new\n');
});

test('one that the undone turns both made and deleted does not come back', async () => {
  const { agent } = await agentWithSecret();
  await agent.turn('echo x > tmp.log');
  await agent.turn('rm tmp.log');
  expect((await agent.plan(0)).files).toEqual([]);
});

test.each([
  ['a file over the size cap', 'truncate -s 53M video.mp4', 'rm video.mp4', 'video.mp4'],
  ['a large ignored file', 'truncate -s 2M model.bin', 'rm model.bin', 'model.bin'],
  ['the content of a large ignored file', 'truncate -s 2M model.bin', 'echo > model.bin', 'model.bin'],
  ['an ignored folder', 'mkdir data; touch data/1', 'rm -r data', 'data/'],
  ['the files of an ignored folder', 'mkdir data; touch data/1 data/2', 'rm data/1', 'data/*'],
  ['a nested repo', 'git init -q lib', 'rm -rf lib', 'lib/'],
])('%s that vanishes is named at that turn, in the plan and in the result', async (_, make, destroy, path) => {
  const { world, agent } = await agentWithSecret(PLACES[0], make);
  await agent.turn(destroy);
  const sentence = `Gone, and cannot come back, since no checkpoint holds it: ${path}.`;
  expect((await agent.turns()).map(({ lost }) => lost)).toEqual([[], [path]]);
  expect((await world.run(['log', 'a'])).stdout).toContain(`gone for good: ${path}`);
  expect((await agent.plan('start')).lines).toContain(sentence);
  expect((await agent.rollback(0)).message).toContain(sentence);
});

test('an ignored folder that was made again is not named', async () => {
  const { agent } = await agentWithSecret(PLACES[0], 'mkdir data; touch data/1');
  await agent.turn('rm -r data');
  await agent.turn('mkdir data; touch data/1');
  expect((await agent.rollback(0)).warnings).toEqual([]);
});

test.each(PLACES)('in %s, its content reaches no diff, patch, log, commit or branch', async (place) => {
  const { world, repo, agent } = await agentWithSecret(place);
  await agent.turn('echo MORE=1 >> .env; echo two > a.txt');
  await agent.turn('rm .gitignore');
  await agent.turn('echo LAST=1 >> .env');
  await agent.turn('git checkout -q .gitignore; rm .env');
  const { operation } = await agent.rollback(0);
  await world.json(['undo', 'a', '--op', operation, '--yes']);
  await agent.rollback(1);
  const { checkpoints } = await world.json(['log', 'a']);
  const { targets } = await world.json(['branch', 'a', 'b', '--turn', '4']);
  await world.json(['rollback', 'b', '0', '--yes']);
  const diffs = [[], ['1'], ['2'], ['3'], ['4'], ['0..2'], ...checkpoints.map(({ id }) => [id])];
  const patches = join(world.workspace, 'target-patches');
  const shown = [
    ...(await Promise.all(diffs.map((point) => world.run(['diff', 'a', ...point])))).map(({ stdout }) => stdout),
    ...readdirSync(patches).map((file) => read(patches, file)),
    read(world.dir('a'), 'audit.jsonl'),
    ...[repo, world.dir('a')].map((folder) => world.git(folder, 'cat-file', '--batch-all-objects', '--batch')),
  ].join('\n');
  expect(shown).toContain('+two');
  expect(shown).not.toContain('swordfish');
  expect(existsSync(join(targets[0], '.env'))).toBe(false);
});

test('one that the user put into a worktree does not land when the agent drops the rule, but its own does', async () => {
  const { world, repo, agent } = await agentWithSecret(PLACES[1]);
  await agent.turn('echo sample > sample.log');
  await agent.turn('rm .gitignore');
  expect((await world.run(['diff', 'a'])).stdout).not.toContain('swordfish');
  await world.json(['merge', 'a', '--yes']);
  expect([read(repo, '.env'), read(repo, 'sample.log')]).toEqual([null, 'sample\n']);
});

test('a secret that git has stopped ignoring reaches no diff after our gc', async () => {
  const { world, agent } = await agentWithSecret();
  await agent.turn('mv .env settings.bak');
  await world.json(['gc', '--yes']);
  await agent.turn('echo MORE=1 >> settings.bak; echo two > a.txt');
  expect((await world.json(['diff', 'a'])).files.map(({ path }) => path)).toEqual(['a.txt']);
});
